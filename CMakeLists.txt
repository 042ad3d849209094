cmake_minimum_required(VERSION 3.25)
project(scoresweep VERSION 0.1.0 LANGUAGES CXX)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(cuda_found ON)
endif()
option(SCORESWEEP_CUDA "Build the GPU back end" ${cuda_found})
option(SCORESWEEP_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# A fused multiply-add rounds differently, and every device must choose the same threshold.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-Wall;-Wextra;-Wno-missing-field-initializers>")

find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(Threads REQUIRED)

if(SCORESWEEP_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "The GPUs to compile for; all-major is sm_75 and up")
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)  # the library names the static one itself, so that its users get it too
  enable_language(CUDA)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
    message(FATAL_ERROR "The GPU back end needs CUDA 13. Configure with -DSCORESWEEP_CUDA=OFF to build without it.")
  endif()
  find_package(CUDAToolkit REQUIRED)
endif()

add_subdirectory(host)
add_subdirectory(kernels)

if(SCORESWEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
