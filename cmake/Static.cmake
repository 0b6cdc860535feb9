# Links Debian's libraries into the two products that must stand alone: the command, and the
# library inside the jar.
include(${CMAKE_CURRENT_LIST_DIR}/Licenses.cmake)

# faro_link_statically(TARGET NAME...) makes TARGET take lib<NAME>.a wherever it, or anything that
# it links, asks for the library NAME.
#
# The linker takes the first folder that has a library in any form, so a folder that holds only
# archives settles the choice without each user of a library having to know.
function(faro_link_statically target)
  set(folder ${PROJECT_BINARY_DIR}/archives/${target})
  file(MAKE_DIRECTORY ${folder})
  foreach(name IN LISTS ARGN)
    if(name STREQUAL lzf)
      _faro_build_lzf(${target} ${folder})
      continue()
    endif()
    find_library(FARO_ARCHIVE_${name} lib${name}.a)
    if(NOT FARO_ARCHIVE_${name})
      message(FATAL_ERROR "lib${name}.a is missing. `scripts/install.sh c` installs what Faro needs.")
    endif()
    mark_as_advanced(FARO_ARCHIVE_${name})
    file(CREATE_LINK ${FARO_ARCHIVE_${name}} ${folder}/lib${name}.a SYMBOLIC)
  endforeach()
  target_link_options(${target} PRIVATE -L${folder})
endfunction()

# Debian ships LZF's source in place of an archive. Faro only reads the format.
function(_faro_build_lzf target folder)
  add_library(faro_lzf STATIC ${CMAKE_SYSROOT}/usr/src/liblzf/lzf_d.c)
  target_include_directories(faro_lzf PRIVATE ${CMAKE_SYSROOT}/usr/include/liblzf)
  set_target_properties(faro_lzf PROPERTIES
    OUTPUT_NAME lzf ARCHIVE_OUTPUT_DIRECTORY ${folder} COMPILE_OPTIONS -w)
  add_dependencies(${target} faro_lzf)
endfunction()

# faro_embed(TARGET) links Faro into a JNI library that needs nothing but glibc, and exports
# nothing but its JNI entry points.
#
# Only what those entry points reach is kept. Snappy and LZF are left out on purpose: if the
# plugin ever reaches the code that reads them, the link fails.
function(faro_embed target)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/jni.map)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PRIVATE faro_objects lz4 zstd xxhash deflate m pthread)
  faro_link_statically(${target} lz4 zstd xxhash deflate)
  faro_collect_licenses(${target} liblz4 libzstd libxxhash libdeflate uthash)
  target_link_options(${target} PRIVATE -static-libgcc
    LINKER:--as-needed,--gc-sections,--exclude-libs,ALL,-z,text,-z,defs,--version-script=${exports})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${exports})
endfunction()
