blau_layer(input USES host LIBRARIES ZLIB::ZLIB ${BLAU_ZSTD} ${BLAU_LZ4})
set_source_files_properties(mdf_reader.cpp mep_reader.cpp part_finder.cpp packet_builder.cpp
  PROPERTIES COMPILE_OPTIONS -O2)

if(LibLZMA_FOUND)
  target_link_libraries(blau_input PUBLIC LibLZMA::LibLZMA)
  target_compile_definitions(blau_input PUBLIC BLAU_HAVE_LZMA)
endif()

file(GLOB simulation CONFIGURE_DEPENDS simulation/*.cpp)
set_source_files_properties(${simulation} PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(simulation/flight.cpp simulation/interactions.cpp simulation/particle_transport.cpp
  simulation/velo_response.cpp PROPERTIES COMPILE_OPTIONS -O3)

set(library ${CMAKE_CURRENT_SOURCE_DIR}/simulation/library.collisions)
set_source_files_properties(simulation/library.cpp
  PROPERTIES COMPILE_DEFINITIONS BLAU_COLLISION_LIBRARY="${library}" OBJECT_DEPENDS ${library})

if(BLAU_HEPMC3)
  target_link_libraries(blau_input PUBLIC ${BLAU_HEPMC3})
  set_property(SOURCE simulation/hepmc.cpp APPEND PROPERTY COMPILE_DEFINITIONS BLAU_HAVE_HEPMC3)
endif()
