/* Declares real_NAME and wrap_NAME for the linker's --wrap=NAME; see cmake/Sanitizers.cmake. */
#pragma once
#include <sanitizer/tsan_interface.h>

#define WRAP(name) \
    __typeof__(name) real_##name __asm__("__real_" #name), wrap_##name __asm__("__wrap_" #name)
