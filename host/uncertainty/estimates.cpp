#include "uncertainty/estimates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <scoresweep/error.hpp>

#include "support/memory.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kMostEstimates = 5'000'000;
constexpr std::int64_t kEstimateBytes = 500;

/// Whether a metric is the rate that its rule aims at, or follows from that rate alone. A scenario fixes the
/// prevalence, and so a flag rate all but fixes the FPR too.
bool is_fixed_by_rule(const MetricName& name, bool in_scenario) {
  const std::string rule = meaning_of(name.where);
  const std::string_view aim = std::string_view(rule).substr(0, rule.find_first_of(".="));
  if (is_one_of(name.column, {"fpr", "specificity", "fp", "tn"}))
    return aim == "fpr" || (aim == "flag-rate" && in_scenario);
  if (aim == "recall") return is_one_of(name.column, {"recall", "fnr", "tp", "fn"});
  if (aim == "top" || aim == "flag-rate") return name.column == "flag_rate";
  return aim == "precision" && name.column == "precision";
}

/// Appends a value that is new.
template <class T>
std::size_t number_of(std::vector<T>& seen, const T& value) {
  const auto found = std::ranges::find(seen, value);
  if (found != seen.end()) return found - seen.begin();
  seen.push_back(value);
  return seen.size() - 1;
}

}  // namespace

double number_in(const Table& table, std::size_t field, std::int64_t row) {
  const Value value = table.fields()[field].cell(row);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  return std::holds_alternative<double>(value) ? std::get<double>(value) : NAN;
}

EstimateIndex::EstimateIndex(std::vector<Table> tables, const Uncertainty& asked, std::int64_t memory)
    : tables_(std::move(tables)) {
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    if (table_named(tables_[table].name()) != 0) list(table, asked, memory);
  }
  for (std::vector<Estimate>& own : estimates) {
    std::ranges::stable_sort(own, {}, &Estimate::key);
    // Both kinds of partial area have a column `normalized`. At one limit, the name goes to the ROC area.
    own.erase(std::ranges::unique(own, {}, &Estimate::key).begin(), own.end());
  }
}

std::vector<Estimate> EstimateIndex::wanted_at(std::uint16_t table, const std::string& where, bool in_scenario,
                                               const Uncertainty& asked) {
  std::vector<Estimate> wanted;
  const auto fields = tables_[table].fields();
  for (std::size_t field = 0; field < fields.size(); ++field) {
    const auto* declared = find_metric(fields[field].name);
    if (declared == nullptr || !is_named_in(tables_[table].name(), declared->name)) continue;
    const MetricName name = MetricName::of_cell(tables_[table].name(), declared->name, where);
    const std::string text = name.text();
    const bool usual = asked.for_all_metrics() && declared->role >= detail::Metric::Role::detail;
    if (!usual && std::ranges::count(asked.require, text, &Gate::metric) == 0) continue;
    const auto [number, is_new] = metric_numbers_.try_emplace(text, metrics.size());
    if (is_new) metrics.emplace_back(name, text, usual);
    Estimate& estimate = wanted.emplace_back(0, 0, number->second, table, field);
    estimate.name = &metrics[estimate.metric].name;
    const auto* formula = std::get_if<detail::Metric::OfPoint>(&declared->formula);
    if (formula != nullptr && name.tables() == kPoints) estimate.formula = *formula;
    estimate.is_held = is_fixed_by_rule(name, in_scenario);
  }
  return wanted;
}

void EstimateIndex::list(std::uint16_t table, const Uncertainty& asked, std::int64_t memory) {
  const Table& rows = tables_[table];
  std::map<std::pair<std::string, bool>, std::vector<Estimate>> wanted;
  const bool has_classes = rows.has("class");
  std::size_t model = 0;
  for (std::int64_t row = 0, first_row = 0; row < rows.size(); ++row) {
    if (row == 0 || rows.text(row, "model") != models[model]) {
      model = number_of(models, rows.text(row, "model"));
      estimates.resize(models.size());
      first_row = row;
    }
    const auto [slice, is_new] = slice_numbers_.try_emplace(rows.slice(row), slices.size());
    if (is_new) slices.push_back(&rows.slice(row));
    const std::size_t scenario = rows.has("scenario") ? number_of(scenarios, rows.number(row, "scenario")) : 0;
    const auto [here, is_unseen] = wanted.try_emplace({where_of(rows, row), scenario > 0});
    if (is_unseen) here->second = wanted_at(table, here->first.first, scenario > 0, asked);
    const double threshold = rows.name() == "points" ? rows.number(row, "threshold").value_or(NAN) : NAN;
    for (Estimate estimate : here->second) {
      estimate.slice = slice->second;
      estimate.scenario = scenario;
      estimate.row = row - first_row;
      estimate.value = number_in(rows, estimate.field, row);
      if (has_classes) estimate.class_name = rows.text(row, "class");
      estimate.threshold = threshold;
      if (const auto& range = rows.fields()[estimate.field].range; range && !asked.require.empty())
        estimate.range = range(row);
      estimates[model].push_back(estimate);
    }
    size_ += std::ssize(here->second);
    if (bytes() > room_in(memory)) {
      refuse_bytes(bytes(), memory, "the intervals", "ask for fewer models, slices or rules at once");
    }
    if (size_ > kMostEstimates) {
      throw InputError(fmt::format("these models, slices and metrics would need more than {} intervals",
                                   with_commas(kMostEstimates)),
                       "evaluate fewer of them at once");
    }
  }
}

std::int64_t EstimateIndex::bytes() const { return size_ * kEstimateBytes; }

const Estimate* EstimateIndex::find(std::size_t model, const Estimate& like) const {
  const auto found = std::ranges::lower_bound(estimates[model], like.key(), {}, &Estimate::key);
  return found != estimates[model].end() && found->key() == like.key() ? &*found : nullptr;
}

}  // namespace scoresweep::detail
