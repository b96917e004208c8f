# The system's libraries. All are looked for before any is complained of, so that one command mends the machine.

find_package(Threads REQUIRED)
find_package(fmt QUIET)
find_package(nlohmann_json QUIET)
find_package(Boost 1.74 QUIET COMPONENTS program_options)
find_package(Eigen3 QUIET NO_MODULE)
find_package(ZLIB QUIET)
find_library(BLAU_ZSTD zstd)
find_library(BLAU_LZ4 lz4)

# These two are optional. HepMC3 is linked statically, so that the program starts on a machine without it.
find_package(LibLZMA)
find_library(BLAU_HEPMC3 NAMES HepMC3_static HepMC3-static)

set(missing_packages "")
macro(blau_needs found package)
  if(NOT ${found})
    string(APPEND missing_packages " ${package}")
  endif()
endmacro()
blau_needs(fmt_FOUND libfmt-dev)
blau_needs(nlohmann_json_FOUND nlohmann-json3-dev)
blau_needs(Boost_FOUND libboost-program-options-dev)
blau_needs(Eigen3_FOUND libeigen3-dev)
blau_needs(ZLIB_FOUND zlib1g-dev)
blau_needs(BLAU_ZSTD libzstd-dev)
blau_needs(BLAU_LZ4 liblz4-dev)

if(BLAU_PYTHON)
  find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
  if(SKBUILD)
    blau_needs(Python_FOUND python3-dev)
  endif()
endif()

if(missing_packages)
  message(FATAL_ERROR "Blau needs libraries that this machine lacks. On Debian or Ubuntu, run\n"
    "  sudo apt install${missing_packages}\n"
    "Elsewhere, install their equivalents. Then try again.")
endif()
