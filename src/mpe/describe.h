/* describe.h - ids and their descriptions. */
#pragma once

/* Stores the descriptions that were made before the recorder started. */
void describe_flush(void);
