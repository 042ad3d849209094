find_package(GTest REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

add_library(samples OBJECT samples.cpp)
target_include_directories(samples PUBLIC .)
target_link_libraries(samples PUBLIC scoresweep_internal GTest::gtest_main)

add_library(parity_suite OBJECT parity_checks.cpp parity_groups_test.cpp parity_test.cpp parity_uncertainty_test.cpp)
target_link_libraries(parity_suite PUBLIC samples INTERFACE $<TARGET_OBJECTS:samples>)

add_executable(library_tests classes_test.cpp cpu_test.cpp draws_test.cpp library_test.cpp streaming_test.cpp)
target_link_libraries(library_tests PRIVATE parity_suite GTest::gmock)
gtest_discover_tests(library_tests)

add_executable(files_tests dictionary_test.cpp files_test.cpp)
target_link_libraries(files_tests PRIVATE scoresweep_io GTest::gtest_main)
gtest_discover_tests(files_tests)

# Every compiler builds the fuzz target, so that it stays in step. Only Clang can link it.
add_library(fuzz_target OBJECT fuzz/read_text.cpp)
target_link_libraries(fuzz_target PUBLIC scoresweep_io)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzz_read_text EXCLUDE_FROM_ALL)
  target_link_libraries(fuzz_read_text PRIVATE fuzz_target)
  target_link_options(fuzz_read_text PRIVATE -fsanitize=fuzzer)
endif()

if(SCORESWEEP_CUDA)
  add_subdirectory(gpu)
endif()

# The command, through the real program: one test for each file.
file(GLOB command_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file IN LISTS command_tests)
  cmake_path(GET file STEM name)
  add_test(NAME cli.${name} COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider ${file})
  set_tests_properties(cli.${name} PROPERTIES ENVIRONMENT SCORESWEEP=$<TARGET_FILE:scoresweep_cli>)
endforeach()

add_test(NAME install COMMAND Python::Interpreter -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_install.py)
set_tests_properties(install PROPERTIES ENVIRONMENT SCORESWEEP_BUILD=${PROJECT_BINARY_DIR})

if(SCORESWEEP_PYTHON)
  add_subdirectory(python)
endif()
