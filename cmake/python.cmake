# The target blau_python builds the module, and makes the package importable with PYTHONPATH=build/python.

if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
    OUTPUT_VARIABLE pybind11_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(pybind11 2.12 CONFIG QUIET HINTS ${pybind11_folder})
endif()
if(NOT pybind11_FOUND)
  message(STATUS "Python's headers or pybind11 were not found: building no Python module")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/main/arrays/*.cpp ${PROJECT_SOURCE_DIR}/main/python/*.cpp)
# Through a link, so that ccache sees the same path whichever environment has pybind11. Pip makes a new one each time.
set(pybind11_link ${PROJECT_BINARY_DIR}/include/pybind11)
file(CREATE_LINK ${pybind11_INCLUDE_DIR} ${pybind11_link} SYMBOLIC)
set_target_properties(pybind11::pybind11_headers PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${pybind11_link})
pybind11_add_module(blau_python NO_EXTRAS ${sources})
target_link_libraries(blau_python PRIVATE blau_main)
set(package ${PROJECT_BINARY_DIR}/python/blau)
set_target_properties(blau_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
install(TARGETS blau_python LIBRARY DESTINATION blau COMPONENT python EXCLUDE_FROM_ALL)

# Another module in the process may have its own CUDA runtime, HepMC3 or standard templates.
set(exports ${PROJECT_BINARY_DIR}/generated/exports.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: PyInit__core; local: *; };\n")
target_link_options(blau_python PRIVATE "LINKER:--version-script=${exports}")

# Links, so that a change to the Python needs no build.
file(GLOB entries CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configuration/python/blau/*)
list(FILTER entries EXCLUDE REGEX __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(entry IN LISTS entries)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()
