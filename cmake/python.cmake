# The target blau_python builds the module, and makes the package importable with PYTHONPATH=build/python.

find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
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
pybind11_add_module(blau_python NO_EXTRAS ${sources})
target_link_libraries(blau_python PRIVATE blau_main)
set(package ${PROJECT_BINARY_DIR}/python/blau)
set_target_properties(blau_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

# Links, so that a change to the Python needs no build.
file(GLOB entries CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configuration/python/blau/*)
list(FILTER entries EXCLUDE REGEX __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(entry IN LISTS entries)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()
