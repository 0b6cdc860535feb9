# Each test_*.c is one cmocka program. The rest of this folder runs the command, under pytest.
if(NOT TARGET faro_net)
  return()
endif()

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS test_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE faro_net faro_test_support json-c)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# One measurement of the block store, for `python -m bench service`.
add_executable(store_bench ${PROJECT_SOURCE_DIR}/bench/store/store_bench.c)
target_link_libraries(store_bench PRIVATE faro_static)
