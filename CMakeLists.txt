cmake_minimum_required(VERSION 4.4)
project(faro VERSION 0.1.0 DESCRIPTION "A shuffle and block-storage engine" LANGUAGES C)

option(FARO_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(FARO_WERROR "Treat warnings as errors" OFF)
set(FARO_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Library.cmake)

foreach(part IN ITEMS src/net cli spark)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()

if(FARO_BUILD_TESTS)
  enable_testing()
  foreach(part IN ITEMS tests/unit tests/net tests/faults tests/fuzz examples bench/native)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
      add_subdirectory(${part})
    endif()
  endforeach()
endif()
