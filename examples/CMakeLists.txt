# Each example uses only the public API. Its test checks what it prints.
foreach(name IN ITEMS word_count total_sort)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE faro_shared)
  add_test(NAME example_${name} COMMAND ${name})
endforeach()

set_tests_properties(example_word_count PROPERTIES
  PASS_REGULAR_EXPRESSION "^a 1\nbe 4\nis 1\nit 2\nlet 2\nnot 1\nor 1\nquestion 1\nthat 1\nto 2\n$")
set_tests_properties(example_total_sort PROPERTIES
  PASS_REGULAR_EXPRESSION "^1000000 numbers in order, from -500000 to 499999, in 4 parts\n$")
