#include "io/formats/csv_rows.hpp"

#include <arrow/csv/parser.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <concepts>
#include <limits>
#include <map>

#include "ingest/columns.hpp"
#include "ingest/numbers.hpp"
#include "io/formats/arrow_status.hpp"
#include "io/formats/byte_stream.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// A later file brings its byte-order mark or NumPy's # along, and after either a parser keeps the quotes.
constexpr std::string_view kFileStarts = "\xef\xbb\xbf#";

std::vector<std::string> as_names(std::span<const std::string> cells) {
  std::vector<std::string> names;
  for (std::string cell : cells) {
    if (names.empty()) cell.erase(0, cell.find_first_not_of(kFileStarts));
    std::erase(cell, '"');
    names.push_back(fold(cell));
  }
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

using arrow::csv::BlockParser;

constexpr std::size_t kNone = std::string_view::npos;

bool ends_cell(char c, char separator) { return c == separator || c == '\n' || c == '\r'; }

/// The next quote that no backslash escapes. Those that one does escape are rewritten as "" on the way.
std::size_t find_unescaped_quote(std::span<char> bytes, std::size_t from) {
  for (std::size_t at = from; at < bytes.size(); ++at) {
    if (bytes[at] == '"') return at;
    if (bytes[at] != '\\' || at + 1 == bytes.size()) continue;
    if (bytes[at + 1] == '"') bytes[at] = '"';
    if (bytes[at + 1] == bytes[at]) ++at;  // past the pair, which is "" or two backslashes
  }
  return kNone;
}

/// The quote that closes the one at `open`, if the text goes on far enough to tell.
std::size_t find_closing_quote(std::span<char> bytes, std::size_t open, CsvDialect dialect) {
  const std::string_view text(bytes.data(), bytes.size());
  const auto next = [&](std::size_t from) {
    return dialect.backslashes ? find_unescaped_quote(bytes, from) : text.find('"', from);
  };
  std::size_t at = next(open + 1);
  while (at != kNone && at + 1 < text.size() && text[at + 1] == '"') at = next(at + 2);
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

/// Calls `visit` with each trimmed cell, and with whether it was in quotes if it takes that too.
template <class Visit>
void visit_column(const BlockParser& run, int field, Visit visit) {
  std::ignore = run.VisitColumn(field, [&](const std::uint8_t* data, std::uint32_t size, bool quoted) {
    const std::string_view whole(reinterpret_cast<const char*>(data), size);
    const std::string_view cell = size > 0 && data[0] > ' ' && data[size - 1] > ' ' ? whole : trim(whole);
    if constexpr (std::invocable<Visit, std::string_view>) {
      visit(cell);
    } else {
      visit(cell, quoted);
    }
    return arrow::Status::OK();
  });
}

/// Whether some row may be blank, or may repeat the header. One pass over one column nearly always rules out both.
std::pair<bool, bool> look_at_first_column(const BlockParser& run, const HeaderMatcher& header) {
  bool any_empty = false;
  bool any_name = header.first_text_column() > 0;
  visit_column(run, 0, [&](std::string_view cell) {
    any_empty |= cell.empty();
    any_name |= header.may_be_name(cell);
  });
  return {any_empty, any_name};
}

/// For each row, its width less the empty cells at its end.
std::vector<int> filled_widths(const BlockParser& run) {
  std::vector<int> widths(run.num_rows());
  for (int field = 0; field < run.num_cols(); ++field) {
    int* width = widths.data();
    // DOS ends a file with Ctrl-Z.
    visit_column(run, field,
                 [&](std::string_view cell) { *width = cell.empty() || cell == "\x1a" ? *width : field + 1, ++width; });
  }
  return widths;
}

/// The rows that may repeat the header, each with its cells.
std::map<int, std::vector<std::string>> rows_like_header(const BlockParser& run, const HeaderMatcher& header) {
  const int first = header.first_text_column();
  if (first < 0 || first >= run.num_cols()) return {};
  std::vector<int> rows;
  visit_column(run, first, [&, row = 0](std::string_view cell) mutable {
    if (!cell.empty() && header.may_be_name(cell)) rows.push_back(row);
    ++row;
  });
  std::vector<std::string_view> column;
  const auto read = [&](int field) {
    column.clear();
    visit_column(run, field, [&](std::string_view cell) { column.push_back(cell); });
  };
  for (int field = run.num_cols() - 1; field >= 0 && !rows.empty(); --field) {
    read(field);
    std::erase_if(rows, [&](int row) { return !header.may_be_name(column[row]); });
  }
  std::map<int, std::vector<std::string>> found;
  for (int field = 0; field < run.num_cols() && !rows.empty(); ++field) {
    read(field);
    for (const int row : rows) found[row].emplace_back(column[row]);
  }
  return found;
}

BadRow wrong_width(int width, const CsvShape& shape) {
  return {fmt::format("it has {} {}, but the header has {}", width, width == 1 ? "field" : "fields", shape.width),
          width < shape.width ? "the row is cut off, or is not data: complete it or remove it"
                              : fmt::format("put quotes around a value that holds {:?}; if rows start with names, as "
                                            "R writes them, give that column a name too",
                                            shape.dialect.separator)};
}

}  // namespace

HeaderMatcher::HeaderMatcher(std::span<const std::string> names) : names_(as_names(names)) {
  for (int column = 0; column < std::ssize(names); ++column) {
    const std::string& name = names[column];
    if (name.empty()) continue;
    if (first_text_column_ < 0 && !number_in(name)) first_text_column_ = column;
    const auto first = static_cast<unsigned char>(name[0]);
    for (const int byte : {std::tolower(first), std::toupper(first)}) lengths_[byte] |= 1ULL << name.size() % 64;
  }
  for (const char byte : {kFileStarts.front(), kFileStarts.back()}) lengths_[static_cast<unsigned char>(byte)] = ~0ULL;
}

HeaderMatcher::Match HeaderMatcher::match(std::span<const std::string> cells) const {
  const std::vector<std::string> names = as_names(cells);
  if (names == names_) return Match::same_order;
  return std::ranges::is_permutation(names, names_) ? Match::other_order : Match::none;
}

std::size_t find_row_end(std::span<char> bytes, CsvDialect dialect, bool only_first) {
  const char separator = dialect.separator;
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

    const std::size_t close = find_closing_quote(bytes, quote, dialect);
    if (close == kNone) return end;
    // A stray quote would swallow the rows up to the next quote, which then seldom stands at the end of a cell.
    if (!ends_cell(text[text.find_first_not_of(' ', close + 1)], separator) &&
        after_last_line(text.substr(quote, close - quote)) > 0) {
      if (end > 0) return end;
      throw BadRow("a quote opens and is not closed at the end of its value", std::string(kOnQuotes));
    }
    std::swap(bytes[start], bytes[quote]);
    from = close + 1;
  }
}

