find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(blau_test_support STATIC ${support})
set_source_files_properties(support/long_tracks.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_include_directories(blau_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(blau_test_support PUBLIC blau_input blau_checker blau_configuration GTest::gmock ZLIB::ZLIB)

# Parsing these is most of the time that a test takes to build. clang-tidy cannot read what GCC precompiles.
if(BLAU_SANITIZE)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/empty.cpp CONTENT "")
  add_library(blau_test_headers OBJECT ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  target_link_libraries(blau_test_headers PRIVATE blau_test_support)
  target_compile_options(blau_test_headers PRIVATE -O0)
  target_precompile_headers(blau_test_headers PRIVATE <gmock/gmock.h> <fmt/format.h> <cmath> <filesystem> <fstream>
    <functional> <random> <span>)
endif()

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
  if(TARGET blau_test_headers)
    target_precompile_headers(test_${folder} REUSE_FROM blau_test_headers)
  endif()
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.hpp)
  blau_algorithms(test_${folder} BASE ${CMAKE_CURRENT_SOURCE_DIR} HEADERS ${headers})
  gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST)
endforeach()

# For scripts/compare-simulation.
add_executable(hit_tables EXCLUDE_FROM_ALL tools/hit_tables.cpp)
target_link_libraries(hit_tables PRIVATE blau_test_support)

add_dependencies(test_command blau)
target_compile_definitions(test_command PRIVATE BLAU_BINARY_FOLDER="$<TARGET_FILE_DIR:blau>")
