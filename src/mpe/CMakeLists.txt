# For each MPI ABI, lib/sonde/mpe/ABI looks like an installation of MPE, with include and lib.
# The libraries link no MPI library: they take the symbols of the program's.
set(headers mpe.h mpe_log.h mpe_misc.h mpe_logf.h)
list(TRANSFORM headers PREPEND "${PROJECT_SOURCE_DIR}/include/")
sonde_place_files(include ${headers})

foreach(name mpecc mpefc)
    configure_file(mpecc.sh ${name} COPYONLY)
    sonde_place_files(bin "${CMAKE_CURRENT_BINARY_DIR}/${name}")
endforeach()

# MPE's libraries were static, so users' builds give no run path. Ours are linker scripts that name
# shared libraries without a soname, for which GNU ld records the whole path. PETSc asks for
# libmpe.a by name, and Fortran needs no library of its own.
function(write_script name inputs)
    file(CONFIGURE OUTPUT ${name} CONTENT "/* GNU ld script */\nINPUT(${inputs})\n")
    set(scripts ${scripts} "${CMAKE_CURRENT_BINARY_DIR}/${name}" PARENT_SCOPE)
endfunction()
write_script(libmpe.a "libsonde-mpe.so")
write_script(libmpe.so "libsonde-mpe.so")
write_script(libmpe_null.a "libsonde-mpe_null.so")
write_script(liblmpe.a "liblmpe-start.o libsonde-lmpe.so libsonde-mpe.so")
file(CONFIGURE OUTPUT libmpe_f2cmpi.a CONTENT "!<arch>\n")
list(APPEND scripts "${CMAKE_CURRENT_BINARY_DIR}/libmpe_f2cmpi.a")

# Vector loads of a payload that was just stored word by word cost more than they save.
set_source_files_properties(event.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

add_library(mpe_start OBJECT start.c)
add_custom_target(mpe)

function(place_library target name folder)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    sonde_place(${target} "${folder}")
    add_dependencies(mpe ${target})
endfunction()

function(place_shared target name folder)
    place_library(${target} sonde-${name} "${folder}")
    set_target_properties(${target} PROPERTIES NO_SONAME ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

foreach(abi IN LISTS SONDE_MPI_ABIS)
    set(folder lib/sonde/mpe/${abi}/lib)
    sonde_place_files(lib/sonde/mpe/${abi}/include ${headers})
    sonde_place_files(${folder} ${scripts})

    add_library(mpe_common_${abi} OBJECT copies.c fortran.c misc.c pack.c)
    target_link_libraries(mpe_common_${abi} PUBLIC mpi_headers_${abi})

    add_library(mpe-${abi} SHARED describe.c event.c log.c output.c)
    target_link_libraries(mpe-${abi} PRIVATE mpe_common_${abi} sonde-trace sonde_format)
    place_shared(mpe-${abi} mpe ${folder})

    # The loader puts an auxiliary library just ahead of the one that names it. So the front library
    # comes before MPI's and libc, and is still found by this library's run path.
    add_library(lmpe_front-${abi} SHARED front.c)
    target_link_libraries(lmpe_front-${abi} PRIVATE sonde-trace)
    target_link_options(lmpe_front-${abi} PRIVATE "LINKER:--auxiliary=libsonde-trace.so")
    place_shared(lmpe_front-${abi} lmpe ${folder})

    set(start "${PROJECT_BINARY_DIR}/${folder}/liblmpe-start.o")
    add_custom_command(OUTPUT "${start}" DEPENDS mpe_start $<TARGET_OBJECTS:mpe_start> VERBATIM
        COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_OBJECTS:mpe_start> "${start}")
    add_custom_target(lmpe-${abi} ALL DEPENDS "${start}")
    add_dependencies(mpe lmpe-${abi})
    install(FILES "${start}" DESTINATION ${folder})

    add_library(mpe_null-${abi} SHARED null.c)
    target_link_libraries(mpe_null-${abi} PRIVATE mpe_common_${abi})
    place_shared(mpe_null-${abi} mpe_null ${folder})

    # Printing takes far longer than these wrappers, so they are compiled for a quick build.
    # As part of the program they come before the front library, so both see each call.
    sonde_wrapgen(OUTPUT trace-${abi}.c ABI ${abi} OPTIONS -g --fortran TEMPLATES trace.w)
    add_library(tmpe-${abi} STATIC "${CMAKE_CURRENT_BINARY_DIR}/trace-${abi}.c")
    target_link_libraries(tmpe-${abi} PRIVATE mpi_headers_${abi})
    target_compile_options(tmpe-${abi} PRIVATE -O0 -g0 -Wno-deprecated-declarations)
    sonde_leave_uninstrumented(tmpe-${abi})
    place_library(tmpe-${abi} tmpe ${folder})
endforeach()
