# Each NAME.c becomes fuzz/NAME in the build tree; scripts/fuzz builds and runs them.
if(NOT SONDE_FUZZ)
    return()
endif()

get_target_property(libraries sonde-commands LINK_LIBRARIES)
list(FILTER libraries EXCLUDE REGEX "^::@")
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(fuzz-${name} "${source}")
    target_link_libraries(fuzz-${name} PRIVATE ${libraries})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz-${name} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzz")
endforeach()

target_sources(fuzz-hints PRIVATE ../../src/engine/hints/hints.c ../../src/engine/collective/placement.c)

# The trace target runs whole commands.
foreach(property SOURCES INCLUDE_DIRECTORIES)
    get_target_property(values sonde-commands ${property})
    set_property(TARGET fuzz-trace APPEND PROPERTY ${property} ${values})
endforeach()
target_compile_definitions(fuzz-trace PRIVATE main=commands_main)
