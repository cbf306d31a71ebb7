// The calls of same.c, with a C++ stream.
#include <fstream>

#include "same.c" // NOLINT(bugprone-suspicious-include)
