// Lists the series of rates in which `monitor` looks for changes, and shares the chance of a false alarm among them.
#include <algorithm>
#include <functional>

#include "metrics/drift.hpp"
#include "monitor/results.hpp"
#include "support/times.hpp"

namespace scoresweep::detail {
namespace {

/// The chance of any change in a report on steady traffic. It stays below 5% with noise that is not quite normal.
constexpr double kFalseAlarm = 0.03;

/// One slice's change moves the shares of all the others, so only a share that halves or doubles is reported.
constexpr std::string_view kTrafficShare = "traffic_share";

/// The weekday of each day, or the hour of the day or of the week of each hour. Other periods share one season.
std::vector<int> seasons_of(const std::vector<std::string>& periods) {
  constexpr std::int64_t kHoursInWeek = 168;
  std::vector<std::int64_t> hours;
  for (const std::string& period : periods) {
    const std::optional<Instant> start = instant_in(period);
    if (!start) return std::vector<int>(periods.size());
    hours.push_back(static_cast<std::int64_t>(*start / 3'600'000'000'000));
  }
  const bool are_days = std::ranges::all_of(hours, [](std::int64_t hour) { return hour % 24 == 0; });
  const std::int64_t cycle = are_days || std::ssize(hours) >= 3 * kHoursInWeek ? kHoursInWeek : 24;
  std::vector<int> seasons(hours.size());
  std::ranges::transform(hours, seasons.begin(), [cycle](std::int64_t hour) { return (hour % cycle + cycle) % cycle; });
  return seasons;
}

struct Series {
  const MonitorResults::Model* model;
  std::size_t slice;
  std::string_view metric;
  std::optional<std::string_view> rule;
  std::vector<PeriodRate> rates;
};

class SeriesList {
 public:
  explicit SeriesList(const MonitorResults& results) : results_(results), seasons_(seasons_of(results.layout.periods)) {
    for (const MonitorResults::Model& model : results.models) {
      for (std::size_t slice = 0; slice < results.layout.slices.size(); ++slice) add_all(model, slice);
    }
  }

  std::vector<Series> all;

 private:
  using RateOf = std::function<PeriodRate(const PeriodResult&, std::size_t period)>;

  void add_all(const MonitorResults::Model& model, std::size_t slice) {
    const auto add = [&](std::string_view metric, std::optional<std::size_t> rule, const RateOf& rate_of) {
      Series series{
          &model, slice, metric, rule ? std::optional<std::string_view>(results_.rules[*rule]) : std::nullopt, {}};
      for (std::size_t period = 0; period < seasons_.size(); ++period) {
        PeriodRate rate = rate_of(results_.at(model, slice, period, rule.value_or(0)), period);
        rate.period = period;
        rate.season = seasons_[period];
        if (!std::isnan(rate.rate)) series.rates.push_back(rate);
      }
      const bool varies =
          std::ranges::adjacent_find(series.rates, std::not_equal_to(), &PeriodRate::rate) != series.rates.end();
      if (varies) all.push_back(std::move(series));
    };
    const auto of_rows = [](double rate, std::int64_t rows) {
      return PeriodRate{.rate = rate, .trials = static_cast<double>(rows), .weight = static_cast<double>(rows)};
    };
    // A weighted rate is as coarse as its heaviest row: one audited miss may stand for fifty.
    const auto of_labels = [](double rate, double weight, const PeriodResult& own) {
      return PeriodRate{.rate = rate, .trials = weight / own.heaviest, .weight = weight};
    };

    add("missing_share", {},
        [&](const PeriodResult& own, std::size_t) { return of_rows(own.missing_share, own.rows); });
    if (&model == results_.models.data()) {
      add(kTrafficShare, {}, [&](const PeriodResult& own, std::size_t period) {
        const std::int64_t rows = results_.at(model, 0, period).rows;
        return of_rows(static_cast<double>(own.rows) / static_cast<double>(rows), rows);
      });
    }
    for (std::size_t rule = 0; rule < results_.rules.size(); ++rule) {
      add("flag_rate", rule, [](const PeriodResult& own, std::size_t) {
        return PeriodRate{
            .rate = own.flag_rate, .trials = static_cast<double>(own.rows - own.missing_scores), .weight = own.scored};
      });
      add("recall", rule,
          [&](const PeriodResult& own, std::size_t) { return of_labels(own.recall, own.tp + own.fn, own); });
      add("precision", rule,
          [&](const PeriodResult& own, std::size_t) { return of_labels(own.precision, own.tp + own.fp, own); });
    }
  }

  const MonitorResults& results_;
  std::vector<int> seasons_;
};

}  // namespace

std::vector<Change> find_changes(const MonitorResults& results) {
  const std::vector<std::string>& periods = results.layout.periods;
  SeriesList list(results);
  std::vector<Change> changes;
  for (Series& series : list.all) {
    for (const RateShift& shift :
         find_shifts(std::move(series.rates), kFalseAlarm / static_cast<double>(list.all.size()))) {
      if (series.metric == kTrafficShare &&
          std::max(shift.before, shift.after) < 2 * std::min(shift.before, shift.after))
        continue;
      changes.push_back({series.model->name, &results.layout.slices[series.slice], series.metric, series.rule,
                         periods[shift.first],
                         shift.lasts ? std::nullopt : std::optional<std::string_view>(periods[shift.last]),
                         shift.before, shift.after, shift.evidence});
    }
  }
  std::ranges::stable_sort(changes, std::greater(), &Change::evidence);
  return changes;
}

}  // namespace scoresweep::detail
