// Parses and applies a row filter.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <scoresweep/report.hpp>

#include "ingest/batch_dictionary.hpp"
#include "ingest/columns.hpp"
#include "ingest/numbers.hpp"
#include "ingest/row_error.hpp"
#include "support/times.hpp"

namespace scoresweep::detail {

/// One --where. A cell and a typed value are compared as numbers if both read as numbers, as times if both read as
/// times, and else as text. They are read from their text, so the format of a file and a join make no difference.
class Condition {
 public:
  /// For each listed value, whether some row has it.
  using Matches = std::vector<std::uint8_t>;

  /// Throws InputError.
  Condition(std::string_view typed, Columns& columns);

  /// Removes the rows that fail, and marks the listed values that some row has. `categories` and `numbers` are working
  /// memory.
  void narrow(const CellBatch& batch, Rows& rows, Matches& matches, BatchDictionary& categories, Numbers& numbers,
              FirstRowError& row_errors) const;

  /// The listed values that no row had.
  [[nodiscard]] std::vector<std::string_view> unmatched(const Matches& matches) const;
  [[nodiscard]] const std::string& typed() const { return typed_; }

 private:
  void read_bound();
  void read_list();
  [[nodiscard]] bool is_ordered() const { return below_ != above_; }
  [[nodiscard]] bool accepts(std::partial_ordering order) const;
  /// These two throw Mismatch.
  [[nodiscard]] bool is_listed(std::string_view text, const Cells& cells, Matches& matches) const;
  [[nodiscard]] bool is_within_bound(std::string_view text, const Cells& cells) const;
  void refuse(const CellBatch& batch, std::int32_t row, FirstRowError& row_errors, std::string_view cell_is,
              std::string_view value_is) const;
  void narrow_by_number(const CellBatch& batch, Rows& rows, Numbers& numbers, FirstRowError& row_errors) const;

  Named column_;
  std::string typed_;
  bool below_ = false;  // which outcomes pass; = and != treat "not listed" as both below and above
  bool equal_ = false;
  bool above_ = false;
  std::string value_;
  std::vector<std::string> listed_;
  // What the bound, or each listed value, reads as, with its position in the list. All are sorted.
  std::vector<std::pair<std::string, std::size_t>> texts_;
  std::vector<std::pair<double, std::size_t>> numbers_;
  std::vector<std::pair<Instant, std::size_t>> instants_;
  bool may_be_fraction_ = false;  // a comma of the list stands between digits
};

/// By condition.
using WhereMatches = std::vector<Condition::Matches>;

void add_matches(WhereMatches& all, const WhereMatches& more);

/// A value that no row has is often mistyped.
std::vector<Note> notes_on_matches(std::span<const Condition> conditions, WhereMatches matches);

}  // namespace scoresweep::detail
