#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include <algorithm>

#include <scoresweep/error.hpp>

#include "ingest/fault.hpp"
#include "ingest/numbers.hpp"
#include "io/csv_rows.hpp"
#include "io/reader.hpp"
#include "io/text_blocks.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::string_view kSaveAsUtf8 = "save the file with the encoding UTF-8 (in a spreadsheet: CSV UTF-8)";

bool is_utf8(std::string_view text) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(text);
}

struct HeaderLine {
  Header header{};
  char separator = ',';
  std::size_t end = 0;
  double share_named = -1;
};

/// The first line of `text` as a header, under the separator that suits it best.
HeaderLine try_line(std::string_view text, const ReadOptions& options) {
  HeaderLine best;
  for (const char separator : {',', '\t', ';', '|'}) {
    const auto [names, end] = first_row(text, separator);
    if (std::ranges::all_of(names, &std::string::empty)) continue;
    HeaderLine line{.separator = separator, .end = end};
    for (const std::string& name : names) line.header.fields.push_back({name});
    line.share_named = options.share_named(Columns(line.header, ""));
    // A glob matches a whole line that is not split, so only a split line is judged by its names.
    const auto rank = [](const HeaderLine& of) {
      return std::tuple(of.header.fields.size() > 1, of.share_named, of.header.fields.size());
    };
    if (rank(line) > rank(best)) best = std::move(line);
  }
  return best;
}

/// The first line that has the columns the user named. Failing that the nearest to it, for the error to list.
HeaderLine find_header(std::string_view head, const ReadOptions& options) {
  constexpr int kMostLinesAbove = 500;
  HeaderLine best;
  std::size_t start = 0;
  for (int lines = 0; lines <= kMostLinesAbove && start < head.size(); ++lines) {
    HeaderLine line = try_line(head.substr(start), options);
    line.end += start;
    const auto rank = [](const HeaderLine& of) { return std::pair(of.share_named, of.header.fields.size() > 1); };
    if (!head.substr(start).starts_with("sep=") && rank(line) > rank(best)) best = std::move(line);
    if (rank(best) == std::pair(1.0, true)) break;
    start = head.find_first_not_of("\r\n", head.find_first_of("\r\n", start));
  }
  return best;
}

class CsvReader final : public Reader {
 public:
  CsvReader(std::unique_ptr<ByteStream> stream, const std::string& name, const ReadOptions& options)
      : stream_(std::move(stream)), blocks_(*stream_, options.block_bytes) {
    const std::string_view head = stream_->peek(kHeadBytes);
    HeaderLine line = find_header(head, options);
    if (line.header.fields.empty() || line.end >= kHeadBytes) {
      throw InputError(fmt::format("{} has no header within its first MiB", name),
                       "start it with a line of column names");
    }
    if (line.share_named < 1 && !is_utf8(head.substr(0, line.end))) {
      throw InputError(fmt::format("{}: the header is not UTF-8", name), std::string(kSaveAsUtf8));
    }
    stream_->skip(line.end);
    header_ = std::move(line.header);
    shape_ = {line.separator, static_cast<int>(header_.fields.size()), static_cast<int>(header_.fields.size())};
    while (header_.fields[shape_.named_width - 1].name.empty()) --shape_.named_width;
    shape_.padded_width = std::max(shape_.width, first_width(head.substr(line.end)));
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
      if (is_own) (wanted.repeats ? text_slots_ : number_slots_).push_back(fields_.size());
      fields_.push_back(is_own ? wanted.field : -1);
    }
    decimal_commas_ = has_decimal_commas();
  }

  Part next() override {
    TextBlock block = blocks_.next([this](std::span<char> text) { return find_row_end(text, shape_.separator); });
    if (block.text.empty()) return {};
    return [this, block = std::move(block)](const Emit& emit) {
      // Arrow's parser can overlook a separator or a line end that follows a NUL closely.
      if (block.text.find('\0') != std::string_view::npos)
        std::replace(&block.bytes[0], &block.bytes[block.text.size()], '\0', '\x1a');
      decode(block.text, emit);
    };
  }

 private:
  [[nodiscard]] int first_width(std::string_view text) const {
    for (;;) {
      const auto [cells, end] = first_row(text, shape_.separator);
      if (end == 0 || !std::ranges::all_of(cells, &std::string::empty)) return static_cast<int>(cells.size());
      text.remove_prefix(end);
    }
  }

  /// Which mark makes fractions, by the numbers in the first rows. It matters only for the likes of 1,234 and 1.234.
  [[nodiscard]] bool has_decimal_commas() const {
    constexpr std::size_t kSampleBytes = 32 << 10;
    const std::string_view head = stream_->peek(kSampleBytes);
    const std::string sample =
        std::string(head.size() < kSampleBytes ? head : head.substr(0, after_last_line(head))) + '\n';
    const CsvRows rows(sample, shape_, fields_);
    const auto shows = [&](char mark, bool beyond_doubt) {
      return std::ranges::any_of(number_slots_, [&](std::size_t slot) {
        return std::ranges::any_of(rows.columns[slot], [&](std::string_view cell) {
          return cell.find(mark) != std::string_view::npos && !(beyond_doubt && could_be_thousands(cell, mark));
        });
      });
    };
    if (shows(',', true)) return true;
    return shape_.separator == ';' && !shows('.', true) && (shows(',', false) || !shows('.', false));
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
      columns.back().decimal_commas = decimal_commas_;
    }
    emit(rows.size, std::move(columns));
    if (rows.bad) throw BadRow(*rows.bad);
  }

  std::unique_ptr<ByteStream> stream_;
  TextBlocks blocks_;
  Header header_;
  CsvShape shape_;
  std::vector<int> fields_;  // by slot
  std::vector<std::size_t> text_slots_;
  std::vector<std::size_t> number_slots_;
  bool decimal_commas_ = false;
};

}  // namespace

std::unique_ptr<Reader> read_csv(std::unique_ptr<ByteStream> stream, const std::string& name,
                                 const ReadOptions& options) {
  return std::make_unique<CsvReader>(std::move(stream), name, options);
}

}  // namespace scoresweep::detail
