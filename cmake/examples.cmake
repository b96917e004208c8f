# The other experiments' programs are projects of their own, which use an installed Blau. Here they get the same names
# for the libraries of this build.

add_library(Blau::engine ALIAS blau_stream)
add_library(Blau::program ALIAS blau_program)
add_library(Blau::online ALIAS blau_online)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/atlas)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/cms)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/offload)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/na62)
