# With wheel.py-api, as ./dev package sets it, the module uses Python's stable ABI, and so serves later versions too.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(scoresweep_python NOMINSIZE STABLE_ABI NB_SUPPRESS_WARNINGS
  native/array.cpp
  native/call.cpp
  native/cluster.cpp
  native/encoding.cpp
  native/evaluate.cpp
  native/frame.cpp
  native/job.cpp
  native/module.cpp
  native/numbering.cpp
  native/result.cpp
  native/rows.cpp
  native/spelling.cpp
)
set_target_properties(scoresweep_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY scoresweep)
target_link_libraries(scoresweep_python PRIVATE scoresweep_cluster scoresweep_report)
# PyTorch and others bring their own CUDA runtime, fmt and Highway.
target_link_options(scoresweep_python PRIVATE LINKER:--exclude-libs,ALL)

# The readers are a library apart, so that the module runs without Arrow. _scoresweep_files.py loads it.
if(SCORESWEEP_COMMAND)
  add_library(scoresweep_files MODULE files/readers.cpp)
  set_target_properties(scoresweep_files PROPERTIES LIBRARY_OUTPUT_DIRECTORY scoresweep)
  target_link_libraries(scoresweep_files PRIVATE scoresweep_io Arrow::arrow_shared)
  target_link_options(scoresweep_files PRIVATE LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/files/exports.map)
  file(CONFIGURE OUTPUT scoresweep/arrow_version.txt CONTENT "${arrow_library_version}\n")
  add_dependencies(scoresweep_python scoresweep_files)
endif()

if(NOT SKBUILD)
  # With links to the sources beside the module, this folder of the build can go on PYTHONPATH.
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} scoresweep/*.py)
  foreach(source IN LISTS sources ITEMS _scoresweep_files.py)
    cmake_path(GET source PARENT_PATH folder)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
  endforeach()
  return()
endif()

set(binaries scoresweep_python)
install(FILES _scoresweep_files.py DESTINATION . COMPONENT python)
if(SCORESWEEP_COMMAND)
  # In a wheel that library holds the command too, which saves another copy of the engine.
  list(APPEND binaries scoresweep_files)
  get_target_property(command_sources scoresweep_cli SOURCES)
  get_target_property(command_libraries scoresweep_cli LINK_LIBRARIES)
  list(TRANSFORM command_sources PREPEND ${PROJECT_SOURCE_DIR}/host/)
  target_sources(scoresweep_files PRIVATE ${command_sources})
  target_link_libraries(scoresweep_files PRIVATE ${command_libraries})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/scoresweep/arrow_version.txt DESTINATION scoresweep COMPONENT python)
endif()

# A wheel takes along the shared libraries that it was linked with, so it runs without the environment that built it.
foreach(binary IN LISTS binaries)
  set_target_properties(${binary} PROPERTIES INSTALL_RPATH $ORIGIN)
  # libgcc stays shared: exceptions pass between the two binaries and Arrow, and must meet one unwinder.
  target_link_options(${binary} PRIVATE -static-libstdc++)
  install(TARGETS ${binary} RUNTIME_DEPENDENCY_SET libraries LIBRARY DESTINATION scoresweep COMPONENT python)
  # A conda compiler puts its own environment first on the search path, whatever INSTALL_RPATH says.
  install(CODE "file(RPATH_SET FILE \"\${CMAKE_INSTALL_PREFIX}/scoresweep/$<TARGET_FILE_NAME:${binary}>\" NEW_RPATH $ORIGIN)"
    COMPONENT python)
endforeach()
install(RUNTIME_DEPENDENCY_SET libraries PRE_INCLUDE_REGEXES "^lib(fmt|hwy|simdjson|utf8proc)" PRE_EXCLUDE_REGEXES .
  DESTINATION scoresweep COMPONENT python)
