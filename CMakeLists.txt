cmake_minimum_required(VERSION 4.4)
project(faro VERSION 0.1.0 DESCRIPTION "A shuffle and block-storage engine" LANGUAGES C)

option(FARO_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(FARO_COMMAND "Build the command and the service" ${PROJECT_IS_TOP_LEVEL})
option(FARO_SPARK "Build the Spark plugin, which needs a JDK and Maven" OFF)
option(FARO_WERROR "Treat warnings as errors" $ENV{FARO_WERROR})
set(FARO_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Library.cmake)
include(cmake/Static.cmake)

if(FARO_COMMAND)
  add_subdirectory(src/net)
  add_subdirectory(cli)
  include(cmake/Command.cmake)
endif()

if(FARO_SPARK)
  add_subdirectory(spark)
endif()

if(FARO_BUILD_TESTS)
  enable_testing()
  include(cmake/Tests.cmake)
  foreach(part IN ITEMS tests/unit tests/net tests/faults tests/fuzz examples bench/native)
    add_subdirectory(${part})
  endforeach()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
