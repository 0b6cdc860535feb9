# Each fuzz_*.c is one target. run.sh builds them on libFuzzer. In any other build, each is a test
# that replays its seeds and the inputs under findings/ that once broke it.
option(FARO_FUZZ "Link the fuzz targets with libFuzzer" OFF)

function(faro_fuzz_target name)
  add_executable(fuzz_${name} fuzz_${name}.c harness.c)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN} faro_test_support)
  if(FARO_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
    file(GLOB findings CONFIGURE_DEPENDS findings/${name}/*)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${findings})
  endif()
endfunction()

faro_fuzz_target(block_names)
faro_fuzz_target(frames)
faro_fuzz_target(indexes)
faro_fuzz_target(streams)
if(FARO_COMMAND)
  faro_fuzz_target(text faro_cli)
  faro_fuzz_target(wire faro_net)
endif()
