// A metric is named by its column, and then by an @ and what else tells its row from the others of a model and slice.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <array>
#include <scoresweep/report.hpp>
#include "metrics/registry.hpp"

namespace scoresweep::detail {

/// The rows of `averages`, in order.
constexpr auto kAverageNames = std::to_array<std::string_view>({"macro", "micro", "weighted", "samples"});

struct MetricName {
  std::string column;
  std::string where{};  ///< empty, or a rule, limit, class or average; or `all`, for a loss over all classes

  /// Spells a limit as `where_of` does.
  static MetricName parse(std::string_view typed);
  /// Of a cell in a row with this `where`. The plain names of the losses in `overall` are taken by `calibration`.
  static MetricName of_cell(std::string_view table, std::string_view column, std::string where);

  [[nodiscard]] std::string text() const { return where.empty() ? column : column + '@' + where; }
  /// The tables that have this column and rows of this kind. Empty if there is no such metric.
  [[nodiscard]] Tables tables() const;
  bool operator==(const MetricName&) const = default;
};

/// The `where` of a row, in a table whose cells have names.
std::string where_of(const Table& table, std::int64_t row);

/// Reports spell a rule as it was typed, so rules are matched by this: one spelling for FPR=0.10 and fpr=1e-1, or for
/// max_f1 and max-f1. Takes any `where`, and leaves a class's name as it is.
std::string meaning_of(std::string_view where);

}  // namespace scoresweep::detail
