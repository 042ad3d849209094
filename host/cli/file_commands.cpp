// The commands that read files and write reports: eval, classes and monitor.
#include <fmt/format.h>

#include <array>
#include <memory>

#include "binary/row_costs.hpp"
#include "cli/common_options.hpp"
#include "cli/earlier_report.hpp"
#include "cli/result_files.hpp"
#include "cli/streams.hpp"
#include "pipeline/evaluate_files.hpp"
#include "report/class_document.hpp"
#include "report/eval_document.hpp"
#include "report/html.hpp"
#include "report/monitor_document.hpp"
#include "report/short_thresholds.hpp"
#include "request/resolve.hpp"

namespace scoresweep::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEvalExamples = R"(  Rank some models, with the default operating points:
    scoresweep eval scores.csv --label harmful --score 'score_*'
  See what a 1% false positive rate means in production, where positives are rarer:
    scoresweep eval scores.csv --label harmful --score v2 --at fpr=0.01 \
        --prevalence 0.01,0.001 --volume 1e6
  Ask whether v2 is really better than v1, and fail the build if it may be worse:
    scoresweep eval scores.csv --label harmful --score v1,v2 --baseline v1 \
        --require 'roc_auc.delta.low>=-0.002'
  Choose thresholds on one day, and check them by country on the next:
    scoresweep eval logs/day=1 --label harmful --score v2 --out monday
    scoresweep eval logs/day=2 --label harmful --score v2 --by country \
        --thresholds-from monday/report.json)";

constexpr std::string_view kClassExamples = R"(  Compare two columns of predicted classes:
    scoresweep classes preds.csv --label severity --pred old,new
  With a score for each class, in columns such as p_safe, p_mild and p_severe:
    scoresweep classes preds.csv --label severity --score 'p_*' --top 2 --at fpr=0.01
  Average over the classes that matter, in each country:
    scoresweep classes preds.csv --label severity --pred new --only mild,severe --by country
  Multilabel, where y_spam pairs with p_spam and so on:
    scoresweep classes tags.csv --label 'y_*' --score 'p_*' --threshold 0.3
  Choose each label's threshold on one day, and check them on the next:
    scoresweep classes mon.csv --label 'y_*' --score 'p_*' --threshold fpr=0.001 --out mon
    scoresweep classes tue.csv --label 'y_*' --score 'p_*' --thresholds-from mon/report.json)";

constexpr std::string_view kMonitorExamples =
    R"(  Find the day and the slice where the flag rate changed, without labels:
    scoresweep monitor logs/ --score s --over ts:day --by country,app --html month.html
  Add recall and precision from reviews, which were sampled by the logged decision:
    scoresweep monitor logs/ --score s --over ts:day --at threshold=0.5 \
        --truth reviews/ --join id --label fraud --sampled-by action
  Fail a scheduled job while a change lasts:
    scoresweep monitor logs/ --score s --over ts:day --by country --require 'changes<=0')";

/// All of a command's options but those of its request.
struct FileOptions {
  FileJob job;
  fs::path thresholds_from;
  Format format = Format::table;
  Length length = Length::readable;
  fs::path out;
  fs::path curves;
  fs::path html;
  fs::path tally;
};

template <fs::path FileOptions::* Member>
constexpr Option<FileOptions> path_option(std::string_view name, std::string_view value, std::string_view help) {
  return {name, value, help, false, [](FileOptions& options, std::string_view typed) {
            if (typed.empty())
              throw InputError("a file or folder is named by empty text", "is a shell variable not set?");
            options.*Member = typed;
          }};
}

constexpr auto kThresholdsFromOption = path_option<&FileOptions::thresholds_from>(
    "thresholds-from", "FILE", "Measure each model at the thresholds that an earlier JSON report chose");

constexpr std::array kOutputOptions{
    Option<FileOptions>{"all", "", "Print every row of every table, however many", false,
                        [](FileOptions& options, std::string_view) { options.length = Length::complete; }},
    path_option<&FileOptions::out>("out", "DIR", "Write each table as a CSV file, and report.json"),
    path_option<&FileOptions::curves>("curves", "FILE",
                                      "Write a point for every distinct score, to a .csv or .parquet file"),
    path_option<&FileOptions::html>("html", "FILE", "Write one page with charts and sliders, which needs no network"),
    path_option<&FileOptions::tally>(
        "save-tally", "FILE",
        "Write the counts at every distinct score, to a .parquet file that eval can merge with others"),
};

/// `run` gets the request as it was typed, with the thresholds of --thresholds-from. The command takes all options for
/// output but those that it `lacks`.
template <class AnyRequest>
Command file_command(Command command, std::span<const Option<Selection>> selection_options,
                     std::span<const Option<AnyRequest>> request_options, std::initializer_list<std::string_view> lacks,
                     Exit (*run)(const FileOptions&, AnyRequest, const Typed&)) {
  const auto options = std::make_shared<FileOptions>();
  const auto request = std::make_shared<AnyRequest>();
  command.inputs_help = "Parquet, CSV, TSV or JSON Lines files, globs or folders; - is CSV on standard input";
  command.accept("INPUT", selection_options, options->job.selection);
  command.accept("METRICS", request_options, *request);
  command.accept("METRICS", std::array{kThresholdsFromOption}, *options);
  command.accept(kOutputSection, std::array{kFormatOption}, options->format);
  command.accept(kOutputSection, kOutputOptions, *options);
  command.accept(kExecutionSection, std::array{kDeviceOption, kThreadsOption}, options->job.execution);
  command.accept(kExecutionSection, std::array{kMemoryLimitOption}, options->job.memory_limit);
  std::erase_if(command.parameters, [&](const Parameter& parameter) { return is_one_of(parameter.name, lacks); });
  command.run = [options, request, run](const Typed& typed) {
    if (!options->thresholds_from.empty())
      request->thresholds_from = read_thresholds(options->thresholds_from, std::is_same_v<AnyRequest, ClassRequest>);
    return run(*options, *request, typed);
  };
  return command;
}

