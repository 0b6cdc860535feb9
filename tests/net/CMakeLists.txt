# Each test_*.c is one cmocka program. The rest of this folder runs the command, under pytest.
if(NOT TARGET faro_net)
  return()
endif()

faro_add_tests(LIBRARIES faro_net faro_test_support json-c WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# One measurement of the block store, for `python -m bench service`.
add_executable(store_bench ${PROJECT_SOURCE_DIR}/bench/store/store_bench.c)
target_link_libraries(store_bench PRIVATE faro_static)
