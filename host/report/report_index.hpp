// Finds the rows of a report's tables by model, slice and scenario.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <scoresweep/report.hpp>

#include "report/figures.hpp"

namespace scoresweep::detail {

/// A row of any table, by position. Slice 0 is overall, and scenario 0 is as observed.
struct RowKey {
  std::int64_t model = 0;
  std::int64_t slice = 0;
  std::int64_t scenario = 0;
  std::int64_t key = 0;  ///< the table's further key, such as the rule
};

/// Finds rows by arithmetic, since most tables have every combination of their keys in order. A report with millions of
/// rows then costs only what is shown. Where each model and slice has its own classes, the table is first read through.
class TableIndex {
 public:
  TableIndex(const Report& report, std::string_view name);

  /// False if the table was not asked for, or is empty.
  explicit operator bool() const { return table_ != nullptr && table_->size() > 0; }

  [[nodiscard]] std::int64_t models() const { return models_; }
  [[nodiscard]] std::int64_t slices() const { return slices_; }        ///< overall included
  [[nodiscard]] std::int64_t scenarios() const { return scenarios_; }  ///< as observed included
  [[nodiscard]] std::int64_t keys() const { return keys_; }
  /// Of one model and slice, where that varies.
  [[nodiscard]] std::int64_t keys(RowKey at) const { return row({at.model, at.slice + 1}) - row({at.model, at.slice}); }

  [[nodiscard]] std::int64_t row(RowKey at) const {
    if (!starts_.empty()) return starts_[at.model * slices_ + at.slice] + at.key;
    return ((at.model * slices_ + at.slice) * scenarios_ + at.scenario) * keys_ + at.key;
  }

  [[nodiscard]] bool has(std::string_view field) const { return table_->has(field); }
  [[nodiscard]] Value cell(RowKey at, std::string_view field) const { return table_->cell(row(at), field); }
  [[nodiscard]] Figure number(RowKey at, std::string_view field) const { return table_->number(row(at), field); }
  [[nodiscard]] std::optional<Range> range(RowKey at, std::string_view field) const {
    return table_->range(row(at), field);
  }
  /// As people read it. An unresolved figure reads as its range.
  [[nodiscard]] std::string shown(RowKey at, std::string_view field, Formatter format) const {
    const std::optional<Range> unresolved = range(at, field);
    return unresolved ? between(unresolved->low, unresolved->high, format) : format(number(at, field));
  }
  [[nodiscard]] std::string text(RowKey at, std::string_view field) const {
    return std::string(table_->text(row(at), field));
  }
  [[nodiscard]] const Slice& slice(RowKey at) const { return table_->slice(row(at)); }

 private:
  void find_starts(const Table& subjects);

  const Table* table_;
  std::int64_t models_ = 0;
  std::int64_t slices_ = 1;
  std::int64_t scenarios_ = 1;
  std::int64_t keys_ = 0;
  std::vector<std::int64_t> starts_;  // by model and slice, or empty
};

/// `slices` count from 0 after the overall one. Moves those of a series to the end, in the order of the table, and says
/// whether there were any.
bool put_series_in_order(std::vector<std::int64_t>& slices, const TableIndex& table);

}  // namespace scoresweep::detail
