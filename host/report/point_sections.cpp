#include <fmt/format.h>

#include <algorithm>

#include "report/eval_tables.hpp"

namespace scoresweep::detail {
namespace {

using Kind = Listing::Kind;

constexpr std::int64_t kGridRows = 21;
constexpr std::int64_t kGridRowsOfSeveralModels = 11;

}  // namespace

void add_points(Document& document, const EvalTables& tables) {
  if (!tables.points) return;
  const auto leaders = tables.leaders(tables.points.keys() + 1);
  std::vector<RowKey> row_keys;
  for (std::int64_t rule = 0; rule < tables.points.keys(); ++rule) {
    for (const std::int64_t model : leaders) row_keys.push_back({.model = model, .key = rule});
  }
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
  std::vector<RowKey> row_keys;
  for (const std::int64_t model : leaders) {
    for (std::int64_t step = 0; step < shown; ++step) {  // evenly spread, with both ends
      row_keys.push_back({.model = model, .key = step == 0 ? 0 : step * (thresholds - 1) / (shown - 1)});
    }
  }
  TableListing rows(row_keys);
  if (tables.several_models()) rows.add(Kind::group, "model", tables.model_name());
  rows.add(Kind::key, "flag scores",
           [&](RowKey at) { return fmt::format("{} {}", tables.comparison(at), tables.request.grid[at.key]); });
  add_outcomes(rows, tables.grid);
  document.emplace_back(Heading{"Grid of thresholds"});
  document.emplace_back(rows.take());
  add_omissions(document, {{shown, thresholds, "threshold"}, tables.portion(leaders)});
  add_scope(document, tables.grid);
}

}  // namespace scoresweep::detail