void require_inputs(const Typed& typed, std::string_view command, std::string_view example) {
  if (!typed.inputs.empty()) return;
  throw InputError(fmt::format("{} needs a file or folder to read, or - for standard input", command),
                   fmt::format("for example: scoresweep {} {}", command, example));
}

/// No output may replace one of these.
std::vector<fs::path> files_read(const FileJob& job, const fs::path& thresholds_from) {
  std::vector<fs::path> paths{thresholds_from};
  for (const InputFile& input : job.inputs) paths.push_back(input.path);
  if (job.selection.truth.empty()) return paths;
  for (const InputFile& input : list_inputs({job.selection.truth}).files) paths.push_back(input.path);
  return paths;
}

template <class AnyRequest>
Report evaluate_with_progress(FileJob job, AnyRequest request, CurveFile* curves) {
  if (curves != nullptr) request.on_curve = std::bind_front(&CurveFile::write, curves);
  ProgressBar bar;
  job.on_progress = std::bind_front(&ProgressBar::update, &bar);
  return evaluate_files(std::move(job), request);
}

/// Claims all output files before any row is read, evaluates, puts the files in place, and then prints the report.
/// `tables` are those that the report will have, apart from those of uncertainty.
template <class AnyRequest>
Exit evaluate_and_write(const FileOptions& options, const AnyRequest& request, const Typed& typed,
                        std::vector<std::string_view> tables,
                        Document (*describe)(const Report&, const AnyRequest&, Length)) {
  if (request.uncertainty.has_intervals()) tables.emplace_back("intervals");
  if (request.uncertainty.baseline) tables.emplace_back("comparisons");
  if (!request.uncertainty.require.empty()) tables.emplace_back("gates");
  const Inputs listed = list_inputs(typed.inputs);
  FileJob job = options.job;
  job.inputs = listed.files;

  Workers workers(job.execution.threads);
  OutputFiles outputs(files_read(job, options.thresholds_from));
  std::optional<ReportFolder> folder;
  if (!options.out.empty()) folder.emplace(outputs, options.out, tables);
  const auto curves = options.curves.empty() ? nullptr : make_curve_file(outputs, options.curves, workers);
  if (!options.html.empty()) require_html();
  PendingFile* const page = options.html.empty() ? nullptr : &outputs.add(options.html);
  std::optional<TallyFile> tally;
  if (!options.tally.empty()) job.on_tally = std::bind_front(&TallyFile::write, &tally.emplace(outputs, options.tally));
  ShortThresholds thresholds;
  if (page != nullptr || options.format != Format::json)
    job.on_report = [&](const Report& report, std::span<const RowSet> rows) {
      thresholds = {report, rows, request.thresholds_from, workers};
    };

  Report report = evaluate_with_progress(std::move(job), request, curves.get());
  record(typed, report.settings);
  record_inputs(listed, report);

  if (tally) tally->finish();
  if (page != nullptr) page->write(html_page(thresholds.applied_to(report), request, options.length));
  if (curves) curves->finish();
  if (folder) folder->write(report, workers);
  outputs.commit();
  folder.reset();
  const auto document = [&] { return describe(thresholds.applied_to(report), request, options.length); };
  print(report, options.format, document, workers.count());
  return report.passed() ? Exit::done : Exit::gate_failed;
}

Exit run_eval(const FileOptions& options, Request request, const Typed& typed) {
  request.sketch = !options.html.empty();
  request = resolve(std::move(request));
  check_row_costs(request, request.cost && request.cost->names_a_column());
  require_inputs(typed, "eval", "scores.csv --label harmful --score 'score_*'");
  std::vector<std::string_view> tables{"summary", "points", "notes"};
  if (!request.grid.empty()) tables.emplace_back("grid");
  if (!request.max_fpr.empty()) tables.emplace_back("partial_roc");
  if (!request.min_recall.empty()) tables.emplace_back("partial_pr");
  if (request.uncertainty.baseline) tables.emplace_back("flips");
  if (request.calibration) tables.insert(tables.end(), {"calibration", "reliability"});
  return evaluate_and_write(options, request, typed, std::move(tables), eval_document);
}

Exit run_classes(const FileOptions& options, ClassRequest request, const Typed& typed) {
  request = resolve(std::move(request));
  require_inputs(typed, "classes", "preds.csv --label severity --score 'p_*'");
  return evaluate_and_write(options, request, typed, {"overall", "classes", "averages", "notes"}, class_document);
}

Exit run_monitor(const FileOptions& options, MonitorRequest request, const Typed& typed) {
  request = resolve(std::move(request), !options.job.selection.label.empty());
  require_inputs(typed, "monitor", "logs/ --score s --over ts:day --by country");
  return evaluate_and_write(options, request, typed, {"summary", "points", "periods", "changes", "notes"},
                            monitor_document);
}

}  // namespace

Command eval_command() {
  return file_command({"eval", "Evaluate the scores of binary classifiers against their labels", kEvalExamples},
                      selection_options(), request_options(), {}, run_eval);
}

Command classes_command() {
  return file_command({"classes", "Evaluate multiclass and multilabel classifiers", kClassExamples},
                      class_selection_options(), class_request_options(), {"save-tally"}, run_classes);
}

Command monitor_command() {
  return file_command(
      {"monitor", "Follow scores over time, with or without labels, and find what changed", kMonitorExamples},
      monitor_selection_options(), monitor_request_options(), {"curves", "save-tally"}, run_monitor);
}

}  // namespace scoresweep::detail
