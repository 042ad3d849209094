// Writes the files of --out, --curves and --save-tally.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <scoresweep/report.hpp>
#include <scoresweep/request.hpp>

#include "binary/tally.hpp"
#include "cli/output_files.hpp"
#include "io/formats/parquet_writer.hpp"
#include "io/tally/tally_format.hpp"
#include "support/workers.hpp"

namespace scoresweep::detail {

/// A Parquet file that is written to a pending file, with errors that name the file as the user knows it.
class PendingParquet {
 public:
  explicit PendingParquet(PendingFile& file) : file_(file) {}

  [[nodiscard]] bool is_open() const { return writer_ != nullptr; }

  void open(const std::vector<ParquetWriter::Field>& fields,
            const std::vector<std::pair<std::string, std::string>>& metadata = {}) {
    const auto lock = defer_interrupts();  // opening must not bring back a file that a signal has just deleted
    file_.write_through([&] { writer_ = std::make_unique<ParquetWriter>(file_.hidden(), fields, metadata); });
  }

  void write(std::int64_t rows, std::span<const ParquetWriter::Values> columns) {
    file_.write_through([&] { writer_->write(rows, columns); });
  }

  void close() {
    file_.write_through([&] { writer_->close(); });
  }

 private:
  PendingFile& file_;
  std::unique_ptr<ParquetWriter> writer_;
};

/// What --out writes: report.json, and each table as a CSV file. Tables that an earlier run left there go away.
class ReportFolder {
 public:
  /// Claims the files of the `expected` tables, so that a clash is known before any work is done. Throws InputError.
  ReportFolder(OutputFiles& outputs, std::filesystem::path folder, std::span<const std::string_view> expected);

  ReportFolder(const ReportFolder&) = delete;
  ReportFolder& operator=(const ReportFolder&) = delete;
  ~ReportFolder();

  /// Writes the files, and then locks the folder until this is destroyed. Runs that share a folder so commit in turn,
  /// and each deletes the tables of the one before.
  void write(const Report& report, Workers& workers);

 private:
  [[nodiscard]] std::filesystem::path csv_path(std::string_view table) const;
  PendingFile& csv(std::string_view table);
  void retire_earlier_tables();

  OutputFiles& outputs_;
  std::filesystem::path folder_;
  PendingFile* json_;
  std::map<std::string, PendingFile*, std::less<>> tables_;
  int lock_ = -1;
};

/// What --curves writes, piece by piece as the curves are worked out.
class CurveFile {
 public:
  virtual ~CurveFile() = default;

  virtual void write(const CurvePiece& piece) = 0;
  virtual void finish() = 0;
};

/// CSV or Parquet, by the extension. Throws InputError.
std::unique_ptr<CurveFile> make_curve_file(OutputFiles& outputs, const std::filesystem::path& path, Workers& workers);

/// The file of --save-tally.
class TallyFile {
 public:
  /// Throws InputError unless the name ends with .parquet.
  TallyFile(OutputFiles& outputs, const std::filesystem::path& path);

  void write(const TallyInfo& info, const TallyPiece& piece);
  /// After at least one piece.
  void finish() { file_.close(); }

 private:
  PendingParquet file_;
};

}  // namespace scoresweep::detail
