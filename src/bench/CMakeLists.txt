# What to measure and how to start the measuring program. None of it needs MPI.
add_library(sonde_bench STATIC launcher.c layout.c plan.c scratch.c session.c settings.c)
target_link_libraries(sonde_bench PUBLIC sonde_util)

# The measuring program, once per MPI ABI.
file(GLOB measure_sources CONFIGURE_DEPENDS measure/*.c)
foreach(abi IN LISTS SONDE_MPI_ABIS)
    add_executable(sonde-bench-${abi} ${measure_sources})
    target_link_libraries(sonde-bench-${abi} PRIVATE sonde_bench mpi_library_${abi})
    sonde_place(sonde-bench-${abi} libexec/sonde)
endforeach()
