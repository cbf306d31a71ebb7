# Drivers that let the tests call the benchmark's statistics and the baseline's lookups.
add_executable(print-statistics print_statistics.c ../../src/bench/measure/statistics.c)
target_link_libraries(print-statistics PRIVATE sonde_util)

add_executable(print-baseline print_baseline.c ../../src/analyze/baseline.c)
target_link_libraries(print-baseline PRIVATE sonde_util)
