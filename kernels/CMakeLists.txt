target_sources(scoresweep PRIVATE absent.cpp)
