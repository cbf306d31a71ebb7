/* error_names.h - texts for errno values, without the heap or the locale. */
#pragma once

const char *error_name(int number);        /* "ENOSPC" */
const char *error_description(int number); /* "No space left on device", or else the name */
