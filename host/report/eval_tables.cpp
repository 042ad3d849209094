#include "report/eval_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "metrics/metric_names.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

std::vector<std::int64_t> rank_models(const TableIndex& summary) {
  return lowest_first(summary.models(), [&](std::int64_t model) {
    const auto shortfall = [&](std::string_view area) { return -summary.number({model}, area).value_or(-1); };
    return std::pair(shortfall("average_precision"), shortfall("roc_auc"));
  });
}

}  // namespace

std::vector<RowKey> overall_rows(std::span<const std::int64_t> models, std::int64_t keys) {
  std::vector<RowKey> rows;
  for (const std::int64_t model : models) {
    for (std::int64_t key = 0; key < keys; ++key) rows.push_back({.model = model, .key = key});
  }
  return rows;
}

ScoreOrder order_of(const TableIndex& table, RowKey at) {
  return {score_type_named(table.text(at, "score_type")).value_or(Type::float64),
          std::get<bool>(table.cell(at, "lower"))};
}

std::string condition_of(const TableIndex& points, RowKey at, ScoreOrder order) {
  const Figure threshold = points.number(at, "threshold");
  if (!threshold) return points.number(at, "tp") ? "never" : "n/a";
  return flag_condition(*threshold, order);
}

std::string what_was_evaluated(const Settings& settings, const TableIndex& table) {
  const double unlabelled = table.has("unlabelled") ? table.number({}, "unlabelled").value_or(0) : 0;
  std::vector<std::string> left_out;
  if (unlabelled > 0) left_out.push_back(amount(unlabelled) + " more unlabelled");
  if (settings.rows_dropped > 0) left_out.push_back(with_commas(settings.rows_dropped) + " more dropped");
  return fmt::format("{} on {}{}",
                     table.models() > 1 ? counted(table.models(), "model") : mention(table.text({}, "model")),
                     counted(static_cast<std::int64_t>(table.number({}, "rows").value_or(0)), "row"),
                     left_out.empty() ? "" : fmt::format(" ({})", fmt::join(left_out, ", ")));
}

void add_fields(TableListing& rows, const TableIndex& table, const std::vector<FieldColumn>& columns) {
  for (const FieldColumn& column : columns) {
    if (!table.has(column.field)) continue;
    rows.figure(std::string(column.title), [&](RowKey at) { return table.shown(at, column.field, column.format); });
  }
}

void add_outcomes(TableListing& rows, const TableIndex& table) {
  add_fields(rows, table, {"recall", "precision", "fpr", "f1", "tp", "fn", "fp", "fbeta", "cost"});
}

void add_scope(Document& document, const TableIndex& table) {
  std::vector<std::string> others;
  if (table.scenarios() > 1) others.push_back(counted(table.scenarios() - 1, "scenario"));
  if (table.slices() > 1) others.push_back(counted(table.slices() - 1, "slice"));
  if (others.empty()) return;
  add_aside(document, "This is overall, as observed.",
            fmt::format(" --out DIR also saves it for {}.", fmt::join(others, " and ")));
}

EvalTables::EvalTables(const Report& report, const Request& request, Length length)
    : request(request),
      length(length),
      test_negatives(report.test_negatives),
      summary(report, "summary"),
      points(report, "points"),
      grid(report, "grid"),
      partial_roc(report, "partial_roc"),
      partial_pr(report, "partial_pr"),
      ranking(rank_models(summary)) {}

std::span<const std::int64_t> EvalTables::leaders(std::int64_t rows_each) const {
  return std::span(ranking).first(shown_of(std::ssize(ranking), kSectionRows / rows_each, length));
}

Portion EvalTables::portion(std::span<const std::int64_t> leaders) const {
  return {std::ssize(leaders), std::ssize(ranking), "model"};
}

bool EvalTables::is_weighted() const {
  const auto overall = [&](std::string_view field) { return summary.number({}, field).value_or(0); };
  return overall("positives") + overall("negatives") != overall("rows");
}

std::int64_t EvalTables::deployed_rule(RowKey at) const {
  const auto preference = [&](std::int64_t rule) {
    const RowKey point{at.model, 0, at.scenario, rule};
    const Figure caught = points.number(point, "tp");
    return !caught ? 0 : meaning_of(points.text(point, "rule")) == "min-cost" ? -3 : caught > 0 ? -2 : -1;
  };
  return points ? lowest_first(points.keys(), preference, 1).front() : 0;
}

std::string EvalTables::condition(RowKey point) const {
  return condition_of(points, point, order_of(summary, {point.model}));
}

TableListing::Cell EvalTables::model_name() const {
  return [this](RowKey at) { return summary.text({at.model}, "model"); };
}

TableListing::Cell EvalTables::rule_name() const {
  return [this](RowKey at) { return points.text(at, "rule"); };
}

TableListing::Cell EvalTables::flagged_when() const {
  return [this](RowKey at) { return condition(at); };
}

}  // namespace scoresweep::detail
