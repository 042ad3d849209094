// Reads CSV and TSV files. Finding the header also tells how the file is written.
#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <scoresweep/error.hpp>

#include "ingest/numbers.hpp"
#include "ingest/row_error.hpp"
#include "io/formats/byte_stream.hpp"
#include "io/formats/csv_rows.hpp"
#include "io/formats/reader.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::string_view kSaveAsUtf8 = "save the file with the encoding UTF-8 (in a spreadsheet: CSV UTF-8)";

bool is_utf8(std::string_view text) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(text);
}

struct CsvHeader {
  std::vector<std::string> names{};
  CsvDialect dialect{};
  std::size_t end = 0;     ///< of its line
  bool is_quoted = false;  ///< its line starts with a quote
  int first_width = 0;     ///< of the first row that is not empty

  [[nodiscard]] Header fields() const {
    Header header;
    for (const std::string& name : names) header.fields.push_back({name});
    return header;
  }
};

struct Candidate : CsvHeader {
  double share_named = -1;
};

Candidate split_line(std::string_view text, char separator, const ReadOptions& options) {
  auto [names, end] = first_row(text, {separator});
  if (std::ranges::all_of(names, &std::string::empty)) return {};
  const auto scored = [&](std::vector<std::string> cells) {
    Candidate line{{std::move(cells), {separator}, end, text.starts_with('"')}};
    line.share_named = options.share_named(Columns(line.fields(), ""));
    return line;
  };
  Candidate line = scored(names);
  if (!names.front().starts_with('#')) return line;
  // numpy.savetxt writes its header as a comment.
  names.front() = trim(names.front().substr(1));
  Candidate uncommented = scored(std::move(names));
  return uncommented.share_named > line.share_named ? uncommented : line;
}

/// The first line of `text` as a header, under the separator that suits it best.
Candidate try_line(std::string_view text, const ReadOptions& options) {
  // A glob matches a whole line that is not split, so only a split line is ranked by its names.
  const auto rank = [](const Candidate& of) {
    return std::tuple(of.names.size() > 1, of.share_named, of.names.size());
  };
  Candidate best;
  for (const char separator : {',', '\t', ';', '|'}) {
    if (Candidate line = split_line(text, separator, options); rank(line) > rank(best)) best = std::move(line);
  }
  return best;
}

/// The first line that has the columns the user named. Failing that the nearest to it, for the error to list.
Candidate best_line(std::string_view head, const ReadOptions& options) {
  constexpr int kMostLinesAbove = 500;
  Candidate best;
  std::size_t start = 0;
  for (int lines = 0; lines <= kMostLinesAbove && start < head.size(); ++lines) {
    Candidate line = try_line(head.substr(start), options);
    line.end += start;
    const auto rank = [](const Candidate& of) { return std::pair(of.share_named, of.names.size() > 1); };
    if (!head.substr(start).starts_with("sep=") && rank(line) > rank(best)) best = std::move(line);
    if (rank(best) == std::pair(1.0, true)) break;
    start = head.find_first_not_of("\r\n", head.find_first_of("\r\n", start));
  }
  return best;
}

/// For a line that has none of the columns that the user named.
void refuse_if_no_header(const Candidate& line, const std::string& name, const ReadOptions& options) {
  const std::vector<std::string_view> cells(line.names.begin(), line.names.end());
  if (cells.size() == 1 && split_line(cells.front(), ' ', options).share_named > 0) {
    throw InputError(fmt::format("{} has only spaces between its columns", name), "save it with commas or tabs");
  }
  const auto is_value = [&](std::string_view cell) {
    return !cell.empty() && (number_in(cell) || std::ranges::count(cells, cell) > 1);
  };
  if (std::ranges::any_of(cells.begin(), cells.begin() + std::min<std::size_t>(cells.size(), 100), is_value)) {
    throw InputError(fmt::format("{} has no header with the columns that you name: it starts with {}", name,
                                 list_in_quotes(cells, 8)),
                     "if that is a row of data, put a line of column names above it");
  }
}

