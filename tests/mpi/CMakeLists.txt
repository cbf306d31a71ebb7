add_executable(print-extents print_extents.c)
target_link_libraries(print-extents PRIVATE sonde_read)
