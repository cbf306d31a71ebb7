# Generates a file from wrapper templates (docs/wrapgen.md) at build time:
#
#   sonde_wrapgen(OUTPUT file ABI abi TEMPLATES a.w [b.w ...] [UNION] [OPTIONS option ...])
#
# The prototypes are those of that ABI's mpi.h. With UNION, the headers of all SONDE_MPI_ABIS lend
# their names, so {{foreachname}}, {{fn_index}} and {{fn_count}} are the same for every ABI.
# OUTPUT is relative to the current build folder; list it among a target's sources there.
include_guard(GLOBAL)

set(SONDE_WRAPGEN "" CACHE FILEPATH "A sonde-wrapgen that runs on this machine, for cross-compiling")

function(sonde_wrapgen)
    cmake_parse_arguments(PARSE_ARGV 0 arg "UNION" "OUTPUT;ABI" "TEMPLATES;OPTIONS")
    set(generator sonde-wrapgen)
    if(SONDE_WRAPGEN)
        set(generator "${SONDE_WRAPGEN}")
    elseif(SONDE_RECORDER_ONLY OR (CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR))
        message(FATAL_ERROR "This build cannot make its own sonde-wrapgen: build that target for this machine "
                            "and give its path as -DSONDE_WRAPGEN=PATH")
    endif()

    cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    cmake_path(GET arg_OUTPUT PARENT_PATH folder)
    file(MAKE_DIRECTORY "${folder}")
    set(templates "")
    foreach(template IN LISTS arg_TEMPLATES)
        cmake_path(ABSOLUTE_PATH template)
        list(APPEND templates "${template}")
    endforeach()

    set(abis ${arg_ABI})
    if(arg_UNION)
        list(APPEND abis ${SONDE_MPI_ABIS})
        list(REMOVE_DUPLICATES abis)
    endif()
    set(option --header)
    set(headers "")
    set(header_options "")
    foreach(abi IN LISTS abis)
        set(header "${arg_OUTPUT}.${abi}.i")
        list(TRANSFORM SONDE_MPI_INCLUDES_${abi} PREPEND -I OUTPUT_VARIABLE includes)
        get_target_property(definitions mpi_headers_${abi} INTERFACE_COMPILE_OPTIONS)
        list(FILTER definitions INCLUDE REGEX "^-D")
        add_custom_command(OUTPUT "${header}" DEPFILE "${header}.d" VERBATIM
            COMMAND "${CMAKE_C_COMPILER}" ${includes} ${definitions} -E -include mpi.h -x c /dev/null
                    -MD -MF "${header}.d" -MT "${header}" -o "${header}")
        list(APPEND headers "${header}")
        list(APPEND header_options "${option}=${header}")
        set(option --union)
    endforeach()

    add_custom_command(OUTPUT "${arg_OUTPUT}" DEPENDS ${generator} ${templates} ${headers} VERBATIM
        COMMAND ${generator} ${header_options} ${arg_OPTIONS} -o "${arg_OUTPUT}" ${templates})
endfunction()
