# What the toolchains share, given CMAKE_SYSTEM_PROCESSOR. scripts/cross-tools.sh fills the folders.
set(CMAKE_SYSTEM_NAME Linux)

if(DEFINED ENV{FARO_CACHE})
  set(cross $ENV{FARO_CACHE}/cross/${CMAKE_SYSTEM_PROCESSOR})
else()
  set(cross $ENV{HOME}/.cache/faro/cross/${CMAKE_SYSTEM_PROCESSOR})
endif()
set(conda_triplet ${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(debian_triplet ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_C_COMPILER ${cross}/conda/bin/${conda_triplet}-gcc)
endif()

set(CMAKE_LIBRARY_ARCHITECTURE ${debian_triplet})
set(CMAKE_FIND_ROOT_PATH ${cross}/debian)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
