# Builds the jar's library so that it loads on old clusters. Choose the processor with
# -DFARO_ARCH=x86_64 or -DFARO_ARCH=aarch64.
set(CMAKE_SYSTEM_PROCESSOR ${FARO_ARCH})
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES FARO_ARCH)
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

set(CMAKE_SYSROOT ${cross}/conda/${conda_triplet}/sysroot)

# The codecs are Debian's. Searched last, its headers cannot stand in for the old glibc's.
set(CMAKE_C_FLAGS_INIT "-idirafter ${cross}/debian/usr/include")
set(CMAKE_LIBRARY_PATH /usr/lib/${debian_triplet})
