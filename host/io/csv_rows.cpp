#include "io/csv_rows.hpp"

#include <arrow/csv/parser.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "io/arrow_status.hpp"
#include "io/text_blocks.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

using arrow::csv::BlockParser;

constexpr std::size_t kNone = std::string_view::npos;

bool ends_cell(char c, char separator) { return c == separator || c == '\n' || c == '\r'; }

/// The quote that closes the one at `open`, if the text goes on far enough to tell.
std::size_t find_closing_quote(std::string_view text, std::size_t open) {
  std::size_t at = text.find('"', open + 1);
  while (at != kNone && at + 1 < text.size() && text[at + 1] == '"') at = text.find('"', at + 2);
  return at != kNone && text.find_first_not_of(' ', at + 1) != kNone ? at : kNone;
}

/// Parses rows for as long as they have the first one's width, and takes them off `text`.
std::shared_ptr<BlockParser> parse_run(std::string_view& text, char separator) {
  std::string_view run = text;
  auto options = arrow::csv::ParseOptions::Defaults();
  options.delimiter = separator;
  options.invalid_row_handler = [&run](const arrow::csv::InvalidRow& row) {
    run = run.substr(0, row.text.data() - run.data());
    return arrow::csv::InvalidRowResult::Error;
  };
  for (;;) {
    const std::size_t tried = run.size();
    auto parser = std::make_shared<BlockParser>(options, -1, -1, std::numeric_limits<std::int32_t>::max());
    std::uint32_t parsed = 0;
    const arrow::Status status = parser->ParseFinal(run, &parsed);
    if (run.size() < tried) continue;
    if (status.IsOutOfMemory()) throw std::bad_alloc();
    if (!status.ok()) throw BadRow(status.message(), "");
    text.remove_prefix(parsed);
    return parser;
  }
}

template <class Visit>
void visit_column(const BlockParser& run, int field, Visit visit) {
  std::ignore = run.VisitColumn(field, [&](const std::uint8_t* data, std::uint32_t size, bool) {
    const std::string_view cell(reinterpret_cast<const char*>(data), size);
    visit(size > 0 && data[0] > ' ' && data[size - 1] > ' ' ? cell : trim(cell));
    return arrow::Status::OK();
  });
}

/// For each row, its width less the empty cells at its end. Empty if no row can be blank or too wide.
std::vector<int> filled_widths(const BlockParser& run, const CsvShape& shape) {
  bool regular = run.num_cols() == shape.width;
  visit_column(run, 0, [&](std::string_view cell) { regular = regular && !cell.empty(); });
  std::vector<int> widths(regular ? 0 : run.num_rows());
  for (int field = 0; !regular && field < run.num_cols(); ++field) {
    int* width = widths.data();
    // DOS ends a file with Ctrl-Z.
    visit_column(run, field,
                 [&](std::string_view cell) { *width = cell.empty() || cell == "\x1a" ? *width : field + 1, ++width; });
  }
  return widths;
}

BadRow wrong_width(int width, const CsvShape& shape) {
  return {fmt::format("it has {} {}, but the header has {}", width, width == 1 ? "field" : "fields", shape.width),
          width < shape.width ? "the row is cut off, or is not data: complete it or remove it"
                              : fmt::format("put quotes around a value that holds {:?}", shape.separator)};
}

}  // namespace

std::size_t find_row_end(std::span<char> bytes, char separator, bool only_first) {
  const std::string_view text(bytes.data(), bytes.size());
  std::size_t end = 0;
  for (std::size_t from = 0;;) {
    const std::size_t quote = text.find('"', from);
    const std::string_view unquoted = text.substr(from, quote - from);
    if (const std::size_t after = only_first ? unquoted.find_first_of("\r\n") + 1 : after_last_line(unquoted)) {
      end = from + after;
    }
    if (quote == kNone || (only_first && end > 0)) return end;
    from = quote + 1;
    std::size_t start = quote;
    while (start > 0 && text[start - 1] == ' ') --start;
    if (start > 0 && !ends_cell(text[start - 1], separator)) continue;  // such as 5" in the middle of a cell

    const std::size_t close = find_closing_quote(text, quote);
    if (close == kNone) return end;
    // A stray quote would swallow the rows up to the next quote, which then seldom stands at the end of a cell.
    if (!ends_cell(text[text.find_first_not_of(' ', close + 1)], separator) &&
        after_last_line(text.substr(quote, close - quote)) > 0) {
      if (end > 0) return end;
      throw BadRow("a quote opens and is not closed at the end of its value",
                   R"(write a quote within a value as "", and put quotes around the value)");
    }
    std::swap(bytes[start], bytes[quote]);
    from = close + 1;
  }
}

std::pair<std::vector<std::string>, std::size_t> first_row(std::string_view text, char separator) {
  std::vector<std::string> cells;
  try {
    std::string copy;
    std::size_t end = 0;
    for (std::size_t size = 256; end == 0 && copy.size() <= text.size(); size *= 8) {
      copy = text.substr(0, size);
      if (size >= text.size()) copy += '\n';
      end = find_row_end(copy, separator, true);
    }
    std::string_view row(copy.data(), end);
    if (row.size() > 1) {
      const auto run = parse_run(row, separator);
      for (int field = 0; field < run->num_cols(); ++field) {
        visit_column(*run, field, [&](std::string_view cell) { cells.emplace_back(cell); });
      }
    }
    return {std::move(cells), std::min(end, text.size())};
  } catch (const BadRow&) {
    return {};
  }
}

CsvRows::CsvRows(std::string_view text, const CsvShape& shape, std::span<const int> fields) : columns(fields.size()) {
  while (!bad) {
    text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
    if (text.empty()) break;
    add_run(*runs_.emplace_back(parse_run(text, shape.separator)), shape, fields);
  }
}

void CsvRows::add_run(const BlockParser& run, const CsvShape& shape, std::span<const int> fields) {
  const int width = run.num_cols();
  const bool fits = (width >= shape.named_width && width <= shape.width) || width == shape.padded_width;
  std::vector<int> filled = filled_widths(run, shape);
  const auto wrong = std::ranges::find_if(filled, [&](int used) { return used > (fits ? shape.width : 0); });
  if (wrong != filled.end()) bad = wrong_width(width, shape);
  std::fill(wrong, filled.end(), 0);

  const std::int64_t first = size;
  size += run.num_rows() - std::ranges::count(filled, 0);
  for (std::size_t slot = 0; slot < fields.size(); ++slot) {
    columns[slot].resize(size);
    if (fields[slot] < 0 || fields[slot] >= width) continue;
    std::string_view* out = columns[slot].data() + first;
    std::size_t row = 0;
    visit_column(run, fields[slot], [&](std::string_view cell) {
      if (filled.empty() || filled[row++] > 0) *out++ = cell;
    });
  }
}

}  // namespace scoresweep::detail
