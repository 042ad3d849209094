target_include_directories(scoresweep_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

if(NOT SCORESWEEP_CUDA)
  target_sources(scoresweep PRIVATE absent.cpp)
  return()
endif()

add_library(scoresweep_kernels OBJECT
  arena.cpp
  block.cu
  calibrate.cu
  choose.cpp
  context.cpp
  count.cu
  deliver.cpp
  download.cu
  find_gpus.cu
  general.cu
  gpu_backend.cpp
  hull.cu
  judge.cu
  pair.cu
  pivots.cu
  pool.cu
  rank.cu
  redraw.cu
  reduce.cu
  rows.cu
  runtime.cpp
  schedule.cpp
  sort.cu
  split.cu
  totals.cu
  upload.cpp
  yardsticks.cu
)
set_target_properties(scoresweep_kernels PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
target_include_directories(scoresweep_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/host)
target_compile_options(scoresweep_kernels PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda;--expt-relaxed-constexpr;-Xcompiler=-ffp-contract=off>"
  # A host function called from device code is otherwise only a warning, and traps when it runs.
  "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=cross-execution-space-call,ext-lambda-captures-this>"
)
target_link_libraries(scoresweep_kernels PRIVATE CUDA::cudart_static)

target_sources(scoresweep PRIVATE $<TARGET_OBJECTS:scoresweep_kernels>)
target_link_libraries(scoresweep PRIVATE CUDA::cudart_static)
