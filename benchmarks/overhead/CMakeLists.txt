# EZTrace is built for Open MPI, so the comparison runs on that.
if(openmpi IN_LIST SONDE_MPI_ABIS)
    add_executable(overhead-workloads EXCLUDE_FROM_ALL workloads.c)
    target_link_libraries(overhead-workloads PRIVATE mpi_library_openmpi)
    set_target_properties(overhead-workloads PROPERTIES C_VISIBILITY_PRESET default)
endif()
