file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sonde_export STATIC ${sources})
target_link_libraries(sonde_export PUBLIC sonde_analyze sonde_clog2)
