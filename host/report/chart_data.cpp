// The data of the charts that the HTML pages share.
#include <algorithm>
#include <map>
#include <ranges>

#include "metrics/metric_names.hpp"
#include "report/flat_slices.hpp"
#include "report/page.hpp"
#include "report/uncertainty_sections.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kMostSteps = 10'000;
constexpr std::int64_t kMostBins = 100;
constexpr std::size_t kMostEstimates = 30;
constexpr std::string_view kDigits = "0123456789";

/// Names that differ only in one number, such as step_100 and step_2000.
struct Checkpoints {
  std::string pattern;
  std::map<double, std::int64_t> models;  ///< by that number

  static std::optional<Checkpoints> among(const std::vector<std::string>& names) {
    constexpr std::size_t kFewest = 3;
    if (names.size() < kFewest || std::ssize(names) > kMostSteps) return std::nullopt;
    const auto [least, greatest] = std::ranges::minmax(names);
    const std::string shared(least.begin(), std::ranges::mismatch(least, greatest).in1);
    const std::size_t start = shared.find_last_not_of(kDigits) + 1;
    Checkpoints found;
    for (const std::string& name : names) {
      const std::size_t length = std::min(name.find_first_not_of(kDigits, start), name.size()) - start;
      const std::optional<double> step = parse_number(name.substr(start, length));
      const std::string pattern = std::string(name).replace(start, length, "#");
      if (found.models.empty()) found.pattern = pattern;
      if (!step || pattern != found.pattern || !found.models.emplace(*step, found.models.size()).second)
        return std::nullopt;
    }
    return found;
  }
};

RowsByModel by_model(const Table* table, const std::function<std::vector<std::int64_t>(const Table&)>& select) {
  RowsByModel rows;
  if (table == nullptr) return rows;
  for (const std::int64_t row : select(*table)) rows[std::string(table->text(row, "model"))].push_back(row);
  return rows;
}

std::vector<std::int64_t> rows_of_slices(const Table& table) {
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < table.size(); ++row) {
    if (!table.slice(row).empty()) rows.push_back(row);
  }
  return rows;
}

JsonObject limits_of(const Table& table, std::int64_t row) {
  return {{"low", table.cell(row, "low")}, {"high", table.cell(row, "high")}};
}

Json estimates(const Table& table, const std::vector<std::int64_t>& rows, std::string_view field) {
  return Json::list(rows | std::views::take(kMostEstimates), [&](std::int64_t row) {
    JsonObject estimate = limits_of(table, row);
    estimate.insert({{"metric", in_words(table.text(row, "metric"))}, {"value", table.cell(row, field)}});
    const Metric& metric = metric_named(MetricName::parse(table.text(row, "metric")).column);
    estimate.emplace("is_rate", Value(metric.format != Metric::Format::amount));
    return estimate;
  });
}

}  // namespace

JsonObject fields_of(const TableIndex& table, RowKey at, std::initializer_list<std::string_view> fields) {
  JsonObject row;
  for (const std::string_view field : fields) row.emplace(field, table.cell(at, field));
  return row;
}

ChartData::ChartData(const Report& report, std::span<const std::int64_t> ranking, std::vector<Metric> metrics)
    : report_(report),
      ranking_(ranking),
      metrics_(std::move(metrics)),
      subjects_(report, report.tables.front().name()),
      interval_rows_(by_model(report.find("intervals"), rows_of_slices)) {}

