blau_layer(host USES device LIBRARIES nlohmann_json::nlohmann_json Eigen3::Eigen)
set_source_files_properties(event/mdf_checksum.cpp event/mdf_record.cpp event/bank_index.cpp event/packet.cpp
  event/packet_events.cpp event/fragment_packer.cpp PROPERTIES COMPILE_OPTIONS -O3)

# The field is filled at every start, and the simulation and the derived tables step through it.
set_source_files_properties(conditions/dipole_model.cpp conditions/field_map.cpp conditions/transport.cpp
  conditions/fit_planes.cpp PROPERTIES COMPILE_OPTIONS -O3)

# Every event passes through these.
set_source_files_properties(event/bank_packer.cpp run/batch_filler.cpp run/run_counts.cpp output/dump.cpp output/kept_record.cpp
  event/truth_banks.cpp PROPERTIES COMPILE_OPTIONS -O2)

# The alignment spends its time in these, for every track.
set_source_files_properties(alignment/track_equations.cpp alignment/track_path.cpp alignment/event_terms.cpp
  PROPERTIES COMPILE_OPTIONS -O3)

blau_embed(blau_host shipped_weights network/weights)
