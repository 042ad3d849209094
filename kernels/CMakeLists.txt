target_sources(scoresweep PRIVATE absent.cpp)
target_include_directories(scoresweep_internal INTERFACE .)
