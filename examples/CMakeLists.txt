# The example that `make demo` runs, for each MPI, with the path of that MPI's launcher beside it.
foreach(abi IN LISTS SONDE_MPI_ABIS)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${abi}")
    add_executable(checkpoint-${abi} checkpoint.c)
    target_compile_options(checkpoint-${abi} PRIVATE -g)
    target_link_libraries(checkpoint-${abi} PRIVATE mpi_library_${abi})
    set_target_properties(checkpoint-${abi} PROPERTIES OUTPUT_NAME checkpoint
                          RUNTIME_OUTPUT_DIRECTORY "${folder}")
    string(REGEX REPLACE "mpicc(_abi)?([^/]*)$" "mpiexec\\2" launcher "${SONDE_MPICC_${abi}}")
    file(WRITE "${folder}/launcher" "${launcher}\n")
endforeach()
