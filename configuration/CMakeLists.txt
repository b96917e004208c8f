blau_layer(configuration USES host)

# The catalogue lists every algorithm that the build found in device/.
list(TRANSFORM blau_device_algorithms REPLACE ".+" "&algorithm_info<\\0>" OUTPUT_VARIABLE entries)
list(JOIN entries ", " entries)
string(REPLACE "\\n" "\n" includes "${blau_device_algorithm_includes}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/configuration/all_algorithms.hpp CONTENT "#pragma once\n${includes}")
list(TRANSFORM blau_device_algorithms REPLACE ".+" [[{\0::name, "\0"}]] OUTPUT_VARIABLE algorithm_structs)
list(JOIN algorithm_structs ", " algorithm_structs)
list(TRANSFORM blau_device_tables REPLACE ".+" [[{\0::info.name, "\0"}]] OUTPUT_VARIABLE table_structs)
list(JOIN table_structs ", " table_structs)
configure_file(catalogue.cpp.in ${PROJECT_BINARY_DIR}/generated/catalogue.cpp @ONLY)
target_sources(blau_configuration PRIVATE ${PROJECT_BINARY_DIR}/generated/catalogue.cpp)
set_source_files_properties(sequences.cpp ${PROJECT_BINARY_DIR}/generated/catalogue.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(menu_file.cpp sequence_file.cpp configuration_json.cpp PROPERTIES COMPILE_OPTIONS -O0)

blau_embed(blau_configuration shipped_menu_files ${CMAKE_CURRENT_SOURCE_DIR}/menus)
blau_built_in_sequences(blau_configuration)
