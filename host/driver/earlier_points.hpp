#pragma once

#include <array>
#include <functional>
#include <map>

#include <scoresweep/report.hpp>
#include <scoresweep/request.hpp>

namespace scoresweep::detail {

/// Finds the overall thresholds in the rows of an earlier report, whatever holds them. Throws InputError.
class EarlierPoints {
 public:
  /// Gives a row's cell as JSON has it, if it has that field. For a slice, it gives the number of its columns.
  using Row = std::function<std::optional<Value>(const char* field)>;

  static constexpr std::array kTables{"summary", "points"};

  void add(std::string_view table, const Row& row);
  std::vector<ChosenThreshold> finish() &&;

 private:
  std::vector<ChosenThreshold> thresholds_;
  std::map<std::string, std::optional<bool>> is_lower_;
};

}  // namespace scoresweep::detail
