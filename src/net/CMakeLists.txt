# The service and its client: a library of their own, so that libfaro stays small.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(faro_net STATIC ${sources})
target_include_directories(faro_net PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(faro_net PUBLIC faro_static PRIVATE md sqlite3)
