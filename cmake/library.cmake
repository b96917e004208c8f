# What other projects build against: the trigger as a shared library, the engine, and the files of find_package(Blau).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(folder ${PROJECT_SOURCE_DIR}/main/library)
add_library(blau_online SHARED ${folder}/online.cpp)
target_sources(blau_online PUBLIC FILE_SET HEADERS BASE_DIRS ${folder}/include FILES ${folder}/include/blau/online.hpp)
target_compile_features(blau_online PUBLIC cxx_std_20)
target_link_libraries(blau_online PRIVATE blau_main)
# A minor release may add members to the header's structs. A program then needs compiling again, but no change.
set_target_properties(blau_online PROPERTIES OUTPUT_NAME blau EXPORT_NAME online VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINK_DEPENDS ${folder}/exports.map)
# The host program may have its own CUDA runtime, or its own versions of the libraries that are linked in.
target_link_options(blau_online PRIVATE LINKER:--version-script=${folder}/exports.map LINKER:--as-needed)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Blau)
install(TARGETS blau_online EXPORT Blau FILE_SET HEADERS INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT Blau NAMESPACE Blau:: FILE BlauOnline.cmake DESTINATION ${package_folder})

# A plugin for LHCb's trigger needs only the headers of device/.
set_target_properties(blau_stream PROPERTIES EXPORT_NAME engine)
set_target_properties(blau_program PROPERTIES EXPORT_NAME program)
install(TARGETS blau_stream blau_program EXPORT BlauEngine INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/blau)
install(EXPORT BlauEngine NAMESPACE Blau:: DESTINATION ${package_folder})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/stream ${PROJECT_SOURCE_DIR}/program ${PROJECT_SOURCE_DIR}/device
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/blau FILES_MATCHING PATTERN *.hpp PATTERN *.cuh)

configure_file(${CMAKE_CURRENT_LIST_DIR}/BlauConfig.cmake.in BlauConfig.cmake @ONLY)
write_basic_package_version_file(BlauConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/BlauConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/BlauConfigVersion.cmake
  ${CMAKE_CURRENT_LIST_DIR}/compilers.cmake ${CMAKE_CURRENT_LIST_DIR}/algorithms.cmake
  ${CMAKE_CURRENT_LIST_DIR}/plugin.cmake DESTINATION ${package_folder})
