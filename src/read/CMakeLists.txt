file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sonde_read STATIC ${sources})
target_link_libraries(sonde_read PUBLIC sonde_format sonde_util)
