blau_layer(program USES stream LIBRARIES Boost::program_options ZLIB::ZLIB)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
