# What host/report/html.cpp embeds: the page's own files, and the chart library from the Python package plotly.
find_package(Python QUIET COMPONENTS Interpreter)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import plotly; print(plotly.__path__[0])"
  OUTPUT_VARIABLE plotly_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_file(SCORESWEEP_PLOTLY plotly.min.js HINTS ${plotly_folder}/package_data NO_DEFAULT_PATH
  DOC "plotly.min.js, for the HTML report")

file(GLOB embedded CONFIGURE_DEPENDS report/html/*)
set(embedded_paths SCORESWEEP_HTML="${CMAKE_CURRENT_SOURCE_DIR}/report/html")
if(SCORESWEEP_PLOTLY)
  list(APPEND embedded ${SCORESWEEP_PLOTLY})
  list(APPEND embedded_paths SCORESWEEP_PLOTLY="${SCORESWEEP_PLOTLY}")
else()
  message(WARNING "This build will not write HTML. Install the Python package plotly, or set SCORESWEEP_PLOTLY.")
endif()
set_source_files_properties(report/html.cpp PROPERTIES COMPILE_DEFINITIONS "${embedded_paths}" OBJECT_DEPENDS "${embedded}")
