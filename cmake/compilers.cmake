# Compiler settings. CPU and GPU agree bit for bit only if neither contracts, reorders or flushes floating-point work.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The libraries also go into the Python module. Hidden names keep their calls as direct as in a program.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(BLAU_CCACHE ccache)
if(BLAU_CCACHE)
  # With relative paths every copy of the sources shares the cache, such as the one that pip unpacks.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${BLAU_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# Kernel bodies ask for more optimisation themselves; the rest builds sooner without it.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
string(APPEND CMAKE_CXX_FLAGS " -march=${BLAU_CPU_ARCHITECTURE} -ffp-contract=off -fno-math-errno -Wall -Wextra")
string(APPEND CMAKE_CXX_FLAGS " -Wno-missing-field-initializers")
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # It finds fault with the insides of std::stable_sort in libstdc++ 12.
  string(APPEND CMAKE_CXX_FLAGS " -Wno-deprecated-declarations")
endif()

if(BLAU_CHECKED)
  set(BLAU_KERNEL_OPTIONS -O1)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # As on the GPU, everything is inlined: a loop cannot be vectorised around a call, nor unused columns left unread.
  set(BLAU_KERNEL_OPTIONS -O3 -mllvm -inline-threshold=100000 -mllvm -locally-hot-callsite-threshold=100000)
  if(BLAU_VECTORIZE)
    list(APPEND BLAU_KERNEL_OPTIONS -DBLAU_LANES)
  endif()
  if(BLAU_CPU_ARCHITECTURE MATCHES "^x86-64")
    # The general tuning works out every address without vectors.
    list(APPEND BLAU_KERNEL_OPTIONS -mtune=skylake)
    # It would turn choices in loops back into branches, which no processor can predict for hits.
    list(APPEND BLAU_KERNEL_OPTIONS -mllvm -x86-cmov-converter=false)
    # On many processors, such as Ice Lake with current microcode, a gather is slower than to load each lane alone.
    if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 18)
      list(APPEND BLAU_KERNEL_OPTIONS -mno-gather)
    endif()
  endif()
else()
  set(BLAU_KERNEL_OPTIONS -O3)
endif()
if(NOT BLAU_VECTORIZE)
  list(APPEND BLAU_KERNEL_OPTIONS -fno-tree-vectorize -fno-tree-slp-vectorize)
endif()

if(BLAU_CHECKED)
  add_compile_definitions($<$<COMPILE_LANGUAGE:CXX>:BLAU_CHECKED>)
endif()
if(BLAU_SANITIZE)
  string(APPEND CMAKE_CXX_FLAGS " -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all")
  # These save a third of the build's time. The check of vtables finds little where nothing casts downwards.
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -DNDEBUG")
  string(APPEND CMAKE_CXX_FLAGS " -fno-sanitize=vptr")
endif()

if(BLAU_CUDA)
  # The toolkit's installer leaves this off the path.
  set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")
  include(CheckLanguage)
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "No CUDA compiler was found: building the CPU back end alone")
    set(BLAU_CUDA OFF)
    if(BLAU_GPUS_HERE)
      message(WARNING "There is a GPU but no nvcc. To use it, install the CUDA toolkit and build in a new folder.")
    endif()
  endif()
endif()

if(BLAU_CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  enable_language(CUDA)
  # CMake learned this flag in 3.25.2, and Debian 12 has 3.25.1.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  find_package(CUDAToolkit REQUIRED)
  string(APPEND CMAKE_CUDA_FLAGS
    " --fmad=false --prec-div=true --prec-sqrt=true --ftz=false --expt-relaxed-constexpr -lineinfo")
endif()
