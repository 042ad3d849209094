#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "cli/bench_runs.hpp"
#include "cli/common_options.hpp"
#include "cli/devices.hpp"
#include "cli/synthetic.hpp"
#include "report/figures.hpp"
#include "support/memory.hpp"
#include "support/record_table.hpp"
#include "support/text.hpp"
#include "support/workers.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::string_view kExamples = R"(  scoresweep bench
  scoresweep bench --rows 1e8 --prevalence 0.01
  scoresweep bench --rows 50000 --models 500 --type bfloat16 --shape logits --format json)";

constexpr std::array<std::string_view, 4> kTypeNames{"float16", "bfloat16", "float32", "float64"};
constexpr std::array kTypes{Type::float16, Type::bfloat16, Type::float32, Type::float64};
constexpr std::int64_t kMostRows = 100'000'000'000;
constexpr std::int64_t kMostModels = 1'000'000;
constexpr double kTolerance = 1e-12;
constexpr double kStockTolerance = 1e-9;  // it adds up in plain floating point

struct Workload {
  std::int64_t rows = 10'000'000;
  std::int64_t models = 1;
  double prevalence = 0.05;
  std::string_view type = "float32";
  std::string_view shape = "probability";
};

struct BenchOptions {
  Workload workload;
  Format format = Format::table;
  Execution execution;
};

constexpr std::array<Option<Workload>, 5> kWorkloadOptions{{
    {"rows", "N", "Rows for each model; 1e7 by default", false,
     [](Workload& workload, std::string_view typed) {
       workload.rows = parse_count("rows", typed, kMostRows);
       if (workload.rows == 1) throw InputError("--rows 1 leaves no room for both classes", "give 2 or more");
     }},
    {"models", "N", "Models, each with its own scores; 1 by default", false,
     [](Workload& workload, std::string_view typed) { workload.models = parse_count("models", typed, kMostModels); }},
    {"prevalence", "P", "The share of positives; 0.05 by default", false,
     [](Workload& workload, std::string_view typed) {
       workload.prevalence = parse_number(trim(typed)).value_or(0);
       if (workload.prevalence > 0 && workload.prevalence < 1) return;
       throw InputError(fmt::format("--prevalence cannot be \"{}\"", typed), "give a share between 0 and 1");
     }},
    {"type", "TYPE", "Of the scores: float16, bfloat16, float32 (the default) or float64", false,
     [](Workload& workload, std::string_view typed) {
       workload.type = kTypeNames[parse_choice("type", typed, kTypeNames)];
     }},
    {"shape", "SHAPE",
     "Of the scores: probability (the default), logits, useless, saturated, rounded, sorted or constant", false,
     [](Workload& workload, std::string_view typed) {
       workload.shape = kShapeNames[parse_choice("shape", typed, kShapeNames)];
     }},
}};

Recipe recipe_of(const Workload& workload) {
  Recipe recipe{.rows = workload.rows,
                .prevalence = workload.prevalence,
                .type = kTypes[parse_choice("type", workload.type, kTypeNames)],
                .shape = static_cast<Shape>(parse_choice("shape", workload.shape, kShapeNames))};
  for (std::int64_t model = 1; model <= workload.models; ++model) recipe.models.push_back({std::to_string(model)});
  return recipe;
}

/// Made-up data that does not fit would have the process killed, not refused.
void require_memory(const Recipe& recipe) {
  constexpr double kWorkingBytesPerRow = 40;  // the reference's, which takes the most
  const double needed = static_cast<double>(recipe.rows) *
                        (kWorkingBytesPerRow + static_cast<double>(recipe.models.size() * size_of(recipe.type)));
  const auto memory = static_cast<double>(allowed_memory());
  if (needed <= memory) return;
  throw SystemError(
      fmt::format("that needs about {:.0f} GB of memory, and this machine has {:.0f} GB", needed / 1e9, memory / 1e9),
      "give fewer --rows or --models");
}

struct Timing : BenchRun {
  double scores_per_second;
  double times_reference;
  Figure times_stock;
  Figure difference;  ///< the largest, of any area from the reference's

  [[nodiscard]] bool agrees() const {
    return difference.value_or(0) <= (method == "stock" ? kStockTolerance : kTolerance);
  }
  [[nodiscard]] std::string label() const {
    return threads && device == "cpu" ? fmt::format("{}, {}", method, counted(*threads, "thread")) : method;
  }
};

