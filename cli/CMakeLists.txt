# The command. All but main.c is a static library, so that tests and fuzzers can link its parts.

if(FARO_BUILD_TESTS)
  enable_testing()
  add_executable(test_scan ${PROJECT_SOURCE_DIR}/tests/cli/test_scan.c text/scan.c)
  target_include_directories(test_scan PRIVATE .)
  target_link_libraries(test_scan PRIVATE faro_static cmocka)
  foreach(kernels IN ITEMS baseline avx2 avx512)
    add_test(NAME test_scan_${kernels} COMMAND test_scan)
    set_tests_properties(test_scan_${kernels} PROPERTIES ENVIRONMENT FARO_KERNELS=${kernels})
  endforeach()
endif()

# Each commands/NAME.c defines cli_command_NAME.
file(GLOB command_sources CONFIGURE_DEPENDS commands/*.c)
set(command_list "")
foreach(source IN LISTS command_sources)
  cmake_path(GET source STEM name)
  string(APPEND command_list "CLI_COMMAND(${name})\n")
endforeach()
file(CONFIGURE OUTPUT commands.inc CONTENT "${command_list}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(faro_cli STATIC ${sources})
target_include_directories(faro_cli PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(faro_cli PUBLIC $<TARGET_NAME_IF_EXISTS:faro_net> faro_static z zstd json-c)

add_executable(faro main.c)
target_link_libraries(faro PRIVATE faro_cli)
set_target_properties(faro PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
