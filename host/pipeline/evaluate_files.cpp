#include "pipeline/evaluate_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "binary/evaluate.hpp"
#include "binary/tally.hpp"
#include "io/tally/tallies.hpp"
#include "monitor/evaluate.hpp"
#include "multiclass/evaluate.hpp"
#include "request/plan.hpp"
#include "support/memory.hpp"

namespace scoresweep::detail {
namespace {

void check_threshold(const std::set<Type>& types, double threshold, std::string_view option) {
  if (std::ranges::all_of(types, [&](Type type) { return ScoreOrder{type}.rounded(threshold) == threshold; })) return;
  const auto names = std::views::transform(types, [](Type type) { return name_of(type); });
  throw InputError(fmt::format("the inputs have scores of the types {}, and {} of {} is another number in each",
                               fmt::join(names, " and "), threshold, option),
                   "text and integers are read as float64: save all files with one type, or evaluate each type apart");
}

/// Stacked files may differ in the type of their scores, and alone each would round a threshold to its own. Throws
/// InputError if some threshold that the request fixes is a different number in each of these types.
void check_mixed_types(const std::set<Type>& types, const Request& request) {
  if (types.empty()) return;
  for (const Rule& rule : rules_of(request)) {
    if (rule.kind == Rule::Kind::threshold) check_threshold(types, rule.value, "--at");
  }
  for (const double threshold : request.grid) check_threshold(types, threshold, "--grid");
  for (const ChosenThreshold& chosen : request.thresholds_from) {
    check_threshold(types, chosen.threshold.value_or(0), "--thresholds-from");
  }
  for (int edge = 1; request.calibration && !request.logits && edge < request.bins; ++edge) {
    check_threshold(types, static_cast<double>(edge) / request.bins, "the edges of --bins");
  }
}

void check_mixed_types(const std::set<Type>& types, const ClassRequest& request) {
  Request binary = binary_request(request);
  binary.calibration = request.calibration;
  binary.logits = request.logits;
  binary.thresholds_from = request.thresholds_from;
  if (request.threshold_rule) binary.at.emplace(request.at).push_back(*request.threshold_rule);
  check_mixed_types(types, binary);
  check_threshold(types, request.threshold.value_or(0), "--threshold");
}

/// Classes need all rows in memory, and the paired DeLong test is used only where they are.
std::int64_t memory_for_whole_rows(const FileJob& job) {
  return std::max(memory_for_rows(job.memory_limit), kAlwaysAllowed);
}

/// `binary` is as `read_rows` takes it. A missing GPU is reported before any row is read.
template <class AnyRequest>
RowSet read_for(Engine& engine, const FileJob& job, const AnyRequest& request, const Request* binary = nullptr) {
  validate(job.selection);
  if (job.execution.device == Device::gpu) engine.backend(Device::gpu);
  RowSet rows = read_rows(job, engine.memory(), binary);
  check_mixed_types(rows.mixed_types, request);
  return rows;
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

/// Passes a report on, after the job's `on_report` has seen it with its rows.
Report with_callback(const FileJob& job, Report report, std::span<const RowSet> rows) {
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
  return with_callback(job, evaluate_binary(engine, tallies.models, request), tallies.models);
}

}  // namespace

Report evaluate_files(FileJob job, const Request& request) {
  job.selection.cross_all_slices = job.on_tally != nullptr;
  if (reads_tallies(job)) return evaluate_tallies(job, request);
  job.selection = with_cost_columns(std::move(job.selection), request);
  Engine engine(job.execution,
                request.uncertainty.baseline ? memory_for_whole_rows(job) : memory_for_rows(job.memory_limit));
  RowSet rows = read_for(engine, job, request, &request);
  if (job.on_tally) save_tally(job, engine, {&rows, 1}, positive_labels(job.selection), request.negative_rate);
  return with_callback(job, evaluate_binary(engine, rows, request), {&rows, 1});
}

Report evaluate_files(FileJob job, const ClassRequest& request) {
  job.selection.classes = true;
  Engine engine(job.execution, memory_for_whole_rows(job));
  const RowSet rows = read_for(engine, job, request);
  return with_callback(job, evaluate_classes(engine, rows, request), {&rows, 1});
}

Report evaluate_files(FileJob job, const MonitorRequest& request) {
  job.selection.monitor = true;
  Engine engine(job.execution, memory_for_rows(job.memory_limit));
  const RowSet rows = read_for(engine, job, request);
  return with_callback(job, evaluate_periods(engine, rows, request), {&rows, 1});
}

}  // namespace scoresweep::detail
