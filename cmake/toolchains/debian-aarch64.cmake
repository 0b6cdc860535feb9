# Builds for Debian on aarch64, and runs the tests under qemu.
set(CMAKE_SYSTEM_PROCESSOR aarch64)
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

set(CMAKE_SYSROOT ${cross}/debian)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_SYSROOT})

# This GCC does not know of Debian's folders for each processor.
set(libraries ${CMAKE_SYSROOT}/usr/lib/${debian_triplet})
set(CMAKE_C_FLAGS_INIT "-B${libraries} -idirafter ${CMAKE_SYSROOT}/usr/include/${debian_triplet}")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath-link,${libraries}:${CMAKE_SYSROOT}/lib/${debian_triplet}")
