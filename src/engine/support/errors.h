/* errors.h - MPI's error classes for the system's errors. */
#pragma once

/* MPI_SUCCESS for 0. */
int error_class_of(int errno_value);
