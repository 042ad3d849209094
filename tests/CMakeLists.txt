find_package(GTest REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

add_library(samples OBJECT helpers/samples.cpp)
target_include_directories(samples PUBLIC .)
target_link_libraries(samples PUBLIC scoresweep_internal GTest::gtest_main)

add_library(parity_suite OBJECT
  backend/parity_checks.cpp backend/parity_groups_test.cpp backend/parity_test.cpp backend/parity_uncertainty_test.cpp)
target_link_libraries(parity_suite PUBLIC samples INTERFACE $<TARGET_OBJECTS:samples>)

# Formulas, parsers and statistics, called directly. They need no Arrow library.
add_executable(unit_tests
  ingest/parsers_test.cpp
  metrics/areas_test.cpp
  metrics/arithmetic_test.cpp
  metrics/confusion_test.cpp
  metrics/drift_test.cpp
  metrics/registry_test.cpp
  metrics/statistics_test.cpp
  report/figures_test.cpp
  request/parsers_test.cpp
)
target_link_libraries(unit_tests PRIVATE scoresweep_ingest scoresweep_report GTest::gtest_main)
gtest_discover_tests(unit_tests)

add_executable(library_tests
  api/evaluator_test.cpp
  backend/cpu_test.cpp
  engine/streaming_test.cpp
  multiclass/classes_test.cpp
  rows/memory_test.cpp
)
target_link_libraries(library_tests PRIVATE parity_suite GTest::gmock)
gtest_discover_tests(library_tests)

add_executable(files_tests
  ingest/dictionary_test.cpp
  io/files_test.cpp
  rows/row_store_test.cpp
)
target_link_libraries(files_tests PRIVATE scoresweep_io GTest::gtest_main)
gtest_discover_tests(files_tests)

# The linker sends the project's own allocations through the test, which fails them. _Znwm is operator new.
add_executable(allocation_tests io/allocation_test.cpp)
target_link_libraries(allocation_tests PRIVATE scoresweep_io GTest::gtest_main)
target_link_options(allocation_tests PRIVATE LINKER:--wrap=_Znwm,--wrap=calloc,--wrap=mmap,--wrap=mremap)
gtest_discover_tests(allocation_tests)

# For ThreadSanitizer, which needs a build of its own: only the dictionary and the row store, with what they call.
set(threaded ingest/dictionary metrics/score_order request/plan request/request rows/extents rows/memory_budget
  rows/row_set rows/row_store rows/scratch_file rows/slice_order support/buffer support/memory support/text
  support/workers)
list(TRANSFORM threaded REPLACE ".+" "${PROJECT_SOURCE_DIR}/host/\\0.cpp")
add_executable(thread_tests EXCLUDE_FROM_ALL ingest/dictionary_test.cpp rows/row_store_test.cpp ${threaded})
target_include_directories(thread_tests PRIVATE ${PROJECT_SOURCE_DIR}/host ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(thread_tests PRIVATE FastFloat::fast_float fmt::fmt hwy::hwy_contrib GTest::gtest_main)
# The linker drops the functions that call anything else. Highway's pool has fences that GCC warns of, but never starts.
target_compile_options(thread_tests PRIVATE -ffunction-sections -fdata-sections $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
target_link_options(thread_tests PRIVATE LINKER:--gc-sections)

# Every compiler builds the fuzz target, so that it stays in step. Only Clang can link it.
add_library(fuzz_target OBJECT io/fuzz/read_text.cpp)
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
set_tests_properties(install PROPERTIES LABELS slow ENVIRONMENT SCORESWEEP_BUILD=${PROJECT_BINARY_DIR})

if(SCORESWEEP_PYTHON)
  add_subdirectory(python)
endif()