std::pair<std::vector<std::string>, std::size_t> first_row(std::string_view text, CsvDialect dialect) {
  std::vector<std::string> cells;
  try {
    std::string copy;
    std::size_t end = 0;
    for (std::size_t size = 256; end == 0 && copy.size() <= text.size(); size *= 8) {
      copy = text.substr(0, size);
      if (size >= text.size()) copy += '\n';
      end = find_row_end(copy, dialect, true);
    }
    std::string_view row(copy.data(), end);
    if (row.size() > 1) {
      const auto run = parse_run(row, dialect.separator);
      for (int field = 0; field < run->num_cols(); ++field) {
        visit_column(*run, field, [&](std::string_view cell) { cells.emplace_back(cell); });
      }
    }
    return {std::move(cells), std::min(end, text.size())};
  } catch (const BadRow&) {
    return {};
  }
}

std::vector<bool> columns_that_quote_text(std::string_view rows, char separator, int width) {
  std::vector<bool> quote_text(width, true);
  while (rows.find_first_not_of("\r\n") != kNone) {
    const auto run = parse_run(rows, separator);
    for (int field = 0; field < std::min(width, run->num_cols()); ++field) {
      visit_column(*run, field, [&](std::string_view cell, bool quoted) {
        if (quote_text[field] && !quoted && !cell.empty() && cell != "NA" && !number_in(cell))
          quote_text[field] = false;
      });
    }
  }
  return quote_text;
}

