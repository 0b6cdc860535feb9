# Each test_*.c is one cmocka program. Tests may use the library's private headers.
file(GLOB support_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/support/*.c)
add_library(faro_test_support STATIC ${support_sources})
target_include_directories(faro_test_support PUBLIC
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(faro_test_support PUBLIC faro_static cmocka)

faro_add_tests(LIBRARIES faro_test_support)
