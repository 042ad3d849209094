// Shows the slices that do worst at the threshold that would be deployed, and how far they are from the whole.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "metrics/statistics.hpp"
#include "report/eval_tables.hpp"
#include "report/flat_slices.hpp"

namespace scoresweep::detail {
namespace {

using Kind = Listing::Kind;

constexpr std::int64_t kSlicesOfOneModel = 20;
constexpr std::int64_t kSlicesOfSeveralModels = 10;
constexpr std::int64_t kSlicesOfASeries = 31;

/// A rate among fewer rows cannot put its slice first.
constexpr double kFewestRows = 10;

/// Sorts the worst slice first: by how far its misses or false alarms exceed the whole's even at their lower 95% limit,
/// then by how far as measured, then by ROC-AUC, which unlike average precision ignores the share of positives.
std::tuple<double, double, double> standing(const EvalTables& tables, RowKey point) {
  constexpr double kLevel = 0.95;
  const auto of_slice = [&](std::string_view field) {
    return tables.summary.number({point.model, point.slice}, field);
  };
  const double rows_by_weight =
      of_slice("rows").value_or(0) / (of_slice("positives").value_or(0) + of_slice("negatives").value_or(0));
  double clear_gap = 0;
  double gap = -HUGE_VAL;
  for (const auto& [error, side] : {std::pair("fnr", "positives"), {"fpr", "negatives"}}) {
    const double rows = of_slice(side).value_or(0) * rows_by_weight;
    const Figure rate = tables.points && rows >= kFewestRows ? tables.points.number(point, error) : std::nullopt;
    if (!rate) continue;
    const double whole = tables.points.number({.model = point.model, .key = point.key}, error).value_or(0);
    gap = std::max(gap, *rate - whole);
    if (*rate > whole) clear_gap = std::max(clear_gap, wilson_interval(*rate * rows, rows, kLevel).low - whole);
  }
  return {-clear_gap, -gap, of_slice("roc_auc").value_or(2)};
}

TableListing slice_rows(const EvalTables& tables, std::vector<RowKey> row_keys, const TableListing::Cell& group,
                        std::string group_title) {
  TableListing rows(std::move(row_keys));
  if (group) rows.add(Kind::group, std::move(group_title), group);
  rows.add(Kind::name, "slice", [&](RowKey at) { return slice_name(tables.summary.slice({0, at.slice})); });
  return rows;
}

Listing areas_listing(const EvalTables& tables, const std::vector<RowKey>& row_keys) {
  TableListing rows = slice_rows(tables, row_keys, tables.several_models() ? tables.model_name() : nullptr, "model");
  add_fields(rows, tables.summary,
             {"rows", "positives", "roc_auc", "average_precision", {"by chance", "prevalence", decimal}, "group_auc"});
  return rows.take();
}

/// A slice's rate less the whole's, in percentage points.
std::string gap_of(const TableIndex& points, RowKey at, std::string_view rate) {
  const Figure own = points.number(at, rate);
  const Figure whole = points.number({.model = at.model, .key = at.key}, rate);
  if (!own || !whole) return percent({});
  if (*own == *whole) return "0";
  const double gap = 100 * (*own - *whole);
  return std::abs(gap) >= 1 ? fmt::format("{:+.1f}", gap) : fmt::format("{:+#.2g}", gap);
}

Listing points_listing(const EvalTables& tables, std::span<const RowKey> slices, std::span<const std::int64_t> rules) {
  std::vector<RowKey> row_keys;
  for (const std::int64_t rule : rules) {
    for (const RowKey& slice : slices) row_keys.push_back({.model = slice.model, .slice = slice.slice, .key = rule});
  }
  const auto caption = [&](RowKey at) {
    return fmt::format("{} at {}", mention(tables.model_name()(at)), tables.rule_name()(at));
  };
  TableListing rows = slice_rows(tables, std::move(row_keys), caption, "model and rule");
  if (tables.request.per_slice_thresholds) rows.add(Kind::phrase, "flag scores", tables.flagged_when());
  for (const char* rate : {"recall", "fpr"}) {
    add_fields(rows, tables.points, {rate});
    rows.figure(fmt::format("{} gap", metric_named(rate).title),
                [&](RowKey at) { return gap_of(tables.points, at, rate); });
  }
  add_fields(rows, tables.points, {"precision", "tp", "fn", "fp", "fbeta", "cost"});
  return rows.take();
}

/// The slices must all be of a series, or none of them.
void add_section(Document& document, const EvalTables& tables, std::span<const std::int64_t> slices, bool in_series) {
  if (slices.empty()) return;
  const std::int64_t room = in_series                 ? kSlicesOfASeries
                            : tables.several_models() ? kSlicesOfSeveralModels
                                                      : kSlicesOfOneModel;
  const Portion portion{shown_of(std::ssize(slices), room, tables.length), std::ssize(slices), "slice"};
  const std::int64_t shown = portion.shown;
  const std::int64_t rows_each = std::min(shown + 1, kSectionRows / 2);  // even a month of days shows two models
  const auto leaders = tables.leaders(rows_each);
  const std::int64_t deployed = tables.deployed_rule({leaders.front()});
  std::vector<RowKey> row_keys;
  for (const std::int64_t model : leaders) {
    const auto place = [&](std::int64_t at) { return standing(tables, {model, slices[at], 0, deployed}); };
    std::vector<std::int64_t> worst = lowest_first(std::ssize(slices), place, shown);
    if (in_series) std::ranges::sort(worst);
    for (const std::int64_t at : worst) row_keys.push_back({model, slices[at]});
  }
  const std::string worst =
      tables.points ? "worst at " + mention(tables.rule_name()({.key = deployed})) : std::string("lowest ROC-AUC");
  const std::string order = !in_series               ? fmt::format(", {} first", worst)
                            : shown == portion.count ? ", in order"
                                                     : fmt::format(": the {}, in order", worst);
  if (tables.points) {
    const auto rules = lowest_first(
        tables.points.keys(), [&](std::int64_t rule) { return rule != deployed; },
        shown_of(tables.points.keys(), kSectionRows / (shown + 1), tables.length));
    const auto point_leaders = tables.leaders(std::ssize(rules) * rows_each);
    document.emplace_back(Heading{
        (tables.request.per_slice_thresholds ? "Slices at their own thresholds" : "Slices at the overall thresholds") +
        order});
    document.emplace_back(points_listing(tables, std::span(row_keys).first(point_leaders.size() * shown), rules));
    add_aside(document, "", "A gap is the slice's rate less that of all rows, in percentage points.");
    add_omissions(document,
                  {portion, {std::ssize(rules), tables.points.keys(), "rule"}, tables.portion(point_leaders)});
  }
  document.emplace_back(Heading{tables.points ? "Areas of the same slices" : "Slices" + order});
  document.emplace_back(areas_listing(tables, row_keys));
  add_omissions(document, {portion, tables.portion(leaders)});
}

}  // namespace

std::vector<std::int64_t> worst_slices(const EvalTables& tables, std::int64_t model, std::int64_t most) {
  const std::int64_t rule = tables.deployed_rule({tables.ranking.front()});
  return lowest_first(
      tables.summary.slices() - 1, [&](std::int64_t slice) { return standing(tables, {model, slice + 1, 0, rule}); },
      most);
}

/// Days and ranges have tables of their own, where they neither crowd out the other slices nor lose their order.
void add_slices(Document& document, const EvalTables& tables) {
  std::vector<std::int64_t> series;
  std::vector<std::int64_t> others;
  for (std::int64_t slice = 1; slice < tables.summary.slices(); ++slice)
    (is_in_series(tables.summary.slice({0, slice})) ? series : others).push_back(slice);
  add_section(document, tables, others, false);
  add_section(document, tables, series, true);
}

}  // namespace scoresweep::detail