CsvRows::CsvRows(std::string_view text, const CsvShape& shape, std::span<const int> fields) : columns(fields.size()) {
  while (!bad) {
    text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
    if (text.empty()) break;
    add_run(*runs_.emplace_back(parse_run(text, shape.dialect.separator)), shape, fields);
  }
}

/// Sets `filled` to 0 for each repeat of the header, and for all rows from the first repeat that is an error.
void CsvRows::leave_out_headers(const BlockParser& run, const CsvShape& shape, std::vector<int>& filled) {
  using enum HeaderMatcher::Match;
  for (const auto& [row, cells] : rows_like_header(run, shape.header)) {
    const HeaderMatcher::Match match = shape.header.match(cells);
    if (match == none) continue;
    filled.resize(run.num_rows(), shape.width);
    if (std::exchange(filled[row], 0) == 0 || (match == same_order && !shape.header_could_be_data)) continue;
    bad.emplace(
        match == same_order ? "it repeats the header" : "it repeats the header, with the columns in another order",
        "name the files themselves, without joining them first; if the row is data, rename a column");
    std::fill(filled.begin() + row, filled.end(), 0);
  }
}

std::string_view CsvRows::with_single_backslashes(std::string_view cell) {
  constexpr std::string_view kDoubled = R"(\\)";
  if (cell.find(kDoubled) == kNone) return cell;
  std::string& plain = unescaped_.emplace_back();
  for (; !cell.empty(); cell.remove_prefix(cell.starts_with(kDoubled) ? 2 : 1)) plain += cell.front();
  return plain;
}

void CsvRows::add_run(const BlockParser& run, const CsvShape& shape, std::span<const int> fields) {
  const int width = run.num_cols();
  const bool fits = (width >= shape.named_width && width <= shape.width) || width == shape.padded_width;
  const auto [may_have_blanks, may_have_header] = look_at_first_column(run, shape.header);
  std::vector<int> filled;  // stays empty if every row is kept
  if (may_have_blanks || width != shape.width) filled = filled_widths(run);
  const auto wrong = std::ranges::find_if(filled, [&](int used) { return used > (fits ? shape.width : 0); });
  if (wrong != filled.end()) bad = wrong_width(width, shape);
  std::fill(wrong, filled.end(), 0);
  if (may_have_header) leave_out_headers(run, shape, filled);

  const std::int64_t first = size;
  size += run.num_rows() - std::ranges::count(filled, 0);
  for (std::size_t slot = 0; slot < fields.size(); ++slot) {
    columns[slot].resize(size);
    if (fields[slot] < 0 || fields[slot] >= width) continue;
    std::string_view* out = columns[slot].data() + first;
    std::size_t row = 0;
    const auto keep = [&](std::string_view cell) {
      if (filled.empty() || filled[row++] > 0) *out++ = cell;
    };
    const bool bare_na_is_missing = !shape.bare_na_is_missing.empty() && shape.bare_na_is_missing[fields[slot]];
    if (!bare_na_is_missing && !shape.dialect.backslashes) {
      visit_column(run, fields[slot], keep);
      continue;
    }
    visit_column(run, fields[slot], [&](std::string_view cell, bool quoted) {
      if (quoted && shape.dialect.backslashes) cell = with_single_backslashes(cell);
      keep(!quoted && bare_na_is_missing && cell == "NA" ? "" : cell);
    });
  }
}

}  // namespace scoresweep::detail
