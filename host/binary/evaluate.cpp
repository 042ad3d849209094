#include "binary/evaluate.hpp"

#include <algorithm>

#include "binary/flips.hpp"
#include "binary/intervals.hpp"
#include "binary/row_costs.hpp"
#include "binary/tables.hpp"
#include "engine/measure_rows.hpp"
#include "rows/dataset_checks.hpp"
#include "rows/downloads.hpp"
#include "rows/unit_weights.hpp"
#include "uncertainty/add_intervals.hpp"

namespace scoresweep::detail {
namespace {

Results measure_all(Engine& engine, Device device, std::span<const RowSet> rows, const Request& request) {
  Results results{.memory = {engine.memory()}};
  for (const RowSet& own : rows) {
    try {
      measure_rows(engine, device, own, request, results);
    } catch (const InvalidRows&) {
      if (!own.in_memory()) throw;
      explain_invalid_rows(Downloads(own.stream).fetch_all(own.schema));
    }
  }
  if (const auto& tallied = rows.front().tallied_rows; !tallied.empty()) {
    for (auto& slice : results.slices) slice.rows = tallied[slice.place.cut][slice.place.segment];
  }
  return results;
}

/// A cluster holds each model's rows apart, so it cannot give flips.
void add_flips(Report& report, const std::shared_ptr<const Results>& results, const RowSet& rows, Workers& workers) {
  const Plan& plan = results->common().plan();
  if (plan.rules().empty() || rows.remote || !plan.request().uncertainty.baseline) return;
  std::vector<std::string_view> names(rows.schema.models.size());
  std::ranges::transform(rows.schema.models, names.begin(), &Model::name);
  const std::size_t baseline = find_baseline(plan.request().uncertainty, names).value_or(0);
  report.tables.push_back(flips_table(results, rows, baseline, workers));
}

}  // namespace

Report evaluate_binary(Engine& engine, std::span<const RowSet> rows, const Request& request, CountScores count) {
  const RowSet& first = rows.front();
  if (first.in_memory()) check_shape(first.schema);
  const std::span<const Rule> rules = request.at ? *request.at : std::span<const Rule>();
  const bool counts_matter = request.uncertainty.has_intervals() || std::ranges::any_of(rules, is_guarantee);
  if (rows.size() == 1 && first.in_memory() && are_unmarked_counts(first.schema.weights, counts_matter, first.stream)) {
    RowSet counted = first;
    counted.schema.weights = {first.schema.weights.value_or(Weights{}).values, true};
    return evaluate_binary(engine, counted, request);
  }
  refuse_guarantees(rules, first.schema.weights && !first.schema.weights->are_counts, first.schema.groups.has_value());
  check_row_costs(request, first.schema.costs.has_value());
  if (request.cost && first.schema.costs) return evaluate_with_row_costs(engine, first, request);
  const Device device =
      first.in_memory() ? engine.device_for_whole(first.schema, first.stream) : engine.device_for(first.schema);
  const auto results = std::make_shared<const Results>(measure_all(engine, device, rows, request));
  Report report{settings_of(device, first.schema.labels.size), tables_of(results), notes_on(*results),
                sketches_of(results), results->common().negative_rows({})};
  std::vector<Slice> lost;
  if (first.dropped_any()) lost = note_lost_slices(first.schema.slicings, results->slices, report.notes);
  if (const Uncertainty& uncertainty = results->common().plan().request().uncertainty; uncertainty.is_asked()) {
    const auto source = binary_intervals(engine, device, *results, rows, std::move(count));
    add_intervals(report, uncertainty, *source, engine, first, std::move(lost));
  }
  add_flips(report, results, first, engine.workers());
  if (first.input) first.input->add_to(report);
  return report;
}

}  // namespace scoresweep::detail
