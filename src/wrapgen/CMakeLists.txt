# The files in support/ are copied into generated code, so they become string literals.
foreach(name preamble guard fortran)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS support/${name}.h)
    file(READ support/${name}.h text)
    string(REGEX REPLACE "([\\\"])" "\\\\\\1" text "${text}")
    string(REPLACE "\n" "\\n\"\n\"" text "${text}")
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "\"@text@\\n\"\n" @ONLY)
endforeach()

add_library(sonde_wrapgen STATIC
    argument_names.c blocks.c branches.c expansion.c function_builtins.c general_builtins.c header.c
    locals.c macros.c selection.c source.c synonyms.c template.c wrapgen.c wrappers.c writer.c)
target_include_directories(sonde_wrapgen PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(sonde_wrapgen PUBLIC sonde_util)

sonde_place_files(share/sonde/templates templates/count.w templates/print.w templates/mpe_io.w)
