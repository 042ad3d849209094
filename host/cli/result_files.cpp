#include "cli/result_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <optional>

#include <scoresweep/error.hpp>

#include "cli/earlier_report.hpp"
#include "report/csv.hpp"
#include "report/flat_slices.hpp"
#include "report/json.hpp"
#include "report/unicode.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::array<std::string_view, 8> kOwnTitles{"model", "slice", "threshold", "tp",
                                                     "fp",    "fpr",   "recall",    "precision"};
constexpr std::size_t kNumbers = 6;
constexpr auto kNumberTitles = std::span(kOwnTitles).last<kNumbers>();

std::array<double, kNumbers> numbers_of(const CurvePiece& piece, std::int64_t point) {
  return {piece.threshold[point], piece.tp[point],     piece.fp[point],
          piece.fpr(point),       piece.recall(point), piece.precision(point)};
}

/// The text columns, which say which curve a point is on.
class CurveKeys {
 public:
  explicit CurveKeys(std::span<const std::string> slice_columns)
      : slices_({slice_columns.begin(), slice_columns.end()}, kOwnTitles) {}

  [[nodiscard]] std::vector<std::string> titles() const {
    std::vector<std::string> titles{"model"};
    for (const std::string& title : slices_.titles()) titles.push_back(valid_utf8(title));
    if (sliced()) titles.emplace_back("slice");
    return titles;
  }

  [[nodiscard]] std::vector<std::optional<std::string>> cells(const CurvePiece& piece) const {
    std::vector<std::optional<std::string>> cells{valid_utf8(piece.model)};
    for (const auto& cell : slices_.cells(piece.slice)) {
      cells.push_back(cell ? std::optional(valid_utf8(*cell)) : std::nullopt);
    }
    // Without the label, the overall curve would look like that of the slice with no value.
    if (sliced()) cells.emplace_back(valid_utf8(slice_label(piece.slice)));
    return cells;
  }

 private:
  [[nodiscard]] bool sliced() const { return !slices_.titles().empty(); }

  FlatSlices slices_;
};

class CsvCurves : public CurveFile {
 public:
  CsvCurves(PendingFile& file, Workers& workers)
      : stream_([&file](std::string_view bytes) { file.write(bytes); }, workers) {}

  void write(const CurvePiece& piece) override {
    Text keys;
    for (const auto& cell : started(piece.slice_columns).cells(piece)) {
      append_csv_text(keys, cell.value_or(""));
      keys.push_back(',');
    }
    stream_.write_rows(std::ssize(piece.threshold), [&](Text& text, std::int64_t point) {
      text.append(keys);
      for (const double number : numbers_of(piece, point)) {
        if (!std::isnan(number)) append_number(text, number);
        text.push_back(',');
      }
      end_line(text);
    });
  }

  void finish() override { started({}); }

 private:
  const CurveKeys& started(std::span<const std::string> slice_columns) {
    if (keys_) return *keys_;
    Text header;
    for (const std::string& title : keys_.emplace(slice_columns).titles()) {
      append_csv_text(header, title);
      header.push_back(',');
    }
    stream_.write(fmt::format("{}{}\n", fmt::to_string(header), fmt::join(kNumberTitles, ",")));
    return *keys_;
  }

  TextStream stream_;
  std::optional<CurveKeys> keys_;
};

class ParquetCurves : public CurveFile {
 public:
  explicit ParquetCurves(PendingFile& file) : file_(file) {}

  void write(const CurvePiece& piece) override {
    constexpr std::int64_t kBatchPoints = 1 << 14;
    start(piece.slice_columns);
    const std::vector<std::optional<std::string>> keys = keys_->cells(piece);
    for (std::int64_t first = 0; first < std::ssize(piece.threshold); first += kBatchPoints) {
      const std::int64_t count = std::min(kBatchPoints, std::ssize(piece.threshold) - first);
      for (std::vector<double>& column : numbers_) column.resize(count);
      for (std::int64_t point = 0; point < count; ++point) {
        const auto numbers = numbers_of(piece, first + point);
        for (std::size_t column = 0; column < kNumbers; ++column) numbers_[column][point] = numbers[column];
      }
      std::vector<ParquetWriter::Values> columns(keys.begin(), keys.end());
      columns.insert(columns.end(), numbers_.begin(), numbers_.end());
      file_.write(count, columns);
    }
  }