/// Whether some \" is in the middle of a cell. With quotes doubled, it could only be at the end of one.
bool escapes_with_backslashes(std::string_view rows, char separator) {
  const std::array<char, 5> after_a_quote{'"', ' ', '\r', '\n', separator};
  for (std::size_t at = rows.find('\\'); at < rows.size() && at + 2 < rows.size(); at = rows.find('\\', at + 1)) {
    if (rows[at + 1] == '"' && std::ranges::count(after_a_quote, rows[at + 2]) == 0) return true;
  }
  return false;
}

void look_at_first_row(CsvHeader& header, std::string_view rows) {
  for (;;) {
    const auto [cells, end] = first_row(rows, header.dialect);
    header.first_width = static_cast<int>(cells.size());
    // R starts each row with its name, in quotes, and leaves that column out of the header.
    if (cells.size() == header.names.size() + 1 && header.is_quoted && rows.starts_with('"') && !cells.back().empty()) {
      header.names.emplace(header.names.begin());
    }
    if (end == 0 || !std::ranges::all_of(cells, &std::string::empty)) return;
    rows.remove_prefix(end);
  }
}

/// `head` is the start of the file, and `name` is for messages. Throws InputError.
CsvHeader find_header(std::string_view head, const std::string& name, const ReadOptions& options) {
  Candidate line = best_line(head, options);
  if (line.names.empty() || line.end >= kHeadBytes) {
    throw InputError(fmt::format("{} has no header within its first MiB", name),
                     "start it with a line of column names");
  }
  if (line.share_named < 1 && !is_utf8(head.substr(0, line.end))) {
    throw InputError(fmt::format("{}: the header is not UTF-8", name), std::string(kSaveAsUtf8));
  }
  if (line.share_named == 0) refuse_if_no_header(line, name, options);
  line.dialect.backslashes = escapes_with_backslashes(head.substr(line.end), line.dialect.separator);
  look_at_first_row(line, head.substr(line.end));
  return line;
}

constexpr std::size_t kSampleBytes = 32 << 10;

class CsvReader final : public Reader {
 public:
  CsvReader(std::unique_ptr<ByteStream> stream, const std::string& name, const ReadOptions& options)
      : stream_(std::move(stream)), blocks_(*stream_, options.block_bytes) {
    const CsvHeader found = find_header(stream_->peek(kHeadBytes), name, options);
    stream_->skip(found.end);
    header_ = found.fields();
    header_is_quoted_ = found.is_quoted;
    const auto width = static_cast<int>(found.names.size());
    shape_ = {found.dialect, width, width, std::max(width, found.first_width), {}, HeaderMatcher(found.names)};
    while (found.names[shape_.named_width - 1].empty()) --shape_.named_width;
  }

  [[nodiscard]] Header header() const override { return header_; }
  [[nodiscard]] std::int64_t part_bytes() const override { return blocks_.part_bytes(); }
  [[nodiscard]] std::int64_t position() const override { return stream_->position(); }

  void select(const Columns& columns) override {
    blocks_.widen(columns.wanted().size());
    for (const Wanted& wanted : columns.wanted()) {
      const Field& field = columns.header().fields[wanted.field];
      const bool is_own = field.origin == Field::Origin::top;
      if (is_own && !is_utf8(field.name)) {
        throw InputError(fmt::format("{}: the name {} is not UTF-8", columns.input(), in_quotes(field.name)),
                         std::string(kSaveAsUtf8));
      }
      if (is_own && !wanted.item) (wanted.repeats ? text_slots_ : number_slots_).push_back(fields_.size());
      fields_.push_back(is_own ? wanted.field : -1);
    }
    shape_.header_could_be_data = std::ssize(text_slots_) >= shape_.named_width;
    if (header_is_quoted_) {
      shape_.bare_na_is_missing =
          columns_that_quote_text(first_rows(kSampleBytes), shape_.dialect.separator, shape_.width);
    }
    decimal_mark_ = find_decimal_mark();
  }

