blau_layer(stream LIBRARIES fmt::fmt Threads::Threads Boost::headers ${CMAKE_DL_LIBS})
set_source_files_properties(plugin.cpp PROPERTIES COMPILE_DEFINITIONS BLAU_VERSION="${PROJECT_VERSION}")
# In the latency mode one thread takes every event through these.
set_source_files_properties(batch.cpp batcher.cpp PROPERTIES COMPILE_OPTIONS -O2)

if(BLAU_CUDA)
  target_sources(blau_stream PRIVATE cuda/control.cu cuda/gather.cu)
  target_compile_definitions(blau_stream PUBLIC BLAU_WITH_CUDA)
  target_link_libraries(blau_stream PUBLIC CUDA::cudart_static)
else()
  set_source_files_properties(cuda/backend.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
