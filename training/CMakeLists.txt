# For scripts/train.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(training_tables EXCLUDE_FROM_ALL ${sources})
target_include_directories(training_tables PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(training_tables PRIVATE blau_input blau_checker blau_configuration)
