// Spells slices as labels or as columns of their own.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <scoresweep/report.hpp>

namespace scoresweep::detail {

/// "country=KR, plan=free", and "" for the overall result.
std::string slice_label(const Slice& slice);

/// The same for people: "amount<20" and not "amount=<20", and "all rows" for the overall result.
std::string slice_name(const Slice& slice);

/// Spreads slices over the flat columns of a CSV or Parquet file.
class FlatSlices {
 public:
  /// A name that one of the file's `other_titles` has already is given the title `slice_NAME`.
  FlatSlices(std::vector<std::string> names, std::span<const std::string_view> other_titles);

  /// With every column that the slices of a table have.
  static FlatSlices of(const Table& table);

  [[nodiscard]] const std::vector<std::string>& titles() const { return titles_; }

  /// One for each title; none where the slice has no such column, or no value in it.
  [[nodiscard]] std::vector<std::optional<std::string_view>> cells(const Slice& slice) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::string> titles_;
};

/// Whether a slice is one of a series, as a day or a range of amounts is. Those are shown in the order of the tables.
bool is_in_series(const Slice& slice);

}  // namespace scoresweep::detail
