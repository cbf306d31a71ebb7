/* identity.h - describes a module so that the reader can find it, and tell if it has changed. */
#pragma once
#include "record/site/modules.h"

/* The id of its DEF_MODULE. Makes system calls, and may change errno. */
uint32_t define_module(const struct loaded_module *module);
