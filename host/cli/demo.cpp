// `scoresweep demo`: reports on built-in data.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <random>

#include "cli/common_options.hpp"
#include "cli/synthetic.hpp"
#include "monitor/evaluate.hpp"
#include "report/class_document.hpp"
#include "report/eval_document.hpp"
#include "report/monitor_document.hpp"
#include "report/short_thresholds.hpp"

namespace scoresweep::detail {
namespace {

struct DemoOptions {
  Format format = Format::table;
  Execution execution;
};

void show(Report report, const DemoOptions& options, const Typed& typed, Document document, std::string command) {
  record(typed, report.settings);
  document.emplace_back(Heading{"That was made-up data. For the same report on yours:"});
  document.emplace_back(Paragraph{std::move(command), Paragraph::Tone::command});
  print(report, options.format, [&] { return document; });
}

void show_binary(const DemoOptions& options, const Typed& typed) {
  const SyntheticData data({.rows = 400'000, .prevalence = 0.2, .models = {{"current", 2.2}, {"candidate", 2.9}}},
                           options.execution.threads);
  const Request request{.at = {{Rule("fpr=0.01")}}, .prevalence = {0.01, 0.001}, .volume = 1e6};
  const Report report = Evaluator(options.execution).evaluate(data.dataset(), request);
  const RowSet rows{data.dataset()};
  Workers workers(options.execution.threads);
  const ShortThresholds thresholds(report, {&rows, 1}, {}, workers);
  show(report, options, typed, eval_document(thresholds.applied_to(report), request, Length::readable),
       "scoresweep eval FILE --label COL --score COL --at fpr=0.01 --prevalence 0.01,0.001 --volume 1e6");
}

/// A model that knows how rare the severe classes are, and so seldom predicts them.
void show_classes(const DemoOptions& options, const Typed& typed) {
  constexpr int kRows = 100'000;
  constexpr double kSeparation = 2;
  constexpr std::array kShares = {0.9, 0.07, 0.025, 0.005};
  std::mt19937_64 random(kRows);  // NOLINT(bugprone-random-generator-seed): the same data on every run
  std::discrete_distribution<std::int32_t> any_class(kShares.begin(), kShares.end());
  std::normal_distribution<double> noise;
  std::vector<std::int32_t> labels(kRows);
  std::vector<double> scores;
  for (std::int32_t& label : labels) {
    label = any_class(random);
    for (std::int32_t id = 0; id < std::ssize(kShares); ++id) {
      scores.push_back(kShares.at(id) * std::exp(kSeparation * (noise(random) + (id == label ? kSeparation : 0))));
    }
    const std::span own = std::span(scores).last(kShares.size());
    for (const double sum = std::reduce(own.begin(), own.end()); double& score : own) score /= sum;
  }
  const ClassDataset dataset{{"safe", "spam", "harassment", "threat"},
                             {column(labels)},
                             {{"moderator", matrix_columns(scores, kShares.size())}}};
  const Report report = Evaluator(options.execution).evaluate_classes(dataset);
  show(report, options, typed, class_document(report, {}, Length::readable),
       "scoresweep classes FILE --label COL --score 'p_*'");
}

/// Two weeks of a fraud model's scores. From the tenth day, one app in one country stops sending a feature.
void show_monitor(const DemoOptions& options, const Typed& typed) {
  constexpr int kDays = 14;
  constexpr int kFirstBadDay = 10;
  constexpr int kRowsInCell = 10'000;
  std::mt19937_64 random(kDays);  // NOLINT(bugprone-random-generator-seed): the same data on every run
  std::normal_distribution<double> noise;
  std::vector<Slice> cells;
  std::vector<std::int32_t> ids;
  std::vector<float> scores;
  for (int day = 1; day <= kDays; ++day) {
    for (const char* country : {"BR", "DE", "KR", "US"}) {
      for (const char* app : {"android", "ios"}) {
        const bool is_broken = day >= kFirstBadDay && cells.size() % 8 == 0;
        const double level = 0.015 * noise(random) - (is_broken ? 2.65 : 2.1);
        for (int row = 0; row < kRowsInCell; ++row)
          scores.push_back(static_cast<float>(1 / (1 + std::exp(-level - noise(random)))));
        ids.resize(scores.size(), static_cast<std::int32_t>(cells.size()));
        cells.push_back({{"ts", fmt::format("2026-11-{:02}", 9 + day)}, {"country", country}, {"app", app}});
      }
    }
  }
  const std::vector<std::uint8_t> labels(scores.size(), kNoLabel);
  const RowSet rows{.schema = {column(labels), {{"fraud_score", column(scores)}}, {}, {{column(ids), cells}}},
                    .traffic = TrafficColumns{.by = {{1, 2}}}};
  const MonitorRequest request = resolve(MonitorRequest{{.at = {{Rule("threshold=0.5")}}}}, false);
  Engine engine(options.execution);
  const Report report = evaluate_periods(engine, rows, request);
  show(report, options, typed, monitor_document(report, request, Length::readable),
       "scoresweep monitor LOGS --score COL --over ts:day --by country,app --at threshold=0.5");
}

Exit run(const DemoOptions& options, const Typed& typed) {
  if (typed.inputs.empty()) {
    show_binary(options, typed);
  } else if (typed.inputs == std::vector<std::string>{"classes"}) {
    show_classes(options, typed);
  } else if (typed.inputs == std::vector<std::string>{"monitor"}) {
    show_monitor(options, typed);
  } else {
    throw InputError(fmt::format("unexpected argument \"{}\"", typed.inputs.back()),
                     "type scoresweep demo, scoresweep demo classes or scoresweep demo monitor");
  }
  return Exit::done;
}

}  // namespace

Command demo_command() {
  const auto options = std::make_shared<DemoOptions>();
  Command command{
      "demo", "Show a report on built-in data; no file is needed",
      "  scoresweep demo\n  scoresweep demo classes\n  scoresweep demo monitor\n  scoresweep demo --format json",
      "classes for the multiclass example, or monitor for two weeks of logs", "EXAMPLE"};
  command.accept(kOutputSection, std::array{kFormatOption}, options->format);
  command.accept(kExecutionSection, std::array{kDeviceOption, kThreadsOption}, options->execution);
  command.run = [options](const Typed& typed) { return run(*options, typed); };
  return command;
}

}  // namespace scoresweep::detail
