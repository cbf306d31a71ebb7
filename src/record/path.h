/* path.h - sonde_rec_path is in record.h. */
#pragma once

/* What it returns for a path that the user's filter leaves out. */
enum { PATH_EXCLUDED = -1 };
