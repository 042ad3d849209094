// Delimited text as rows of cells.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/reader.hpp"

namespace arrow::csv {
class BlockParser;
}

namespace scoresweep::detail {

/// Where the last whole row ends; with `only_first`, the first one. 0 if there is none. A quote that spaces come
/// before is moved in front of them, where a parser looks for it. Throws BadRow if the first row has a stray quote.
std::size_t find_row_end(std::span<char> text, char separator, bool only_first = false);

/// The trimmed cells of the first row of `text`, and its length. No cells if it does not end.
std::pair<std::vector<std::string>, std::size_t> first_row(std::string_view text, char separator);

struct CsvShape {
  char separator = ',';
  int width = 0;         ///< of the header
  int named_width = 0;   ///< of the header, less the unnamed columns at its end
  int padded_width = 0;  ///< of the first row, where it has empty cells beyond the header's
};

/// Some columns of a block, up to its first bad row. Cells are trimmed, and rows of only empty cells are left out.
class CsvRows {
 public:
  /// `text` is whole rows, and has to outlive this. A negative entry of `fields` gives an empty column.
  CsvRows(std::string_view text, const CsvShape& shape, std::span<const int> fields);

  std::int64_t size = 0;
  std::vector<std::vector<std::string_view>> columns;
  std::optional<BadRow> bad;

 private:
  void add_run(const arrow::csv::BlockParser& run, const CsvShape& shape, std::span<const int> fields);

  std::vector<std::shared_ptr<arrow::csv::BlockParser>> runs_;  // they own the text of the cells
};

}  // namespace scoresweep::detail
