#include "binary/row_costs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include <scoresweep/error.hpp>

#include "binary/evaluate.hpp"
#include "metrics/metric_names.hpp"
#include "metrics/values.hpp"
#include "request/resolve.hpp"
#include "request/rules.hpp"
#include "rows/row_set.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

bool is_cost(std::string_view metric) { return MetricName::parse(metric).column == "cost"; }

RowSet weighed_by_cost(const RowSet& rows) {
  bool has_cost = false;
  RowSet weighed = reweighed(rows, [&](const Dataset& part, std::span<double> weights) {
    with_reader(part.costs.value_or(Column{}), [&](auto cost_at) {
      for (std::int64_t row = 0; row < std::ssize(weights); ++row) {
        const auto cost = static_cast<double>(cost_at(row));
        if (weights[row] == 0) continue;
        if (!std::isfinite(cost) || cost < 0) {
          throw InputError(
              fmt::format("row {}: the cost is {}, but must be finite and not negative", with_commas(row + 1), cost));
        }
        has_cost |= (weights[row] *= cost) > 0;
      }
    });
  });
  if (!has_cost) throw InputError("--cost makes every error free: its column is zero in every row");
  weighed.input.reset();
  weighed.drop_costs();
  return weighed;
}

/// The overall thresholds of a report. A rule that could not be applied gives none.
std::vector<ChosenThreshold> thresholds_of(const Report& report) {
  std::vector<ChosenThreshold> thresholds;
  const Table* points = report.find("points");
  for (std::int64_t row = 0; points != nullptr && row < points->size(); ++row) {
    if (!points->slice(row).empty() || !points->number(row, "tp")) continue;
    thresholds.push_back({std::string(points->text(row, "model")), std::nullopt, std::string(points->text(row, "rule")),
                          points->number(row, "threshold")});
  }
  return thresholds;
}

/// The request for all but the costs, with the thresholds of `min-cost` already chosen.
Request without_costs(Engine& engine, const RowSet& weighed, Request request) {
  std::vector<Rule>& rules = request.at.emplace(rules_of(request));
  if (const auto least = std::ranges::find(rules, Rule::Kind::min_cost, &Rule::kind); least != rules.end()) {
    const std::vector<ChosenThreshold> chosen = thresholds_of(evaluate_binary(
        engine, weighed, {.at = {{*least}}, .cost = request.cost, .negative_rate = request.negative_rate}));
    if (chosen.empty())
      throw InputError(fmt::format("--at {} needs rows of both classes whose cost is above zero", least->text));
    request.thresholds_from.insert(request.thresholds_from.end(), chosen.begin(), chosen.end());
    std::erase_if(rules, [](const Rule& rule) { return rule.kind == Rule::Kind::min_cost; });
  }
  request.cost.reset();
  std::erase_if(request.uncertainty.require, [](const Gate& gate) { return is_cost(gate.metric); });
  return request;
}

/// Gives `points` or `grid` the costs of the same table of the second evaluation. That one lacks the slices in which
/// nothing has a cost, and the rules that have no point.
void add_cost_column(Table& table, const Table* priced) {
  using Key = std::tuple<std::string_view, Slice, Value>;
  const std::string_view item = table.has("rule") ? "rule" : "threshold";
  std::map<Key, Value> known;
  for (std::int64_t row = 0; priced != nullptr && row < priced->size(); ++row) {
    known.emplace(Key{priced->text(row, "model"), priced->slice(row), priced->cell(row, item)},
                  priced->cell(row, "cost"));
  }
  const auto costs = std::make_shared<std::vector<Value>>();
  for (std::int64_t row = 0; row < table.size(); ++row) {
    const auto found = known.find({table.text(row, "model"), table.slice(row), table.cell(row, item)});
    costs->push_back(!table.number(row, "tp") ? Value{} : found != known.end() ? found->second : Value{0.0});
  }
  std::vector<Table::Field> fields(table.fields().begin(), table.fields().end());
  fields.push_back({"cost", [costs](std::int64_t row) { return (*costs)[row]; }});
  table = {table.name(), table.size(), std::move(fields)};
}

/// Appends the rows about costs to the report's table of that name, which has the same columns if it is there.
void append_cost_rows(Report& report, const Table& priced) {
  const auto chosen = std::make_shared<std::vector<std::int64_t>>();
  for (std::int64_t row = 0; row < priced.size(); ++row) {
    if (!priced.has("metric") || is_cost(priced.text(row, "metric"))) chosen->push_back(row);
  }
  auto own = std::ranges::find(report.tables, priced.name(), &Table::name);
  if (own == report.tables.end())
    own = report.tables.insert(own, {priced.name(), 0, {priced.fields().begin(), priced.fields().end()}});
  std::vector<Table::Field> fields;
  for (const Table::Field& field : own->fields()) {
    const Table::Field& more = priced.fields()[fields.size()];
    fields.push_back(
        {field.name, [first = field.cell, second = more.cell, size = own->size(), chosen](std::int64_t row) {
           return row < size ? first(row) : second((*chosen)[row - size]);
         }});
  }
  *own = {own->name(), own->size() + std::ssize(*chosen), std::move(fields)};
}

}  // namespace

void check_row_costs(const Request& request, bool rows_have_costs) {
  if (!request.cost || (!rows_have_costs && !request.cost->names_a_column())) return;
  if (!rows_have_costs) {
    throw InputError("--cost names a column, which needs the rows of a file or a frame",
                     "type two numbers, as in --cost fn=100,fp=5");
  }
  if (!request.prevalence.empty() || request.volume || request.per_slice_thresholds) {
    throw InputError("a cost for each row cannot go with --prevalence, --volume or --per-slice-thresholds",
                     "leave those out, or type the mean cost as a number");
  }
}

Report evaluate_with_row_costs(Engine& engine, const RowSet& given, const Request& asked) {
  Request request = asked;
  request.cost = Cost{asked.cost.value_or(Cost{}).fn, asked.cost.value_or(Cost{}).fp};
  const RowSet weighed = weighed_by_cost(given);
  RowSet rows = given;
  rows.drop_costs();
  Report report = evaluate_binary(engine, rows, resolve(without_costs(engine, weighed, request)));

  Request of_costs{.at = std::vector<Rule>(),
                   .grid = request.grid,
                   .cost = request.cost,
                   .pr_auc_interpolated = false,
                   .negative_rate = request.negative_rate,
                   .thresholds_from = thresholds_of(report),
                   .uncertainty = request.uncertainty};
  std::erase_if(of_costs.uncertainty.require, [](const Gate& gate) { return !is_cost(gate.metric); });
  const Report priced = evaluate_binary(engine, weighed, resolve(of_costs));
  for (Table& table : report.tables) {
    if (is_one_of(table.name(), {"points", "grid"})) add_cost_column(table, priced.find(table.name()));
  }
  for (const Table& table : priced.tables) {
    if (is_one_of(table.name(), {"intervals", "comparisons", "gates"})) append_cost_rows(report, table);
  }
  std::ranges::copy_if(priced.notes, std::back_inserter(report.notes),
                       [](const Note& note) { return note.message.find("cost@") != std::string::npos; });
  return report;
}

}  // namespace scoresweep::detail
