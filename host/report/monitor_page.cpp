// The page of `monitor`. html/monitor.js draws its data.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "metrics/statistics.hpp"
#include "report/flat_slices.hpp"
#include "report/html.hpp"
#include "report/monitor_document.hpp"
#include "report/page.hpp"

namespace scoresweep::detail {
namespace {

// The page's size does not grow past these.
constexpr std::int64_t kMostViews = 6;
constexpr std::int64_t kMostSlices = 30;
constexpr std::int64_t kMostPeriods = 400;

/// The data of one model at one rule.
class View {
 public:
  View(const Report& report, const MonitorTables& tables, std::int64_t model, std::int64_t rule)
      : tables_(tables), model_(model), rule_(rule), intervals_(report.find("intervals")) {
    for (std::int64_t row = 0; row < tables.changes.size(); ++row) {
      const std::string_view own_rule = tables.changes.text(row, "rule");
      if (tables.changes.text(row, "model") != model_name_ || !(own_rule.empty() || own_rule == rule_name_)) continue;
      changes_[tables.slice_of(row)].push_back(row);
    }
    for (std::int64_t row = 0; intervals_ != nullptr && row < intervals_->size(); ++row) {
      if (intervals_->text(row, "model") != model_name_) continue;
      interval_rows_[{&intervals_->slice(row), intervals_->text(row, "period"), intervals_->text(row, "metric")}] = row;
    }
  }

  [[nodiscard]] JsonObject describe() const {
    return {{"name", tables_.rules > 1 ? fmt::format("{} at {}", mention(model_name_), mention(rule_name_))
                                       : mention(model_name_)},
            {"trends", Json::list(drawn_slices(), [this](std::int64_t slice) { return describe(slice); })}};
  }

  static auto drawn_periods(const MonitorTables& tables) {
    return std::views::iota(std::max<std::int64_t>(tables.period_count - kMostPeriods, 0), tables.period_count);
  }

 private:
  /// Overall, then those that changed, the strongest first, and then the largest.
  [[nodiscard]] std::vector<std::int64_t> drawn_slices() const {
    const auto rank = [&](std::int64_t slice) {
      const auto changes = changes_.find(slice);
      return std::tuple(slice > 0, changes == changes_.end() ? INT64_MAX : changes->second.front(),
                        -tables_.summary.number({model_, slice}, "rows").value_or(0));
    };
    return lowest_first(tables_.summary.slices(), rank, kMostSlices + 1);
  }

  /// Without --ci, the flag rate of unweighted rows still has Wilson's interval.
  [[nodiscard]] Interval interval_of(RowKey at, std::string_view field) const {
    const TableIndex& periods = tables_.periods;
    const std::string metric = needs_rule(field) ? fmt::format("{}@{}", field, rule_name_) : std::string(field);
    const std::string period = periods.text(at, "period");
    if (const auto found = interval_rows_.find({&periods.slice(at), period, metric}); found != interval_rows_.end()) {
      return {intervals_->number(found->second, "low").value_or(NAN),
              intervals_->number(found->second, "high").value_or(NAN)};
    }
    const double scored = periods.number(at, "rows").value_or(0) - periods.number(at, "missing_scores").value_or(0);
    const double flagged = periods.number(at, "flagged").value_or(0);
    const bool is_of_rows = field == "flag_rate" && periods.number(at, field) == flagged / scored;
    return is_of_rows ? wilson_interval(flagged, scored, Uncertainty{}.level()) : Interval{};
  }

  [[nodiscard]] JsonObject describe(std::int64_t slice) const {
    const auto by_period = [&](auto cell) {
      return Json::list(drawn_periods(tables_),
                        [&](std::int64_t period) { return cell(tables_.at(model_, slice, period, rule_)); });
    };
    const auto number = [](double value) { return std::isnan(value) ? Value{} : Value{value}; };
    JsonObject metrics;
    for (const std::string_view field : {"flag_rate", "flag_rate_ratio", "psi", "rows", "missing_share", "recall",
                                         "precision", "fpr", "roc_auc", "average_precision"}) {
      if (!tables_.periods.has(field)) continue;
      JsonObject series{{"value", by_period([&](RowKey at) { return tables_.periods.cell(at, field); })}};
      if (field == "flag_rate" || (intervals_ != nullptr && needs_labels(field))) {
        series.emplace("low", by_period([&](RowKey at) { return number(interval_of(at, field).low); }));
        series.emplace("high", by_period([&](RowKey at) { return number(interval_of(at, field).high); }));
      }
      metrics.emplace(field, series);
    }
    const auto changes = changes_.find(slice);
    const auto describe_change = [&](std::int64_t row) {
      const Table& table = tables_.changes;
      std::int64_t period = 0;
      while (tables_.period(period) != table.text(row, "period")) ++period;
      return JsonObject{{"metric", table.cell(row, "metric")},
                        {"place", Value(period - drawn_periods(tables_).front())}};
    };
    return {{"name", mention(slice_name(tables_.summary.slice({0, slice})))},
            {"metrics", metrics},
            {"changes",
             Json::list(changes == changes_.end() ? std::vector<std::int64_t>() : changes->second, describe_change)}};
  }

  const MonitorTables& tables_;
  std::int64_t model_;
  std::int64_t rule_;
  std::string model_name_ = tables_.summary.text({model_}, "model");
  std::string rule_name_ = tables_.points.text({.key = rule_}, "rule");
  const Table* intervals_;
  std::map<std::int64_t, std::vector<std::int64_t>> changes_;  // their rows, by slice
  std::map<std::tuple<const Slice*, std::string_view, std::string_view>, std::int64_t> interval_rows_;
};

}  // namespace

std::string html_page(const Report& report, const MonitorRequest& request, Length length) {
  const MonitorTables tables(report);
  Page page{"monitor", monitor_document(report, request, length), headline_of(tables)};
  page.tiles = {{"changes", amount(static_cast<double>(tables.changes.size()))},
                {"periods", amount(static_cast<double>(tables.period_count))},
                {"slices", amount(static_cast<double>(tables.summary.slices() - 1))},
                {"last period", mention(tables.period(tables.period_count - 1))}};
  const std::int64_t views = tables.summary.models() * tables.rules;
  page.data = {
      {"model_count", Value(views)},
      {"slice_count", Value(tables.summary.slices() - 1)},
      {"periods",
       Json::list(View::drawn_periods(tables), [&](std::int64_t period) { return mention(tables.period(period)); })},
      {"models", Json::list(std::views::iota(std::int64_t{0}, std::min(views, kMostViews)), [&](std::int64_t view) {
         return View(report, tables, view / tables.rules, view % tables.rules).describe();
       })}};
  return render_html(std::move(page), report);
}

}  // namespace scoresweep::detail
