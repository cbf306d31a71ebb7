# sonde_plain needs libc alone, so that `sonde run` can use it and still start quickly.
add_library(sonde_plain STATIC tree.c size.c)
if(SONDE_RECORDER_ONLY)
    return()
endif()

add_library(sonde_util STATIC error.c text.c output.c progress.c)
target_link_libraries(sonde_util PUBLIC sonde_plain PkgConfig::GLIB PkgConfig::JANSSON m)
