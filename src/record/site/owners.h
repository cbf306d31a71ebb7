/* owners.h - tells the user's code from the code that only passes their calls on. */
#pragma once
#include "record/site.h"

enum code_owner owner_of_module(const struct loaded_module *module);
/* Whether a Python source file belongs to the standard library or to a binding. */
bool script_is_library(const char *path);