Figure largest_difference(const BenchRun& run, const BenchRun& reference) {
  if (run.areas.empty()) return std::nullopt;
  double largest = 0;
  for (std::size_t area = 0; area < reference.areas.size(); ++area) {
    const double difference = std::abs(run.areas.at(area) - reference.areas[area]);
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

std::vector<Timing> compare(const std::vector<BenchRun>& runs, const Workload& workload) {
  const auto stock = std::ranges::find(runs, "stock", &BenchRun::method);
  std::vector<Timing> timings;
  timings.reserve(runs.size());
  for (const BenchRun& run : runs) {
    timings.push_back({run, static_cast<double>(workload.rows * workload.models) / run.seconds,
                       runs.front().seconds / run.seconds,
                       stock != runs.end() && run.device == "gpu" ? Figure(stock->seconds / run.seconds) : std::nullopt,
                       largest_difference(run, runs.front())});
  }
  return timings;
}

std::vector<Table> tables_of(const Workload& workload, const Hardware& machine, const std::vector<Timing>& timings) {
  return {RecordTable<Workload>({workload})
              .field("rows", &Workload::rows)
              .field("models", &Workload::models)
              .field("prevalence", &Workload::prevalence)
              .field("type", &Workload::type)
              .field("shape", &Workload::shape)
              .named("workload"),
          devices_table(machine),
          RecordTable(timings)
              .field("device", &Timing::device)
              .field("method", &Timing::method)
              .field("threads", &Timing::threads)
              .field("seconds", &Timing::seconds)
              .field("repeats", &Timing::repeats)
              .field("scores_per_second", &Timing::scores_per_second)
              .field("times_reference", &Timing::times_reference)
              .field("times_stock", &Timing::times_stock)
              .field("difference", &Timing::difference)
              .named("timings")};
}

Document describe(const Workload& workload, const Table& devices, const std::vector<Timing>& timings) {
  Document document{Heading{fmt::format("ROC-AUC and average precision: {} on {}, {} positive, {} {}",
                                        counted(workload.models, "model"), counted(workload.rows, "row"),
                                        plain_percent(workload.prevalence), workload.type, workload.shape)}};
  add_devices(document, devices);
  const bool has_stock = timings.back().times_stock.has_value();
  ListingOf<Timing> rows(timings);
  rows.add(Listing::Kind::key, "device", &Timing::device).add(Listing::Kind::key, "method", &Timing::label);
  rows.figure("ms", [](const Timing& timing) { return amount(timing.seconds * 1000); });
  rows.figure("scores a second", [](const Timing& timing) { return abbreviated(timing.scores_per_second); });
  rows.figure("against reference", [](const Timing& timing) { return times(timing.times_reference); });
  if (has_stock) {
    rows.figure("against stock", [](const Timing& one) { return one.times_stock ? times(one.times_stock) : ""; });
  }
  rows.figure("difference",
              [](const Timing& one) { return one.difference ? fmt::format("{:.1g}", *one.difference) : ""; });
  document.emplace_back(Heading{"Median times"});
  document.emplace_back(rows.take());
  document.emplace_back(Paragraph{fmt::format("No method can beat reading the data once.{}",
                                              has_stock ? " Stock is a plain Thrust and CUB pipeline." : ""),
                                  Paragraph::Tone::aside});
  if (std::ranges::all_of(timings, &Timing::agrees)) {
    document.emplace_back(Paragraph{"Every result agrees with the reference.", Paragraph::Tone::finding});
  }
  return document;
}

Exit run(const BenchOptions& options, const Typed& typed) {
  const Recipe recipe = recipe_of(options.workload);
  require_memory(recipe);
  const Hardware machine = hardware();
  const int threads = Workers(options.execution.threads).count();
  const SyntheticData data(recipe, threads);
  std::vector<BenchRun> runs = run_on_cpu(data.dataset(), threads);
  if (!machine.gpus.empty()) {
    std::ranges::move(run_on_gpu(data.dataset(), threads, machine.gpus.front().memory), std::back_inserter(runs));
  }
  const std::vector<Timing> timings = compare(runs, options.workload);

  Report report{
      {std::string(version()), runs.back().device, recipe.rows}, tables_of(options.workload, machine, timings), {}};
  record(typed, report.settings);
  print(report, options.format, [&] { return describe(options.workload, report.table("devices"), timings); });
  if (const auto wrong = std::ranges::find_if_not(timings, &Timing::agrees); wrong != timings.end()) {
    throw SystemError(fmt::format("{} ({}) differs from the reference by {}", wrong->device, wrong->label(),
                                  wrong->difference.value_or(0)),
                      "do not rely on that device here, and please report this with the output above");
  }
  return Exit::done;
}

}  // namespace

Command bench_command() {
  const auto options = std::make_shared<BenchOptions>();
  Command command{"bench", "Time the reference, the CPU and the GPU on this machine", kExamples};
  command.accept("DATA", kWorkloadOptions, options->workload);
  command.accept(kOutputSection, std::array{kFormatOption}, options->format);
  command.accept(kExecutionSection, std::array{kThreadsOption}, options->execution);
  command.run = [options](const Typed& typed) { return run(*options, typed); };
  return command;
}

}  // namespace scoresweep::detail
