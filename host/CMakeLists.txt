add_library(scoresweep
  api/evaluator.cpp
  api/report.cpp
  backend/backend.cpp
  backend/cpu/bins.cpp
  backend/cpu/confusion.cpp
  backend/cpu/confusion_blocks.cpp
  backend/cpu/count_builder.cpp
  backend/cpu/cpu_backend.cpp
  backend/cpu/delong.cpp
  backend/cpu/group_sweeper.cpp
  backend/cpu/partitioner.cpp
  backend/cpu/ranker.cpp
  backend/cpu/slots.cpp
  backend/cpu/sweep_job.cpp
  backend/cpu/transpose.cpp
  backend/host/block_readers.cpp
  backend/host/calibrate.cpp
  backend/host/key_map.cpp
  backend/host/label_totals.cpp
  backend/host/reduce.cpp
  backend/reference.cpp
  binary/evaluate.cpp
  binary/flips.cpp
  binary/intervals.cpp
  binary/notes.cpp
  binary/resolution.cpp
  binary/row_costs.cpp
  binary/tables.cpp
  binary/tally.cpp
  engine/curves.cpp
  engine/engine.cpp
  engine/gpu_or_cpu.cpp
  engine/groups.cpp
  engine/measure_rows.cpp
  engine/measurement.cpp
  engine/ranges.cpp
  engine/results.cpp
  engine/sketch.cpp
  engine/streaming.cpp
  metrics/calibration.cpp
  metrics/drift.cpp
  metrics/guarantee.cpp
  metrics/metric_names.cpp
  metrics/registry.cpp
  metrics/score_order.cpp
  metrics/statistics.cpp
  monitor/changes.cpp
  monitor/evaluate.cpp
  monitor/labelled_rows.cpp
  monitor/layout.cpp
  monitor/request.cpp
  monitor/tables.cpp
  monitor/traffic.cpp
  multiclass/checks.cpp
  multiclass/counts.cpp
  multiclass/evaluate.cpp
  multiclass/intervals.cpp
  multiclass/losses.cpp
  multiclass/names.cpp
  multiclass/notes.cpp
  multiclass/replicates.cpp
  multiclass/results.cpp
  multiclass/sweeps.cpp
  multiclass/tables.cpp
  request/earlier_points.cpp
  request/options.cpp
  request/plan.cpp
  request/request.cpp
  request/resolve.cpp
  rows/dataset_checks.cpp
  rows/extents.cpp
  rows/memory_budget.cpp
  rows/next_keys.cpp
  rows/partition.cpp
  rows/row_set.cpp
  rows/row_store.cpp
  rows/scratch_file.cpp
  rows/slice_order.cpp
  rows/unit_weights.cpp
  support/buffer.cpp
  support/memory.cpp
  support/spelling.cpp
  support/text.cpp
  support/times.cpp
  support/workers.cpp
  uncertainty/add_intervals.cpp
  uncertainty/bootstrap/buckets.cpp
  uncertainty/bootstrap/limits.cpp
  uncertainty/bootstrap/replicate_sweeps.cpp
  uncertainty/bootstrap/replicates.cpp
  uncertainty/bootstrap/score_cells.cpp
  uncertainty/estimates.cpp
  uncertainty/estimator.cpp
)
add_library(scoresweep::scoresweep ALIAS scoresweep)
target_include_directories(scoresweep
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE .
)
target_include_directories(scoresweep SYSTEM PRIVATE ${BOOST_HEADERS})
target_compile_features(scoresweep PUBLIC cxx_std_20)
target_compile_definitions(scoresweep PRIVATE SCORESWEEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(scoresweep PRIVATE
  $<BUILD_INTERFACE:FastFloat::fast_float> fmt::fmt hwy::hwy hwy::hwy_contrib Threads::Threads)

# Highway compiles these once for each instruction set; on x86, three are enough. No flag changes a result.
set_source_files_properties(
  backend/cpu/bins.cpp backend/cpu/confusion.cpp backend/cpu/slots.cpp
  backend/host/block_readers.cpp backend/host/calibrate.cpp backend/host/key_map.cpp backend/host/reduce.cpp
  PROPERTIES
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)"
  COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math;-fno-math-errno"
)

# The library with its internal headers, for the rest of the project.
add_library(scoresweep_internal INTERFACE)
target_include_directories(scoresweep_internal INTERFACE .)
target_link_libraries(scoresweep_internal INTERFACE scoresweep fmt::fmt)

