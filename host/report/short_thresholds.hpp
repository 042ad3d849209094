// Gives thresholds the fewest digits that flag the same rows. Any number between a threshold and the next less positive
// score does that, and only a pass over the rows finds that score.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include <scoresweep/report.hpp>
#include <scoresweep/request.hpp>

#include "metrics/score_order.hpp"
#include "rows/row_set.hpp"

namespace scoresweep::detail {

class ShortThresholds {
 public:
  ShortThresholds() = default;
  /// `rows` are those of the report, in host memory or on disk: one entry with all models, or one for each.
  /// Thresholds that are `carried` from an earlier report keep their digits, since other rows chose them.
  ShortThresholds(const Report& report, std::span<const RowSet> rows, std::span<const ChosenThreshold> carried,
                  Workers& workers);

  /// The report as people are to read it. It refers to this object.
  [[nodiscard]] Report applied_to(Report report) const;

 private:
  struct Threshold {
    std::string model;
    std::string class_name;
    double exact;
    std::optional<double> typed{};  ///< as the rule `threshold=` has it, or as it was carried

    auto operator<=>(const Threshold&) const = default;
  };

  [[nodiscard]] Threshold threshold_in(const Table& table, std::int64_t row, double exact) const;
  void shorten(std::span<const Extents> runs, std::size_t column, ScoreOrder order, std::string_view model,
               std::string_view class_name, Workers& workers);
  [[nodiscard]] double shown(const Threshold& threshold) const;

  std::set<std::string> carried_rules_;  // by meaning; empty text for the thresholds of labels
  std::map<Threshold, double> shown_;
};

}  // namespace scoresweep::detail
