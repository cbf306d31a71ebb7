add_executable(list-messages list_messages.c)
target_link_libraries(list-messages PRIVATE sonde_analyze)
