# Unless told otherwise, the build is for this machine's CPU and GPUs. One without a GPU builds for the H100.

file(STRINGS /proc/cpuinfo has_avx2 REGEX " avx2" LIMIT_COUNT 1)
if(has_avx2)
  set(cpu x86-64-v3)
else()
  set(cpu native)
endif()
set(BLAU_CPU_ARCHITECTURE ${cpu} CACHE STRING "The value of -march")

# By number, since ccache could not tell one machine's "native" from another's.
execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
  RESULT_VARIABLE status OUTPUT_VARIABLE capabilities ERROR_QUIET)
if(status EQUAL 0)
  string(REPLACE "." "" capabilities "${capabilities}")
  string(REGEX MATCHALL "[0-9]+" BLAU_GPUS_HERE "${capabilities}")
  list(REMOVE_DUPLICATES BLAU_GPUS_HERE)
endif()
if(BLAU_GPUS_HERE)
  set(gpus ${BLAU_GPUS_HERE})
else()
  set(gpus 90)
endif()
set(CMAKE_CUDA_ARCHITECTURES "${gpus}" CACHE STRING "GPU architectures to build for")
