add_library(gpu_contenders OBJECT
  classes_test.cpp contenders.cpp device_columns_test.cpp large_inputs_test.cpp uncertainty_test.cpp
)
target_link_libraries(gpu_contenders PUBLIC parity_suite)
target_include_directories(gpu_contenders PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

add_executable(gpu_tests device_test.cpp)
target_link_libraries(gpu_tests PRIVATE gpu_contenders parity_suite)
gtest_discover_tests(gpu_tests TEST_PREFIX device.)

# The back end on a CPU. Linked ahead of the library, these objects take the place of its kernels and of CUDA.
add_library(emulated_gpu OBJECT emulated_kernels.cpp emulated_runtime.cpp emulated_threads.cpp)
target_include_directories(emulated_gpu PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(emulated_gpu SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(emulated_gpu PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_compile_options(emulated_gpu PRIVATE -fno-strict-aliasing)  # kernels lay several types over shared memory
target_link_libraries(emulated_gpu PUBLIC scoresweep_internal)

add_executable(emulated_gpu_tests emulated_parity_test.cpp resources_test.cpp)
target_link_libraries(emulated_gpu_tests PRIVATE emulated_gpu gpu_contenders parity_suite)
gtest_discover_tests(emulated_gpu_tests)
