# One measurement through the C API. `python -m bench library` runs it for each contender.
add_executable(shuffle_bench main.c table.c)
target_link_libraries(shuffle_bench PRIVATE faro_static)
