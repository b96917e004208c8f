blau_layer(checker USES host LIBRARIES nlohmann_json::nlohmann_json)
set_source_files_properties(mass_peak.cpp matching.cpp PROPERTIES COMPILE_OPTIONS -O2)
