# Lets libFuzzer see which paths an input takes through the parsers, so that the sanitizers' build also serves
# test/fuzz. The rest is left without, since it would be slower to build and to test.

function(blau_trace target coverage)
  file(GLOB sources RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
  set_property(SOURCE ${sources} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
    -fsanitize-coverage=inline-8bit-counters,pc-table${coverage})
endfunction()

# From the operands of comparisons, libFuzzer learns magic numbers and sizes.
blau_trace(blau_input ,trace-cmp input/*.cpp input/simulation/collision_file.cpp input/simulation/simulation_bank.cpp)
blau_trace(blau_host ,trace-cmp host/conditions/*file*.cpp host/conditions/geometry.cpp host/event/bank_*.cpp
  host/event/fragment_packer.cpp host/event/*_record.cpp host/event/odin_bank.cpp host/event/packet*.cpp
  host/event/truth_banks.cpp host/output/report_decoder.cpp host/selection/*.cpp host/transport/ring.cpp)
blau_trace(blau_device "" ${PROJECT_BINARY_DIR}/generated/Decode*.cpp
  ${PROJECT_BINARY_DIR}/generated/ClusterVeloPixels.cpp)
