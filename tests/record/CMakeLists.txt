add_executable(scripted-calls scripted_calls.c)
target_link_libraries(scripted-calls PRIVATE sonde-trace)
