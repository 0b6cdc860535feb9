# A user's project. It takes Faro from a git URL if it is given one, and otherwise as installed.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES ${LANGUAGES})

if(FARO_URL)
  include(FetchContent)
  FetchContent_Declare(faro GIT_REPOSITORY ${FARO_URL} GIT_TAG main)
  FetchContent_MakeAvailable(faro)
else()
  find_package(faro 0.1 REQUIRED)
endif()

set(CMAKE_C_STANDARD 11)
add_compile_options(-Wall -Wextra -Werror)

foreach(language IN LISTS LANGUAGES)
  configure_file(shuffle.c shuffle-${language}.c COPYONLY)
  set_source_files_properties(${PROJECT_BINARY_DIR}/shuffle-${language}.c PROPERTIES LANGUAGE ${language})
  foreach(library IN ITEMS faro static)
    add_executable(shuffle-${language}-${library} ${PROJECT_BINARY_DIR}/shuffle-${language}.c)
    target_link_libraries(shuffle-${language}-${library} PRIVATE faro::${library})
  endforeach()
endforeach()