  Part next() override {
    TextBlock block = blocks_.next([this](std::span<char> text) { return find_row_end(text, shape_.dialect); });
    if (block.text.empty()) return {};
    return [this, block = std::move(block)](const Emit& emit) {
      // Arrow's parser can overlook a separator or a line end that follows a NUL closely.
      if (block.text.find('\0') != std::string_view::npos)
        std::replace(&block.bytes[0], &block.bytes[block.text.size()], '\0', '\x1a');
      decode(block.text, emit);
    };
  }

 private:
  /// The whole rows among the first bytes after the header, ready for a parser.
  [[nodiscard]] std::string first_rows(std::size_t bytes) const {
    std::string rows(stream_->peek(bytes));
    if (rows.size() < bytes) rows += '\n';
    std::ranges::replace(rows, '\0', '\x1a');
    try {
      rows.resize(find_row_end(rows, shape_.dialect));
    } catch (const BadRow&) {
      rows.clear();  // the first part reports it
    }
    return rows;
  }

  /// Which mark makes fractions, by the numbers in the first rows. It matters only for the likes of 1,234 and 1.234.
  /// Semicolons are usual where a point sets off thousands, so beside them no mark is taken for granted.
  [[nodiscard]] DecimalMark find_decimal_mark(std::size_t bytes = kSampleBytes) const {
    const std::string sample = first_rows(bytes);
    const CsvRows rows(sample, shape_, fields_);
    const auto shows = [&](char mark, bool beyond_doubt) {
      return std::ranges::any_of(number_slots_, [&](std::size_t slot) {
        return std::ranges::any_of(rows.columns[slot], [&](std::string_view cell) {
          return cell.find(mark) != std::string_view::npos && !(beyond_doubt && could_be_thousands(cell, mark));
        });
      });
    };
    if (shows(',', true)) return DecimalMark::comma;
    if (shape_.dialect.separator != ';' || shows('.', true)) return DecimalMark::point;
    const bool look_further = bytes < kHeadBytes && (rows.size == 0 || shows(',', false) || shows('.', false));
    return look_further ? find_decimal_mark(kHeadBytes) : DecimalMark::unknown;
  }

  /// Text that is not UTF-8 does no harm in a column that is not used.
  void stop_at_other_encoding(CsvRows& rows) const {
    for (const std::size_t slot : text_slots_) {
      const auto cells = std::span(rows.columns[slot]).first(rows.size);
      const auto cell = std::ranges::find_if_not(cells, is_utf8);
      if (cell == cells.end()) continue;
      rows.size = cell - cells.begin();
      rows.bad.emplace(fmt::format("column {} has {}, which is not UTF-8",
                                   in_quotes(header_.fields[fields_[slot]].name), in_quotes(*cell)),
                       std::string(kSaveAsUtf8));
    }
  }

  void decode(std::string_view text, const Emit& emit) const {
    CsvRows rows(text, shape_, fields_);
    if (!is_utf8(text)) stop_at_other_encoding(rows);
    std::vector<Cells> columns;
    for (const std::vector<std::string_view>& cells : rows.columns) {
      columns.push_back(Cells::of(std::span(cells).first(rows.size)));
      columns.back().decimal_mark = decimal_mark_;
    }
    emit(rows.size, std::move(columns));
    if (!rows.bad) return;
    if (!shape_.dialect.backslashes && text.find(R"(\")") != std::string_view::npos) {
      rows.bad->advice +=
          "\nif a backslash escapes quotes here, save the file with them doubled (in Spark: escape='\"')";
    }
    throw BadRow(*rows.bad);
  }

  std::unique_ptr<ByteStream> stream_;
  TextBlocks blocks_;
  Header header_;
  CsvShape shape_;
  std::vector<int> fields_;  // by slot
  std::vector<std::size_t> text_slots_;
  std::vector<std::size_t> number_slots_;
  bool header_is_quoted_ = false;
  DecimalMark decimal_mark_ = DecimalMark::point;
};

}  // namespace

std::unique_ptr<Reader> read_csv(std::unique_ptr<ByteStream> stream, const std::string& name,
                                 const ReadOptions& options) {
  return std::make_unique<CsvReader>(std::move(stream), name, options);
}

}  // namespace scoresweep::detail
