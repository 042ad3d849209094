#include "report/csv.hpp"

#include "report/flat_slices.hpp"
#include "report/unicode.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::string_view kSlice = "slice";

bool looks_like_formula(std::string_view field) {
  const std::size_t start = field.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && std::string_view("=+-@").find(field[start]) != std::string_view::npos &&
         !parse_number(field);
}

struct CellWriter {
  Text& text;
  const FlatSlices& flat_slices;

  void operator()(std::monostate) const {}
  void operator()(bool truth) const { append(text, truth ? "true" : "false"); }
  void operator()(std::int64_t number) const { append_number(text, number); }
  void operator()(double number) const { append_number(text, number); }
  void operator()(std::string_view field) const { append_csv_text(text, field); }
  void operator()(const Slice* slice) const {
    append_csv_text(text, slice_label(*slice));
    for (const auto& cell : flat_slices.cells(*slice)) {
      text.push_back(',');
      append_csv_text(text, cell.value_or(""));
    }
  }
};

}  // namespace

void append_csv_text(Text& text, std::string_view field) {
  // A spreadsheet may be set to split at semicolons or tabs as well.
  const bool quoted = field.find_first_of(",;\t\"\r\n") != std::string_view::npos;
  if (quoted) text.push_back('"');
  if (looks_like_formula(field)) text.push_back('\'');
  for (const char c : valid_utf8(field)) {
    if (c == '"') text.push_back('"');
    text.push_back(c);
  }
  if (quoted) text.push_back('"');
}

void write_csv(const Table& table, TextStream& stream) {
  const FlatSlices flat_slices = FlatSlices::of(table);
  Text header;
  for (const Table::Field& field : table.fields()) {
    append(header, field.name);
    header.push_back(',');
    if (field.name != kSlice) continue;
    for (const std::string& title : flat_slices.titles()) {
      append_csv_text(header, title);
      header.push_back(',');
    }
  }
  end_line(header);
  stream.write(fmt::to_string(header));
  stream.write_rows(table.size(), [&](Text& text, std::int64_t row) {
    for (const Table::Field& field : table.fields()) {
      std::visit(CellWriter{text, flat_slices}, field.cell(row));
      text.push_back(',');
    }
    end_line(text);
  });
}

}  // namespace scoresweep::detail
