// Reads cells that are lists, whole or one item of each: Arrow's lists, or text such as [0.1, 0.9].
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "ingest/cells.hpp"
#include "ingest/columns.hpp"
#include "ingest/row_filter.hpp"

namespace scoresweep::detail {

/// Appends the items of a list that is written as text. False if the text is no list.
bool append_items(std::string_view list, std::vector<std::string_view>& items);

/// In each slot that wants one item, puts that item in place of the lists. It is missing where a row has no such item.
void take_items(std::span<const Wanted> wanted, CellBatch& batch);

/// Reads a column whose cells are lists of scores, all of one length: Arrow's lists, or text such as [0.1, 0.9].
class ScoreLists {
 public:
  /// A thread's working memory.
  struct Scratch {
    Numbers numbers;
    std::vector<std::string_view> texts;
    std::vector<Cells::Span> spans;  ///< by row
    std::vector<char> matrix;
  };

  explicit ScoreLists(FirstRowError& row_errors) : row_errors_(row_errors) {}

  /// A column for each position, with a value for every row of the batch; none if no row has a list, or on an error.
  /// Several threads may call at once.
  std::vector<Column> read(const Named& column, RowFilter& filter, Scratch& scratch);

  /// The length of the lists, once some have been read.
  [[nodiscard]] std::int64_t width() const { return width_; }

 private:
  struct FirstSeen {
    Position at;
    std::int64_t length;
  };

  bool accept(const Named& column, FirstSeen first_seen);

  FirstRowError& row_errors_;
  std::mutex mutex_;
  std::int64_t width_ = 0;
  std::vector<FirstSeen> first_seen_;  // the first of each of the two earliest lengths
};

}  // namespace scoresweep::detail
