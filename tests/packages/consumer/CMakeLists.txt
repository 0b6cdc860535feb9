# A user's project. It takes Faro from a git URL if it is given one, and otherwise as installed.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES ${LANGUAGE})

if(FARO_URL)
  include(FetchContent)
  FetchContent_Declare(faro GIT_REPOSITORY ${FARO_URL} GIT_TAG main)
  FetchContent_MakeAvailable(faro)
else()
  find_package(faro 0.1 REQUIRED)
endif()

set(CMAKE_C_STANDARD 11)
add_compile_options(-Wall -Wextra -Werror)

set_source_files_properties(shuffle.c PROPERTIES LANGUAGE ${LANGUAGE})
foreach(library IN ITEMS faro static)
  add_executable(shuffle-${library} shuffle.c)
  target_link_libraries(shuffle-${library} PRIVATE faro::${library})
endforeach()
