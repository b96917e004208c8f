blau_layer(checker USES host LIBRARIES nlohmann_json::nlohmann_json)
set_source_files_properties(line_overlaps.cpp lost_particles.cpp mass_peak.cpp matching.cpp own_hits.cpp
  PROPERTIES COMPILE_OPTIONS -O2)
