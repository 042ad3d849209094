// What the commands that read files and write reports share.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "cli/common_options.hpp"
#include "cli/curve_file.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report_folder.hpp"
#include "pipeline/evaluate_files.hpp"
#include "report/html.hpp"
#include "report/short_thresholds.hpp"

namespace scoresweep::detail {

constexpr std::string_view kInputsHelp =
    "Parquet, CSV, TSV or JSON Lines files, globs or folders; - is CSV on standard input";

struct FileOptions {
  FileJob job;
  Inputs listed;
  Format format = Format::table;
  Length length = Length::readable;
  std::filesystem::path out;
  std::filesystem::path curves;
  std::filesystem::path html;
};

/// Throws InputError if it is empty.
std::filesystem::path parse_path(std::string_view typed);

constexpr Option<std::filesystem::path> kThresholdsFromOption{
    "thresholds-from", "FILE", "Measure each model at the thresholds that an earlier JSON report chose", false,
    [](std::filesystem::path& report, std::string_view typed) { report = parse_path(typed); }};

/// Adds the options for output and execution.
void accept_file_options(Command& command, FileOptions& options);

/// Finds the inputs. Throws InputError if none is named, and then shows the options of the `example`.
void find_inputs(FileOptions& options, const Typed& typed, std::string_view command, std::string_view example);

/// Those, and the tables of intervals, comparisons and gates that are asked for.
std::vector<std::string_view> with_tables_of(const Uncertainty& asked, std::vector<std::string_view> tables);

/// One evaluation and its output files, all of which are claimed before any row is read.
class FileRun {
 public:
  /// `tables` are those that the report will have, and `also_read` is a file that no output may replace.
  FileRun(const FileOptions& options, std::span<const std::string_view> tables, std::filesystem::path also_read = {});

  OutputFiles& outputs() { return outputs_; }

  template <class AnyRequest>
  Report evaluate(FileJob job, AnyRequest request, const Typed& typed) {
    if (curves_) request.on_curve = [this](const CurvePiece& piece) { curves_->write(piece); };
    ProgressBar bar;
    job.on_progress = [&bar](Progress progress) { bar.update(progress); };
    if (page_ != nullptr || options_.format != Format::json)
      job.on_report = [this](const Report& report, auto rows) { thresholds_ = {report, rows, workers_}; };
    Report report = evaluate_files(std::move(job), request);
    record(typed, report.settings);
    record_inputs(options_.listed, report);
    return report;
  }

  /// Puts all files in place, and then prints the report.
  template <class AnyRequest>
  Exit deliver(const Report& report, const AnyRequest& request,
               Document (*describe)(const Report&, const AnyRequest&, Length)) {
    if (page_ != nullptr) page_->write(html_page(thresholds_.applied_to(report), request, options_.length));
    commit(report);
    print(
        report, options_.format, [&] { return describe(thresholds_.applied_to(report), request, options_.length); },
        workers_.count());
    return report.passed() ? Exit::done : Exit::gate_failed;
  }

 private:
  void commit(const Report& report);

  const FileOptions& options_;
  Draft* page_ = nullptr;
  Workers workers_;
  OutputFiles outputs_;
  std::optional<ReportFolder> folder_;
  std::unique_ptr<CurveFile> curves_;
  ShortThresholds thresholds_;
};

}  // namespace scoresweep::detail
