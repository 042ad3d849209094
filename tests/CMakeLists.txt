find_package(GTest REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

add_library(samples OBJECT samples.cpp)
target_include_directories(samples PUBLIC .)
target_link_libraries(samples PUBLIC scoresweep_internal GTest::gtest_main)

add_library(parity_suite OBJECT parity_checks.cpp parity_test.cpp)
target_link_libraries(parity_suite PUBLIC samples INTERFACE $<TARGET_OBJECTS:samples>)

add_executable(library_tests cpu_test.cpp)
target_link_libraries(library_tests PRIVATE parity_suite)
gtest_discover_tests(library_tests)
