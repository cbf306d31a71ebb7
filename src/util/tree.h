/* tree.h - finds Sonde's own files, relative to the running program. Needs libc alone. */
#pragma once

/* The absolute path of `relative` (such as "lib/sonde") in this build or installation, to be
 * freed; NULL if the program cannot find itself. For programs in bin/ and libexec/sonde/. */
char *tree_path(const char *relative);
