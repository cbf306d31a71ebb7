/* warn.h - the recorder's one line on standard error. sonde_rec_warn is in record.h. */
#pragma once

/* Notes which file standard error is, so that no warning lands in a file that takes its place. */
void warn_remember_standard_error(void);
/* Warns that `path` could not be written, with errno as the cause. */
void warn_cannot_write(const char *path, const char *consequence);
