file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sonde_analyze STATIC ${sources})
target_link_libraries(sonde_analyze PUBLIC sonde_read)
