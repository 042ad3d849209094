# Against an installed scoresweep: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(scoresweep_examples LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(NOT TARGET scoresweep::scoresweep)
  find_package(scoresweep REQUIRED)
endif()

add_executable(host_columns host_columns.cpp)
target_link_libraries(host_columns PRIVATE scoresweep::scoresweep)

if(TARGET CUDA::cudart_static)
  add_executable(device_columns device_columns.cpp)
  target_link_libraries(device_columns PRIVATE scoresweep::scoresweep CUDA::cudart_static)
endif()
