blau_layer(device USES stream)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.hpp)
blau_algorithms(blau_device BASE ${PROJECT_SOURCE_DIR} HEADERS ${headers})
