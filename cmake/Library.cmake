# libfaro, shared (faro_shared) and static (faro_static), from every layer below src/net.
set(sources "")
foreach(layer IN ITEMS base codec column storage shuffle)
  file(GLOB_RECURSE layer_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${layer}/*.c)
  list(APPEND sources ${layer_sources})
endforeach()

add_library(faro_objects OBJECT ${sources})
target_include_directories(faro_objects PRIVATE include src)
target_compile_definitions(faro_objects PRIVATE FARO_VERSION_TEXT="${PROJECT_VERSION}")

add_library(faro_static STATIC $<TARGET_OBJECTS:faro_objects>)
add_library(faro_shared SHARED $<TARGET_OBJECTS:faro_objects>)
set(FARO_LINKED_LIBRARIES lz4 zstd snappy lzf xxhash deflate m pthread)
foreach(library IN ITEMS faro_static faro_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME faro)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${FARO_LINKED_LIBRARIES})
endforeach()

# Before 1.0, each minor version may change the ABI.
set_target_properties(faro_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The same names whether Faro comes from find_package or from FetchContent.
add_library(faro::faro ALIAS faro_shared)
add_library(faro::static ALIAS faro_static)
set_target_properties(faro_shared PROPERTIES EXPORT_NAME faro)
set_target_properties(faro_static PROPERTIES EXPORT_NAME static)
