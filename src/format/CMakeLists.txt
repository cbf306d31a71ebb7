# The compressor is linked statically, and hidden, so that a traced program may bring its own.
find_library(SONDE_ZSTD_ARCHIVE libzstd.a REQUIRED)
find_path(SONDE_ZSTD_INCLUDE zstd.h REQUIRED)
find_path(SONDE_XXHASH_INCLUDE xxhash.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sonde_format STATIC ${sources})
target_include_directories(sonde_format SYSTEM PUBLIC "${SONDE_ZSTD_INCLUDE}" "${SONDE_XXHASH_INCLUDE}")
target_link_libraries(sonde_format PUBLIC "${SONDE_ZSTD_ARCHIVE}")
