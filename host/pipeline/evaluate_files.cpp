#include "pipeline/evaluate_files.hpp"

#include <algorithm>

#include "binary/evaluate.hpp"
#include "binary/tally.hpp"
#include "io/read_rows.hpp"
#include "io/tally/tallies.hpp"
#include "monitor/evaluate.hpp"
#include "multiclass/evaluate.hpp"
#include "pipeline/mixed_types.hpp"
#include "request/resolve.hpp"
#include "support/memory.hpp"

namespace scoresweep::detail {
namespace {

/// Classes, and the paired DeLong test, need all rows in memory.
std::int64_t memory_for_whole_rows(const FileJob& job) {
  return std::max(memory_for_rows(job.memory_limit), kAlwaysAllowed);
}

/// A missing GPU is reported before any row is read.
void start_device(Engine& engine, const FileJob& job) {
  if (job.execution.device == Device::gpu) engine.backend(Device::gpu);
}

/// Hands the tally of every model to the job. It is cut by the last slicing, which has every slice column. Where
/// `Selection::cross_all_slices` added that slicing, the rows lose it afterwards.
void save_tally(const FileJob& job, Engine& engine, std::span<RowSet> all, const std::vector<std::string>& positive,
                double negative_rate) {
  Dataset schema = all.front().schema;
  const Cut finest = schema.slicings.size();
  if (finest > 1) schema.slicings.pop_back();
  for (const RowSet& rows : all.subspan(1)) schema.models.push_back(rows.schema.models.front());
  const TallyInfo info = TallyInfo::describe(schema, positive, negative_rate);
  for (RowSet& rows : all) {
    tally(engine, rows, {finest, negative_rate, [&](const TallyPiece& piece) { job.on_tally(info, piece); }});
    if (finest > 1) rows.drop_last_slicing();
  }
}

Report announced(const FileJob& job, Report report, std::span<const RowSet> rows) {
  if (job.on_report) job.on_report(report, rows);
  return report;
}

Report evaluate_tallies(const FileJob& job, Request request) {
  // Half is for the models that wait, and half for the one that is evaluated.
  Engine engine(job.execution, memory_for_rows(job.memory_limit) / 2);
  Tallies tallies = read_tallies(job, engine.memory(), request);
  request.negative_rate *= tallies.negative_rate;
  if (job.on_tally) {
    if (const auto& weights = tallies.models.front().schema.weights; weights && !weights->are_counts) {
      throw InputError("tallies with weights, or with different --negative-rate, cannot be merged into one",
                       "keep them all, and name them together to evaluate them");
    }
    save_tally(job, engine, tallies.models, tallies.info.positive, request.negative_rate);
  }
  return announced(job, evaluate_binary(engine, tallies.models, request), tallies.models);
}

}  // namespace

Report evaluate_files(FileJob job, const Request& asked) {
  const Request request = resolve(asked);
  if (job.inputs.empty()) throw InputError("no input is named");
  job.selection.cross_all_slices = job.on_tally != nullptr;
  if (reads_tallies(job)) return evaluate_tallies(job, request);
  job.selection = with_cost_columns(std::move(job.selection), request);
  validate(job.selection);
  Engine engine(job.execution,
                request.uncertainty.baseline ? memory_for_whole_rows(job) : memory_for_rows(job.memory_limit));
  start_device(engine, job);
  RowSet rows = read_rows(job, engine.memory(), &request);
  check_mixed_types(rows.mixed_types, request);
  if (job.on_tally) save_tally(job, engine, {&rows, 1}, positive_labels(job.selection), request.negative_rate);
  return announced(job, evaluate_binary(engine, rows, request), {&rows, 1});
}

Report evaluate_files(FileJob job, const ClassRequest& asked) {
  const ClassRequest request = resolve(asked);
  if (job.inputs.empty()) throw InputError("no input is named");
  job.selection.classes = true;
  validate(job.selection);
  Engine engine(job.execution, memory_for_whole_rows(job));
  start_device(engine, job);
  const RowSet rows = read_rows(job, engine.memory(), nullptr);
  check_mixed_types(rows.mixed_types, request);
  return announced(job, evaluate_classes(engine, rows, request), {&rows, 1});
}

Report evaluate_files(FileJob job, const MonitorRequest& request) {
  if (job.inputs.empty()) throw InputError("no input is named");
  job.selection.monitor = true;
  validate(job.selection);
  Engine engine(job.execution, memory_for_rows(job.memory_limit));
  start_device(engine, job);
  const RowSet rows = read_rows(job, engine.memory(), nullptr);
  check_mixed_types(rows.mixed_types, request);
  return announced(job, evaluate_periods(engine, rows, request), {&rows, 1});
}

}  // namespace scoresweep::detail
