// Applies --where and --drop-missing, and checks the cells of the rows that remain.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ingest/condition.hpp"

namespace scoresweep::detail {

/// Decides which rows of a batch are evaluated, and reports the first bad cell of each column. Each thread has one.
class RowFilter {
 public:
  RowFilter(FirstRowError& row_errors, bool drop_missing) : row_errors_(&row_errors), drop_missing_(drop_missing) {}

  /// Begins with the rows that meet the conditions. The batch and the columns have to outlive the calls that follow.
  void start(const CellBatch& batch, const Columns& columns, std::span<const Condition> conditions);

  /// A value for every row of the batch; NaN is missing or an error. An integer that would be rounded is an error too.
  Column scores(const Named& column, Numbers& reader) { return read_numbers(column, reader, true); }

  /// As `scores`, but for weights or counts: those may be rounded, and may not be negative or infinite.
  void amounts(const Named& column, std::vector<double>& amounts);

  /// Drops or reports the rows whose category is marked as missing.
  void missing(const Named& column, const BatchDictionary& categories, std::span<const std::uint8_t> is_missing);

  /// Drops or reports the rows that have no value.
  void required(const Named& column);
  /// The same, and reads the distinct values.
  void required(const Named& column, BatchDictionary& categories);

  /// For a missing value. Returns whether the rows after this one still matter.
  bool drop_or_report(const Named& column, std::int32_t row);

  void row_error(const Named& column, std::int32_t row, const std::string& what, std::string advice = {});

  /// Leaves rows out without counting them as dropped.
  template <class IsAbsent>
  void skip(IsAbsent is_absent) {
    std::erase_if(rows_, is_absent);
  }

  /// Takes these rows, which are in order, out of `rows()` until `take_back` is called. No check sees them meanwhile.
  void set_aside(const Rows& some);
  void take_back();

  /// From here to the end of the batch, a missing value is neither an error nor a reason to drop its row.
  void allow_missing() { allows_missing_ = true; }

  /// Takes the rows with a missing value out of `rows()`, and returns them.
  const Rows& drop();

  [[nodiscard]] const Rows& rows() const { return rows_; }
  /// Over all batches so far.
  [[nodiscard]] const WhereMatches& matches() const { return matches_; }
  [[nodiscard]] const CellBatch& batch() const { return *batch_; }
  [[nodiscard]] bool failed() const { return row_errors_->is_before(batch_->at(batch_->size)); }

 private:
  Column read_numbers(const Named& column, Numbers& reader, bool must_be_exact);

  FirstRowError* row_errors_;
  bool drop_missing_;
  const CellBatch* batch_ = nullptr;
  const Columns* columns_ = nullptr;
  Rows rows_;
  Rows dropped_;
  Rows with_those_aside_;
  bool allows_missing_ = false;
  WhereMatches matches_;
  std::vector<std::uint8_t> is_missing_;  // by row, or empty
  BatchDictionary categories_;
  Numbers numbers_;
};

}  // namespace scoresweep::detail
