// Delimited text as rows of cells.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/reader.hpp"

namespace arrow::csv {
class BlockParser;
}

namespace scoresweep::detail {

/// Knows a CSV file's header when it comes again among the rows, as it does where files were joined with cat.
class HeaderMatcher {
 public:
  enum class Match : std::uint8_t { none, same_order, other_order };

  HeaderMatcher() = default;
  explicit HeaderMatcher(std::span<const std::string> names);

  /// The first column whose name is text, which is the best to look at. Negative if every name could be a value.
  [[nodiscard]] int first_text_column() const { return first_text_column_; }

  /// A test by first byte and length, which is quick enough for every row. It never misses a name.
  [[nodiscard]] bool may_be_name(std::string_view cell) const {
    return cell.empty() || (lengths_[static_cast<unsigned char>(cell[0])] >> cell.size() % 64 & 1) != 0;
  }

  [[nodiscard]] Match match(std::span<const std::string> cells) const;

 private:
  std::vector<std::string> names_;
  std::array<std::uint64_t, 256> lengths_{};  // by first byte, a bit for each length
  int first_text_column_ = -1;
};

struct CsvDialect {
  char separator = ',';
  bool backslashes = false;  ///< a quoted value may have \" for a quote and \\ for a backslash, as in Spark
};

/// Where the last whole row ends; with `only_first`, the first one. 0 if there is none. Rewrites the text for a parser:
/// \" becomes "", and a quote moves in front of the spaces before it. Throws BadRow if the first row has a stray quote.
std::size_t find_row_end(std::span<char> text, CsvDialect dialect, bool only_first = false);

/// The trimmed cells of the first row of `text`, and its length. No cells if it does not end.
std::pair<std::vector<std::string>, std::size_t> first_row(std::string_view text, CsvDialect dialect);

/// For each of `width` columns, whether these whole rows have all its text in quotes, but for a bare NA. That is how R
/// tells a missing value from the text "NA".
std::vector<bool> columns_that_quote_text(std::string_view rows, char separator, int width);

struct CsvShape {
  CsvDialect dialect{};
  int width = 0;                           ///< of the header
  int named_width = 0;                     ///< of the header, less the unnamed columns at its end
  int padded_width = 0;                    ///< of the first row, where it has empty cells beyond the header's
  std::vector<bool> bare_na_is_missing{};  ///< by field; may be empty
  HeaderMatcher header{};
  bool header_could_be_data = false;  ///< so a row that repeats it is an error, and is not left out
};

/// Some columns of a block, up to its first bad row. Cells are trimmed. Rows of only empty cells are left out, and so
/// are repeats of the header.
class CsvRows {
 public:
  /// `text` is whole rows, and has to outlive this. A negative entry of `fields` gives an empty column.
  CsvRows(std::string_view text, const CsvShape& shape, std::span<const int> fields);

  std::int64_t size = 0;
  std::vector<std::vector<std::string_view>> columns;
  std::optional<BadRow> bad;

 private:
  void leave_out_headers(const arrow::csv::BlockParser& run, const CsvShape& shape, std::vector<int>& filled);
  std::string_view with_single_backslashes(std::string_view cell);
  void add_run(const arrow::csv::BlockParser& run, const CsvShape& shape, std::span<const int> fields);

  std::vector<std::shared_ptr<arrow::csv::BlockParser>> runs_;  // they own the text of the cells
  std::deque<std::string> unescaped_;
};

}  // namespace scoresweep::detail
