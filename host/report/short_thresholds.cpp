#include "report/short_thresholds.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "metrics/metric_names.hpp"
#include "report/report_index.hpp"
#include "rows/next_keys.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kRunRows = 1 << 15;

/// The slices' own thresholds and the stops of a slider are many, so they are shortened only where rows times
/// thresholds is within this, which takes some milliseconds.
constexpr double kMostComparisons = 3e8;

bool has_thresholds(const Table& table) {
  return is_one_of(table.name(), {"points", "classes"}) && table.has("threshold");
}

}  // namespace

ShortThresholds::Threshold ShortThresholds::threshold_in(const Table& table, std::int64_t row, double exact) const {
  constexpr std::string_view kTyped = "threshold=";
  const std::string rule = table.has("rule") ? meaning_of(table.text(row, "rule")) : "";
  std::optional<double> typed = carried_rules_.contains(rule) ? std::optional(exact) : std::nullopt;
  if (rule.starts_with(kTyped)) typed = parse_number(rule.substr(kTyped.size()));
  return {std::string(table.text(row, "model")), std::string(table.has("class") ? table.text(row, "class") : ""), exact,
          typed};
}

ShortThresholds::ShortThresholds(const Report& report, std::span<const RowSet> rows,
                                 std::span<const ChosenThreshold> carried, Workers& workers) {
  for (const ChosenThreshold& chosen : carried)
    carried_rules_.insert(chosen.rule.empty() ? "" : meaning_of(chosen.rule));
  // Where the files differ in the type of their scores, a short threshold could not be typed back.
  if (!rows.front().mixed_types.empty()) return;
  const std::optional<ClassDataset>& dataset = rows.front().classes;
  const Column& labels = dataset ? dataset->labels.front() : rows.front().schema.labels;
  const auto are_few = [&](std::int64_t thresholds) {
    return static_cast<double>(thresholds) * static_cast<double>(labels.size) <= kMostComparisons;
  };
  for (const Table& table : report.tables | std::views::filter(has_thresholds)) {
    const TableIndex index(report, table.name());
    for (std::int64_t model = 0; model < index.models(); ++model) {
      const std::int64_t end = index.row({model, are_few(table.size()) ? index.slices() : 1});
      for (std::int64_t row = index.row({model}); row < end; ++row) {
        if (const Figure exact = table.number(row, "threshold"))
          shown_.emplace(threshold_in(table, row, *exact), *exact);
      }
    }
  }
  const TableIndex subjects(report, report.tables.front().name());
  if (report.sketch && are_few(subjects.models() * SketchPoint::kRecallSteps)) {
    for (std::int64_t model = 0; model < subjects.models(); ++model) {
      for (const SketchPoint& point : report.sketch(model))
        shown_.emplace(Threshold{subjects.text({model}, "model"), "", point.threshold}, point.threshold);
    }
  }
  if (shown_.empty()) return;

  if (dataset) {
    for (const ClassModel& model : dataset->models) {
      for (std::size_t id = 0; id < model.scores.size(); ++id) {
        shorten(runs_of({Extent({&model.scores[id], 1})}, kRunRows), 0, {model.scores[id].type, model.lower},
                model.name, dataset->classes[id], workers);
      }
    }
    return;
  }
  for (const RowSet& own : rows) {
    const std::vector<Extents> runs = runs_of(own.as_extents().extents, kRunRows);
    for (std::size_t column = 1; const Model& model : own.schema.models)
      shorten(runs, column++, {model.scores.type, model.lower}, model.name, "", workers);
  }
}

void ShortThresholds::shorten(std::span<const Extents> runs, std::size_t column, ScoreOrder order,
                              std::string_view model, std::string_view class_name, Workers& workers) {
  std::vector<decltype(shown_)::iterator> entries;
  std::vector<WideKey> keys;
  for (auto entry = shown_.lower_bound({std::string(model), std::string(class_name), -HUGE_VAL});
       entry != shown_.end() && entry->first.model == model && entry->first.class_name == class_name; ++entry) {
    const auto& [exact, typed] = std::tie(entry->first.exact, entry->first.typed);
    if (order.rounded(typed.value_or(exact)) != exact || typed == exact) continue;
    entries.push_back(entry);
    keys.push_back(order.key(exact) - (typed ? 1 : 0));
  }
  if (keys.empty()) return;
  const std::vector<WideKey> next = next_keys(runs, column, order, keys, workers);
  for (std::size_t at = 0; at < keys.size(); ++at) {
    auto& [threshold, shown] = *entries[at];
    if (!threshold.typed) {
      shown = shortest_before(next[at], threshold.exact, order);
    } else if (next[at] != order.key(threshold.exact)) {
      shown = *threshold.typed;  // no row has the score that it rounds to, so the rounding changes nothing
    }
  }
}

double ShortThresholds::shown(const Threshold& threshold) const {
  const auto found = shown_.find(threshold);
  return found == shown_.end() ? threshold.exact : found->second;
}

Report ShortThresholds::applied_to(Report report) const {
  for (Table& table : report.tables | std::views::filter(has_thresholds)) {
    std::vector<Table::Field> fields(table.fields().begin(), table.fields().end());
    std::ranges::find(fields, "threshold", &Table::Field::name)->cell = [this, table](std::int64_t row) {
      const Figure exact = table.number(row, "threshold");
      return exact ? Value{shown(threshold_in(table, row, *exact))} : Value{};
    };
    table = {table.name(), table.size(), std::move(fields)};
  }
  if (!report.sketch) return report;
  report.sketch = [this, exact = report.sketch, summary = report.tables.front(),
                   rows_of_model = TableIndex(report, "summary").row({1})](std::size_t model) {
    const std::string name(summary.text(static_cast<std::int64_t>(model) * rows_of_model, "model"));
    std::vector<SketchPoint> points = exact(model);
    for (SketchPoint& point : points) point.threshold = shown({name, "", point.threshold});
    return points;
  };
  return report;
}

}  // namespace scoresweep::detail
