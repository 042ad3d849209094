#include <array>
#include <memory>

#include "cli/common_options.hpp"
#include "cli/curve_file.hpp"
#include "cli/earlier_report.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report_folder.hpp"
#include "cli/tally_file.hpp"
#include "io/evaluate_files.hpp"
#include "report/eval_document.hpp"

namespace scoresweep::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExamples = R"(  Rank some models, with the default operating points:
    scoresweep eval scores.csv --label harmful --score 'score_*'
  See what a 1% false positive rate means in production, where positives are rarer:
    scoresweep eval scores.csv --label harmful --score v2 --at fpr=0.01 \
        --prevalence 0.01,0.001 --volume 1e6
  Choose thresholds on one day, and check them by country on the next:
    scoresweep eval logs/day=1 --label harmful --score v2 --out monday
    scoresweep eval logs/day=2 --label harmful --score v2 --by country \
        --thresholds-from monday/report.json)";

struct EvalOptions {
  FileJob job;
  Request request;
  Format format = Format::table;
  Length length = Length::readable;
  fs::path thresholds_from;
  fs::path out;
  fs::path curves;
  fs::path tally;
};

template <fs::path EvalOptions::* path>
void set_path(EvalOptions& options, std::string_view typed) {
  if (typed.empty()) throw InputError("a file or folder is named by empty text", "is a shell variable not set?");
  options.*path = typed;
}

constexpr Option<EvalOptions> kThresholdsFromOption{
    "thresholds-from", "FILE", "Measure each model at the thresholds that an earlier JSON report chose", false,
    set_path<&EvalOptions::thresholds_from>};

constexpr std::array<Option<EvalOptions>, 4> kOutputOptions{{
    {"all", "", "Print every model, slice and threshold, however many", false,
     [](EvalOptions& options, std::string_view) { options.length = Length::complete; }},
    {"out", "DIR", "Write each table as a CSV file, and report.json", false, set_path<&EvalOptions::out>},
    {"curves", "FILE", "Write a point for every distinct score, to a .csv or .parquet file", false,
     set_path<&EvalOptions::curves>},
    {"save-tally", "FILE",
     "Write the counts at every distinct score, to a .parquet file that eval can merge with others", false,
     set_path<&EvalOptions::tally>},
}};

std::vector<std::string_view> tables_of(const Request& request) {
  std::vector<std::string_view> tables{"summary", "points", "notes"};
  if (!request.grid.empty()) tables.emplace_back("grid");
  if (!request.max_fpr.empty()) tables.emplace_back("partial_roc");
  if (!request.min_recall.empty()) tables.emplace_back("partial_pr");
  return tables;
}

std::vector<fs::path> files_read(const EvalOptions& options) {
  std::vector<fs::path> paths{options.thresholds_from};
  for (const InputFile& input : options.job.inputs) paths.push_back(input.path);
  return paths;
}

Report evaluate_with_progress(FileJob job, const Request& request) {
  ProgressBar bar;
  job.on_progress = [&bar](Progress progress) { bar.update(progress); };
  return evaluate_files(job, request);
}

/// Every output is claimed before any row is read.
Report evaluate_and_save(const EvalOptions& options, const Typed& typed) {
  Request request = options.request;
  Workers workers(options.job.execution.threads);
  OutputFiles outputs(files_read(options));
  std::optional<ReportFolder> folder;
  if (!options.out.empty()) folder.emplace(outputs, options.out, tables_of(request));
  const auto curves = options.curves.empty() ? nullptr : make_curve_file(outputs, options.curves, workers);
  if (curves) request.on_curve = [&curves](const CurvePiece& piece) { curves->write(piece); };

  FileJob job = options.job;
  std::optional<TallyFile> tally;
  if (!options.tally.empty()) job.on_tally = std::bind_front(&TallyFile::write, &tally.emplace(outputs, options.tally));

  Report report = evaluate_with_progress(std::move(job), request);
  record(typed, report.settings);
  if (curves) curves->finish();
  if (tally) tally->finish();
  if (folder) folder->write(report, workers);
  outputs.commit();
  return report;
}

Exit run(EvalOptions& options, const Typed& typed) {
  if (typed.inputs.empty()) {
    throw InputError("eval needs a file or folder to read, or - for standard input",
                     "for example: scoresweep eval scores.csv --label harmful --score 'score_*'");
  }
  if (!options.thresholds_from.empty()) options.request.thresholds_from = read_thresholds(options.thresholds_from);
  options.request.validate();
  options.job.inputs = list_inputs(typed.inputs);
  const Report report = evaluate_and_save(options, typed);
  print(
      report, options.format, [&] { return eval_document(report, options.request, options.length); },
      options.job.execution.threads);
  return Exit::done;
}

}  // namespace

Command eval_command() {
  const auto options = std::make_shared<EvalOptions>();
  Command command{"eval", "Evaluate the scores of binary classifiers against their labels", kExamples,
                  "Parquet, CSV, TSV or JSON Lines files, globs or folders; - is CSV on standard input"};
  command.accept("INPUT", selection_options(), options->job.selection);
  command.accept("METRICS", request_options(), options->request);
  command.accept("METRICS", std::array{kThresholdsFromOption}, *options);
  command.accept(kOutputSection, std::array{kFormatOption}, options->format);
  command.accept(kOutputSection, kOutputOptions, *options);
  command.accept(kExecutionSection, std::array{kDeviceOption, kThreadsOption}, options->job.execution);
  command.accept(kExecutionSection, std::array{kMemoryLimitOption}, options->job.memory_limit);
  command.run = [options](const Typed& typed) { return run(*options, typed); };
  return command;
}

}  // namespace scoresweep::detail