JsonObject ChartData::compose(std::int64_t most_models,
                              const std::function<void(JsonObject&, std::int64_t)>& add_own) const {
  const Metric& main = metrics_.front();
  const Table* intervals = report_.find("intervals");
  const Table* comparisons = report_.find("comparisons");
  RowsByModel own_rows = by_model(intervals, headline_rows);
  RowsByModel paired_rows = by_model(comparisons, headline_rows);
  JsonObject data{{"model_count", Value(subjects_.models())}, {"slice_count", Value(subjects_.slices() - 1)}};
  const std::map<std::int64_t, double> steps = add_series(data);
  const auto describe = [&](std::int64_t model) {
    JsonObject own{{"name", mention(name(model))}};
    if (!steps.empty()) own.emplace("step", Value(steps.at(model)));
    if (report_.find("reliability") != nullptr) own.emplace("reliability", reliability(model));
    if (intervals != nullptr) own.emplace("intervals", estimates(*intervals, own_rows[name(model)], "value"));
    if (comparisons != nullptr) own.emplace("comparisons", estimates(*comparisons, paired_rows[name(model)], "delta"));
    add_own(own, model);
    return own;
  };
  // A model without scores ranks last, and has nothing to draw.
  const auto has_value = [&](std::int64_t model) { return main.table.number({model}, main.field).has_value(); };
  const std::int64_t drawn =
      has_value(ranking_.front()) ? std::ranges::count_if(ranking_, has_value) : std::ssize(ranking_);
  data.emplace("models", Json::list(ranking_.first(std::min(drawn, most_models)), describe));
  if (comparisons != nullptr && comparisons->size() > 0)
    data.emplace("baseline", mention(comparisons->text(0, "baseline")));
  return data;
}

std::map<std::int64_t, double> ChartData::add_series(JsonObject& data) const {
  std::vector<std::string> names;
  names.reserve(subjects_.models());
  for (std::int64_t model = 0; model < subjects_.models(); ++model) names.push_back(name(model));
  const std::optional<Checkpoints> checkpoints = Checkpoints::among(names);
  if (!checkpoints) return {};
  const Json metrics = Json::list(metrics_, [&](const Metric& metric) {
    const auto value = [&](std::int64_t model) { return metric.table.cell({model}, metric.field); };
    return JsonObject{{"name", in_words(metric.name)},
                      {"values", Json::list(std::views::values(checkpoints->models), value)}};
  });
  const Json steps = Json::list(std::views::keys(checkpoints->models), [](double step) { return Value(step); });
  data.emplace("series",
               JsonObject{{"pattern", mention(checkpoints->pattern)}, {"steps", steps}, {"metrics", metrics}});
  std::map<std::int64_t, double> by_model;
  for (const auto& [step, model] : checkpoints->models) by_model.emplace(model, step);
  return by_model;
}

/// The heaviest bins.
Json ChartData::reliability(std::int64_t model) const {
  const TableIndex table(report_, "reliability");
  const auto lightness = [&](std::int64_t bin) {
    return -table.number({.model = model, .key = bin}, "weight").value_or(0);
  };
  std::vector<std::int64_t> bins = lowest_first(table.keys(), lightness, kMostBins);
  std::erase_if(bins, [&](std::int64_t bin) { return lightness(bin) == 0; });
  std::ranges::sort(bins);
  return Json::list(bins, [&](std::int64_t bin) {
    return fields_of(table, {.model = model, .key = bin}, {"weight", "mean_score", "positive_rate"});
  });
}

Json ChartData::slices(std::int64_t model, std::vector<std::int64_t> worst, const std::vector<Metric>& metrics) const {
  put_series_in_order(worst, subjects_);
  const Table* intervals = report_.find("intervals");
  const auto own = interval_rows_.find(name(model));
  return Json::list(metrics, [&](const Metric& metric) {
    std::map<Slice, JsonObject> limits;
    for (const std::int64_t row : own == interval_rows_.end() ? std::span<const std::int64_t>() : own->second) {
      // A slice's first row is as observed.
      if (intervals->text(row, "metric") == metric.name)
        limits.emplace(intervals->slice(row), limits_of(*intervals, row));
    }
    const auto describe = [&](std::int64_t slice) {
      const RowKey at{model, slice + 1};
      JsonObject row = limits[subjects_.slice(at)];
      row.insert({{"name", mention(slice_name(subjects_.slice(at)))},
                  {"value", metric.table.cell({model, at.slice, 0, metric.key}, metric.field)},
                  {"rows", subjects_.cell(at, "rows")}});
      return row;
    };
    const RowKey whole{.model = model, .key = metric.key};
    const bool at_rule = metric.table.has("rule");
    return JsonObject{{"metric", in_words(at_rule ? metric.field : metric.name)},
                      {"rule", at_rule ? metric.table.cell(whole, "rule") : Value()},
                      {"overall", metric.table.cell(whole, metric.field)},
                      {"rows", Json::list(worst, describe)}};
  });
}

}  // namespace scoresweep::detail
