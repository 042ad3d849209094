// What `monitor` measured, from which its tables, changes and gates are read.
#pragma once

#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <scoresweep/report.hpp>

#include "metrics/score_order.hpp"
#include "metrics/statistics.hpp"
#include "monitor/layout.hpp"
#include "monitor/request.hpp"

namespace scoresweep::detail {

/// One model in one slice and period, at one rule. What is undefined is NaN.
struct PeriodResult {
  std::int64_t rows = 0;
  std::int64_t missing_scores = 0;
  double missing_share = NAN;
  double scored = 0;  ///< the weight of the rows with a score
  double flagged = 0;
  double flag_rate = NAN;
  double flag_rate_ratio = NAN;
  double psi = NAN;

  std::int64_t labelled = 0;
  double heaviest = 0;  ///< the greatest weight of a labelled row
  double tp = NAN;
  double fp = NAN;
  double fn = NAN;
  double recall = NAN;
  double precision = NAN;
  double fpr = NAN;
  double roc_auc = NAN;
  double average_precision = NAN;
};

struct MonitorResults {
  struct Estimate {
    double value = NAN;
    Interval interval{};
  };

  struct Model {
    std::string name;
    ScoreOrder order;
    std::vector<WideKey> thresholds{};    ///< by rule
    std::vector<PeriodResult> periods{};  ///< by slice, period and rule
    /// By pair of slice and period, and then by the metric's name, such as recall@threshold=0.5.
    std::map<std::pair<std::size_t, std::string>, Estimate> intervals{};
  };

  MonitorRequest request;
  TrafficLayout layout;
  bool has_labels = false;
  std::vector<std::string> rules = rule_names(request);
  std::vector<Model> models{};
  std::set<std::string, std::less<>> methods{};  ///< owns the names that the intervals refer to

  [[nodiscard]] const PeriodResult& at(const Model& model, std::size_t slice, std::size_t period,
                                       std::size_t rule = 0) const {
    return model.periods[layout.pair(slice, period) * rules.size() + rule];
  }
  [[nodiscard]] double reference_flag_rate(const Model& model, std::size_t slice, std::size_t rule) const;
};

/// A row of the table `changes`.
struct Change {
  std::string_view model;
  const Slice* slice;
  std::string_view metric;
  std::optional<std::string_view> rule;
  std::string_view period;
  std::optional<std::string_view> until;  ///< the last period that differs; none if the change lasts
  double before;
  double after;
  double evidence;
};

/// The strongest first.
std::vector<Change> find_changes(const MonitorResults& results);

/// `summary`, `points`, `periods` and `changes`, and `intervals` if they are asked for.
std::vector<Table> tables_of(const std::shared_ptr<const MonitorResults>& results, const std::vector<Change>& changes);

/// Checks the last period, and adds the table `gates` and its notes. Throws InputError for a gate on slices without
/// any.
void add_gates(Report& report, const std::shared_ptr<const MonitorResults>& results,
               const std::vector<Change>& changes);

}  // namespace scoresweep::detail
