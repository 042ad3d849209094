#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/categories.hpp"
#include "ingest/columns.hpp"
#include "ingest/fault.hpp"
#include "ingest/numbers.hpp"

namespace scoresweep::detail {

/// One --where.
class Condition {
 public:
  /// Throws InputError.
  Condition(std::string_view typed, Columns& columns);

  /// Removes the rows that fail. `categories` and `numbers` are working memory.
  void narrow(const CellBatch& batch, Rows& rows, Categories& categories, Numbers& numbers, FirstFault& faults) const;

 private:
  [[nodiscard]] bool is_listed(std::string_view text, const Cells& cells) const;
  [[nodiscard]] bool accepts(std::partial_ordering order) const;
  void refuse(const CellBatch& batch, std::int32_t row, FirstFault& faults, std::string_view cell_is,
              std::string_view value_is) const;
  void narrow_by_number(const CellBatch& batch, Rows& rows, Numbers& numbers, FirstFault& faults, double bound) const;

  Named column_;
  std::string typed_;
  bool below_ = false;  // which outcomes pass; = and != treat "not listed" as both below and above
  bool equal_ = false;
  bool above_ = false;
  std::string value_;
  std::vector<std::string> listed_;  // sorted
  std::vector<double> listed_numbers_;
};

}  // namespace scoresweep::detail
