blau_layer(host USES device LIBRARIES nlohmann_json::nlohmann_json Eigen3::Eigen)
set_source_files_properties(event/mdf_checksum.cpp event/mdf_record.cpp PROPERTIES COMPILE_OPTIONS -O3)
