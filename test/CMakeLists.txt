find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(blau_test_support STATIC ${support})
set_source_files_properties(support/long_tracks.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_include_directories(blau_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(blau_test_support PUBLIC blau_input blau_checker blau_configuration blau_program GTest::gmock)

# Each folder of *_test.cpp files is one program, test_<folder>. Its headers may define algorithms of its own.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  # Tests spend their time in the libraries, and build several times sooner without optimisation.
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE blau_test_support GTest::gtest_main)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.hpp)
  blau_algorithms(test_${folder} BASE ${CMAKE_CURRENT_SOURCE_DIR} HEADERS ${headers})
  gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST)
endforeach()

# The manual's algorithm.
target_include_directories(test_velo PRIVATE ${PROJECT_SOURCE_DIR}/examples)
blau_algorithms(test_velo BASE ${PROJECT_SOURCE_DIR}/examples HEADERS find_steep_tracks.hpp)

# These keep their optimisation, because scripts/test-faults puts a million events through them.
set_source_files_properties(faults/bench.cpp faults/damage.cpp PROPERTIES COMPILE_OPTIONS "" SKIP_PRECOMPILE_HEADERS ON)

# For node/test_broken_device.py, which runs the default build.
if(NOT BLAU_SANITIZE)
  include(${PROJECT_SOURCE_DIR}/cmake/plugin.cmake)
  blau_plugin(faulty_steps HEADERS node/faulty_steps.hpp)
  target_link_libraries(faulty_steps PRIVATE blau_device)
  set_target_properties(faulty_steps PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()

# For scripts/compare-simulation.
add_executable(hit_tables EXCLUDE_FROM_ALL tools/hit_tables.cpp)
target_link_libraries(hit_tables PRIVATE blau_test_support)

set_property(SOURCE geometry/misalignment_test.cpp PROPERTY COMPILE_DEFINITIONS
  BLAU_STORED_MISALIGNMENT="${CMAKE_CURRENT_SOURCE_DIR}/stored/misalignment-v1.json")

target_link_libraries(test_library PRIVATE blau_online)
target_link_libraries(test_calibration PRIVATE blau_main)

add_dependencies(test_command blau)
target_compile_definitions(test_command PRIVATE BLAU_BINARY_FOLDER="$<TARGET_FILE_DIR:blau>")

# For scripts/fuzz. It needs the coverage of cmake/fuzzing.cmake, and elsewhere is only linted.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND (BLAU_SANITIZE OR BLAU_CLANG_TIDY))
  file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
  add_executable(blau-fuzz ${sources})
  target_include_directories(blau-fuzz PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(blau-fuzz PRIVATE blau_input blau_configuration)
  target_link_options(blau-fuzz PRIVATE -fsanitize=fuzzer)
  blau_algorithms(blau-fuzz BASE ${CMAKE_CURRENT_SOURCE_DIR} HEADERS packets/copy_raw.hpp)
endif()
