# Sweeps that fail each allocation and system call in turn. The linker routes the library's calls
# through fault.c, so the library itself holds no test code.
file(STRINGS fault.c wrappers REGEX "^WRAP[A-Z_]*\\(")
list(TRANSFORM wrappers REPLACE "^WRAP[A-Z_]*\\([^,]*, ([a-z_]+).*" "LINKER:--wrap=\\1")
list(FILTER wrappers INCLUDE REGEX "^LINKER:")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fault.c)

add_library(faro_faults OBJECT fault.c sweep.c)
target_link_libraries(faro_faults PUBLIC faro_test_support)
target_link_options(faro_faults INTERFACE ${wrappers})

faro_add_tests(LIBRARIES faro_faults)
