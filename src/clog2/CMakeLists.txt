file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sonde_clog2 STATIC ${sources})
target_link_libraries(sonde_clog2 PUBLIC sonde_format sonde_util)
