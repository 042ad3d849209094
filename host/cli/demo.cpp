#include <array>
#include <memory>

#include "cli/common_options.hpp"
#include "cli/synthetic.hpp"
#include "report/eval_document.hpp"

namespace scoresweep::detail {
namespace {

struct DemoOptions {
  Format format = Format::table;
  Execution execution;
};

Document describe(const Report& report, const Request& request) {
  Document document = eval_document(report, request, Length::readable);
  document.emplace_back(Heading{"That was made-up data. For the same report on yours:"});
  document.emplace_back(
      Paragraph{"scoresweep eval FILE --label COL --score COL --at fpr=0.01 --prevalence 0.01,0.001 --volume 1e6",
                Paragraph::Tone::command});
  return document;
}

Exit run(const DemoOptions& options, const Typed& typed) {
  const SyntheticData data({.rows = 200'000, .prevalence = 0.2, .models = {{"current", 2.2}, {"candidate", 2.9}}},
                           options.execution.threads);
  const Request request{.at = {{Rule("fpr=0.01")}}, .prevalence = {0.01, 0.001}, .volume = 1e6};
  Report report = Evaluator(options.execution).evaluate(data.dataset(), request);
  record(typed, report.settings);
  print(report, options.format, [&] { return describe(report, request); });
  return Exit::done;
}

}  // namespace

Command demo_command() {
  const auto options = std::make_shared<DemoOptions>();
  Command command{"demo", "Show a report on built-in data; no file is needed",
                  "  scoresweep demo\n  scoresweep demo --format json"};
  command.accept(kOutputSection, std::array{kFormatOption}, options->format);
  command.accept(kExecutionSection, std::array{kDeviceOption, kThreadsOption}, options->execution);
  command.run = [options](const Typed& typed) { return run(*options, typed); };
  return command;
}

}  // namespace scoresweep::detail