  void finish() override {
    start({});
    file_.close();
  }

 private:
  void start(std::span<const std::string> slice_columns) {
    using Kind = ParquetWriter::Kind;
    if (file_.is_open()) return;
    keys_ = std::make_unique<CurveKeys>(slice_columns);
    std::vector<ParquetWriter::Field> fields;
    for (std::string& title : keys_->titles()) fields.push_back({std::move(title), Kind::text});
    for (const std::string_view title : kNumberTitles) {
      const bool may_be_undefined = title == "fpr" || title == "recall";
      fields.push_back({std::string(title), may_be_undefined ? Kind::float64_nan_as_null : Kind::float64});
    }
    file_.open(fields);
  }

  PendingParquet file_;
  std::unique_ptr<CurveKeys> keys_;
  std::array<std::vector<double>, kNumbers> numbers_;
};

PendingFile& claim(OutputFiles& outputs, const std::filesystem::path& path) {
  if (lower_case(path.extension().string()) == ".parquet") return outputs.add(path);
  throw InputError(fmt::format("--save-tally {}: a tally is a Parquet file", path.string()),
                   "end its name with .parquet");
}

}  // namespace

ReportFolder::ReportFolder(OutputFiles& outputs, std::filesystem::path folder,
                           std::span<const std::string_view> expected)
    : outputs_(outputs), folder_(std::move(folder)) {
  outputs_.make_folder(folder_);
  json_ = &outputs_.add(folder_ / "report.json");
  for (const std::string_view table : expected) csv(table);
  retire_earlier_tables();
}

ReportFolder::~ReportFolder() {
  if (lock_ >= 0) close(lock_);
}

void ReportFolder::retire_earlier_tables() {
  for (const std::string& table : read_table_names(json_->named())) outputs_.retire(csv_path(table));
}

void ReportFolder::write(const Report& report, Workers& workers) {
  PendingFile* file = json_;
  TextStream stream([&file](std::string_view bytes) { file->write(bytes); }, workers);
  write_json(report, stream);
  const auto write_table = [&](const Table& table) {
    file = &csv(table.name());
    write_csv(table, stream);
  };
  for (const Table& table : report.tables) write_table(table);
  write_table(report.notes_table());

  // Some network file systems have no locks, which must not stop a run that is alone.
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  TEMP_FAILURE_RETRY(flock(lock_, LOCK_EX));
  retire_earlier_tables();
}

std::filesystem::path ReportFolder::csv_path(std::string_view table) const {
  return folder_ / fmt::format("{}.csv", table);
}

PendingFile& ReportFolder::csv(std::string_view table) {
  PendingFile*& file = tables_[std::string(table)];
  if (file == nullptr) file = &outputs_.add(csv_path(table));
  return *file;
}

std::unique_ptr<CurveFile> make_curve_file(OutputFiles& outputs, const std::filesystem::path& path, Workers& workers) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".csv") return std::make_unique<CsvCurves>(outputs.add(path), workers);
  if (extension == ".parquet") return std::make_unique<ParquetCurves>(outputs.add(path));
  throw InputError(fmt::format("--curves {}: the name does not say which format to write", path.string()),
                   "end it with .csv or .parquet");
}

TallyFile::TallyFile(OutputFiles& outputs, const std::filesystem::path& path) : file_(claim(outputs, path)) {}

void TallyFile::write(const TallyInfo& info, const TallyPiece& piece) {
  using enum ParquetWriter::Kind;
  if (!file_.is_open()) {
    const bool wide = std::ranges::count(info.models, Type::float64, &TallyInfo::Entry::type) > 0;
    std::vector<ParquetWriter::Field> fields = {{"model", text}};
    for (const auto& [column, value] : piece.slice) fields.push_back({column, text});
    fields.insert(
        fields.end(),
        {{"score", wide ? float64 : float32}, {"rows", int64}, {"positives", float64}, {"negatives", float64}});
    file_.open(fields, {{std::string(kTallyKey), info.json()}});
  }
  using Text = std::optional<std::string_view>;
  std::vector<ParquetWriter::Values> columns = {Text(piece.model.name)};
  for (const auto& [column, value] : piece.slice) columns.emplace_back(Text(value));
  columns.insert(columns.end(), {piece.score, piece.rows, piece.positives, piece.negatives});
  file_.write(std::ssize(piece.score), columns);
}

}  // namespace scoresweep::detail
