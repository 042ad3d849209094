find_package(GTest REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)
include(GoogleTest)