# Of Arrow, this takes only the header of the C data interface.
add_library(scoresweep_ingest STATIC
  ingest/arrow_cells.cpp
  ingest/batch_dictionary.cpp
  ingest/binding.cpp
  ingest/cells.cpp
  ingest/class_reader.cpp
  ingest/columns.cpp
  ingest/condition.cpp
  ingest/dictionary.cpp
  ingest/dropped.cpp
  ingest/held_rows.cpp
  ingest/ingest.cpp
  ingest/labels.cpp
  ingest/lists.cpp
  ingest/numbers.cpp
  ingest/row_filter.cpp
  ingest/selection.cpp
  ingest/slice_bins.cpp
  ingest/slices.cpp
  ingest/truth_table.cpp
)
target_include_directories(scoresweep_ingest SYSTEM PUBLIC ${ARROW_ABI_INCLUDE_DIR})
target_link_libraries(scoresweep_ingest PUBLIC scoresweep_internal PRIVATE FastFloat::fast_float utf8proc::utf8proc)

# A cluster's messages are raw structures, so they carry a name that changes with any source.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS *.[ch]pp ${PROJECT_SOURCE_DIR}/include/*.hpp)
add_custom_command(OUTPUT build_name.cpp DEPENDS ${all_sources} COMMAND ${CMAKE_COMMAND}
  -DROOT=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=build_name.cpp
  -P ${PROJECT_SOURCE_DIR}/cmake/source_hash.cmake)

add_library(scoresweep_cluster STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/build_name.cpp
  cluster/coordinator.cpp
  cluster/executor.cpp
)
target_link_libraries(scoresweep_cluster PUBLIC scoresweep_ingest)

add_library(scoresweep_report STATIC
  report/bulk_text.cpp
  report/calibration_section.cpp
  report/chart_data.cpp
  report/class_document.cpp
  report/class_page.cpp
  report/composing.cpp
  report/csv.cpp
  report/eval_document.cpp
  report/eval_page.cpp
  report/eval_tables.cpp
  report/figures.cpp
  report/flat_slices.cpp
  report/gate_section.cpp
  report/html.cpp
  report/interval_sections.cpp
  report/json.cpp
  report/markdown.cpp
  report/monitor_document.cpp
  report/monitor_page.cpp
  report/report_index.cpp
  report/scenario_section.cpp
  report/short_thresholds.cpp
  report/slice_section.cpp
  report/terminal.cpp
  report/unicode.cpp
)
target_link_libraries(scoresweep_report PUBLIC scoresweep_internal PRIVATE utf8proc::utf8proc)
include(${PROJECT_SOURCE_DIR}/cmake/html.cmake)

# Reading files needs Arrow.
if(NOT SCORESWEEP_COMMAND)
  return()
endif()
add_library(scoresweep_io STATIC
  io/formats/byte_stream.cpp
  io/formats/csv_reader.cpp
  io/formats/csv_rows.cpp
  io/formats/json_reader.cpp
  io/formats/parquet_reader.cpp
  io/formats/parquet_writer.cpp
  io/formats/reader.cpp
  io/inputs.cpp
  io/join.cpp
  io/join_plan.cpp
  io/read_rows.cpp
  io/scan.cpp
  io/table_log.cpp
  io/tally/tallies.cpp
  io/tally/tally_format.cpp
  pipeline/evaluate_files.cpp
)
target_link_libraries(scoresweep_io PUBLIC scoresweep_ingest PRIVATE
  Arrow::arrow_shared Parquet::parquet_shared nlohmann_json::nlohmann_json simdjson::simdjson)

add_executable(scoresweep_cli
  cli/bench.cpp
  cli/common_options.cpp
  cli/demo.cpp
  cli/devices.cpp
  cli/earlier_report.cpp
  cli/file_commands.cpp
  cli/interrupt.cpp
  cli/main.cpp
  cli/output_files.cpp
  cli/result_files.cpp
  cli/streams.cpp
  cli/synthetic.cpp
)
set_target_properties(scoresweep_cli PROPERTIES OUTPUT_NAME scoresweep RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(scoresweep_cli PRIVATE
  scoresweep_io scoresweep_report CLI11::CLI11 hwy::hwy nlohmann_json::nlohmann_json Threads::Threads)
