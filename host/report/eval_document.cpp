#include "report/eval_document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/eval_tables.hpp"
#include "report/uncertainty_sections.hpp"

namespace scoresweep::detail {
namespace {

using Kind = Listing::Kind;

constexpr std::int64_t kRankedModels = 25;
constexpr std::int64_t kGridRows = 21;
constexpr std::int64_t kGridRowsOfSeveralModels = 11;

void add_overview(Document& document, const Settings& settings, const EvalTables& tables) {
  const auto overall = [&](std::string_view field) { return tables.summary.number({}, field); };
  document.emplace_back(
      Heading{fmt::format("{}: {}{} positive ({}) and {} negative", what_was_evaluated(settings, tables.summary),
                          tables.is_weighted() ? "by weight, " : "", amount(overall("positives")),
                          percent(overall("prevalence")), amount(overall("negatives")))});
}

void add_partial_area(Document& document, const EvalTables& tables, const TableIndex& table, std::string heading,
                      const FieldColumn& bound, const std::vector<FieldColumn>& columns) {
  if (!table) return;
  const auto leaders = tables.leaders(2 * table.keys());
  TableListing rows(overall_rows(leaders, table.keys()));
  if (tables.several_models()) rows.add(Kind::name, "model", tables.model_name());
  add_fields(rows, table, {bound});
  add_fields(rows, table, columns);
  document.emplace_back(Heading{std::move(heading)});
  document.emplace_back(rows.take());
  add_omissions(document, {tables.portion(leaders)});
  add_scope(document, table);
}

void add_ranking(Document& document, const EvalTables& tables) {
  const auto leaders = std::span(tables.ranking).first(shown_of(tables.summary.models(), kRankedModels, tables.length));
  TableListing rows(overall_rows(leaders));
  if (tables.several_models()) {
    rows.figure("#", [rank = 0](RowKey) mutable { return std::to_string(++rank); });
    rows.add(Kind::name, "model", tables.model_name());
  }
  add_fields(rows, tables.summary, {"average_precision", "ap_lift", "roc_auc"});
  if (tables.length == Length::complete) add_fields(rows, tables.summary, {"pr_auc_interpolated"});
  add_fields(rows, tables.summary, {"roc_auc_hull", "pr_auc_achievable", "group_auc", "group_auc_unweighted"});
  document.emplace_back(rows.take());
  if (tables.summary.has("groups_used")) {
    document.emplace_back(Paragraph{fmt::format("Groups in group AUC: {}. Skipped for lack of a class: {}.",
                                                amount(tables.summary.number({}, "groups_used")),
                                                amount(tables.summary.number({}, "groups_skipped"))),
                                    Paragraph::Tone::aside});
  }
  add_omissions(document, {tables.portion(leaders)});
}

void add_partial_areas(Document& document, const EvalTables& tables) {
  add_partial_area(document, tables, tables.partial_roc, "Partial ROC area", {"FPR up to", "max_fpr", plain_percent},
                   {"raw", "normalized", "mcclish"});
  add_partial_area(document, tables, tables.partial_pr, "Partial precision-recall area",
                   {"recall from", "min_recall", plain_percent}, {"step", "normalized", "interpolated", "trapezoid"});
}

void add_points(Document& document, const EvalTables& tables) {
  if (!tables.points) return;
  const auto leaders = tables.leaders(tables.points.keys() + 1);
  std::vector<RowKey> row_keys = overall_rows(leaders, tables.points.keys());
  std::ranges::stable_sort(row_keys, {}, &RowKey::key);
  TableListing rows(row_keys);
  rows.add(tables.several_models() ? Kind::group : Kind::name, "rule", tables.rule_name());
  if (tables.several_models()) rows.add(Kind::name, "model", tables.model_name());
  rows.add(Kind::phrase, "flag scores", tables.flagged_when());
  add_outcomes(rows, tables.points);
  const bool carried = !tables.request.thresholds_from.empty();
  document.emplace_back(Heading{carried ? fmt::format("Operating points, {}at the thresholds of the earlier report",
                                                      tables.request.at ? "some " : "")
                                        : "Operating points"});
  document.emplace_back(rows.take());
  add_omissions(document, {tables.portion(leaders)});
}

void add_grid(Document& document, const EvalTables& tables) {
  if (!tables.grid) return;
  const std::int64_t thresholds = tables.grid.keys();
  const bool crowded = tables.several_models() && thresholds > kGridRows;
  const std::int64_t shown = shown_of(thresholds, crowded ? kGridRowsOfSeveralModels : kGridRows, tables.length);
  const auto leaders = tables.leaders(std::min(shown, kGridRowsOfSeveralModels));
  std::vector<RowKey> row_keys = overall_rows(leaders, shown);
  // The thresholds are evenly spread, and include both ends.
  for (RowKey& at : row_keys) at.key = at.key * (thresholds - 1) / std::max<std::int64_t>(shown - 1, 1);
  TableListing rows(row_keys);
  if (tables.several_models()) rows.add(Kind::group, "model", tables.model_name());
  rows.add(Kind::key, "flag scores", [&](RowKey at) {
    return fmt::format("{} {}", order_of(tables.summary, {at.model}).lower ? "<=" : ">=", tables.request.grid[at.key]);
  });
  add_outcomes(rows, tables.grid);
  document.emplace_back(Heading{"Grid of thresholds"});
  document.emplace_back(rows.take());
  add_omissions(document, {{shown, thresholds, "threshold"}, tables.portion(leaders)});
  add_scope(document, tables.grid);
}

/// What each model newly catches, loses and flags beside the baseline, and what that saves.
void add_flips(Document& document, const Report& report, const EvalTables& tables) {
  const Table* flips = report.find("flips");
  if (flips == nullptr) return;
  const std::string_view baseline_name = flips->text(0, "baseline");
  std::int64_t baseline = 0;
  while (tables.model_name()({baseline}) != baseline_name) ++baseline;
  const std::int64_t rules = tables.points.keys();
  // The table has the rows of `points`, without the baseline's and without scenarios.
  const auto row_of = [&](RowKey at) {
    return (at.model - (at.model > baseline ? 1 : 0)) * tables.summary.slices() * rules + at.key;
  };

  std::vector<std::int64_t> models = tables.ranking;
  std::erase(models, baseline);
  const std::int64_t shown = shown_of(std::ssize(models), kSectionRows / rules, tables.length);
  TableListing rows(overall_rows(std::span(models).first(shown), rules));
  rows.add(Kind::name, "model", tables.model_name()).add(Kind::key, "rule", tables.rule_name());
  for (const std::string_view field : {"gained", "lost", "new_alarms", "cleared"}) {
    rows.figure(std::string(metric_named(field).title),
                [&](RowKey at) { return amount(flips->number(row_of(at), field)); });
  }
  if (tables.points.has("cost")) {
    rows.figure("cost", [&](RowKey at) -> std::string {
      const Figure own = tables.points.number(at, "cost");
      const Figure other = tables.points.number({.model = baseline, .key = at.key}, "cost");
      if (!own || !other) return amount({});
      return own == other ? "the same"
                          : fmt::format("{} {}", amount(std::abs(*own - *other)), own < other ? "less" : "more");
    });
  }
  document.emplace_back(Heading{fmt::format("Decisions that differ from those of {}", mention(baseline_name))});
  document.emplace_back(rows.take());
  add_omissions(document, {{shown, std::ssize(models), "model"}});
}

}  // namespace

Document eval_document(const Report& report, const Request& request, Length length) {
  const EvalTables tables(report, request, length);
  Document document;
  add_leading_notes(document, report.notes);
  add_gates(document, report, request.uncertainty, length);
  add_comparisons(document, report, request.uncertainty, length);
  add_flips(document, report, tables);
  add_overview(document, report.settings, tables);
  add_ranking(document, tables);
  add_files(document, report.settings, length);
  for (const auto add_section : {add_partial_areas, add_points, add_scenarios, add_grid, add_slices}) {
    add_section(document, tables);
  }
  add_calibration(document, report, tables.ranking, length);
  add_intervals(document, report, request.uncertainty, length);
  add_notes(document, report.notes, tables.several_models(), length);
  return document;
}

}  // namespace scoresweep::detail
