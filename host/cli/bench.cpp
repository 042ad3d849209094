// `scoresweep bench`: times each device on made-up data, and checks it against the reference.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>

#include <scoresweep/evaluator.hpp>

#include "baselines.hpp"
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

constexpr double kSecondsForEach = 0.4;
constexpr std::size_t kLeastRepeats = 3;
constexpr std::size_t kMostRepeats = 101;

/// One way to work out ROC-AUC and average precision, or a baseline.
struct BenchRun {
  std::string device;  ///< reference, cpu or gpu
  std::string method;
  std::optional<std::int64_t> threads{};
  double seconds = 0;  ///< the median
  std::int64_t repeats = 0;
  std::vector<double> areas{};  ///< two for each model; none for a pipeline that only reads
};

using Work = std::function<std::vector<double>()>;

/// A first call, which allocates and starts the device, is not counted. The reference has nothing to warm up, and is
/// slow, so once may do for it.
BenchRun timed(BenchRun run, const Work& work) {
  const bool is_reference = run.device == "reference";
  if (!is_reference) work();
  std::vector<double> seconds;
  while (seconds.size() < (is_reference ? 1 : kLeastRepeats) ||
         (seconds.size() < kMostRepeats && std::reduce(seconds.begin(), seconds.end()) < kSecondsForEach)) {
    const auto start = std::chrono::steady_clock::now();
    run.areas = work();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  run.seconds = seconds[seconds.size() / 2];
  run.repeats = std::ssize(seconds);
  return run;
}

BenchRun time_evaluator(BenchRun run, Execution execution, const Dataset& dataset) {
  Evaluator evaluator(execution);
  const Request request = Request::areas_only();
  return timed(std::move(run), [&] {
    const Report report = evaluator.evaluate(dataset, request);
    const Table& summary = report.table("summary");
    std::vector<double> areas;
    for (std::int64_t model = 0; model < summary.size(); ++model) {
      for (const char* area : {"roc_auc", "average_precision"}) {
        areas.push_back(summary.number(model, area).value_or(std::numeric_limits<double>::infinity()));
      }
    }
    return areas;
  });
}

std::vector<Column> columns_of(const Dataset& dataset) {
  std::vector<Column> columns{dataset.labels};
  for (const Model& model : dataset.models) columns.push_back(model.scores);
  return columns;
}

BenchRun time_host_read(const Dataset& dataset, int threads) {
  constexpr std::size_t kBlockBytes = 1 << 20;
  std::vector<std::string_view> blocks;
  for (const Column& column : columns_of(dataset)) {
    const std::string_view bytes(static_cast<const char*>(column.data), column.size * size_of(column.type));
    for (std::size_t first = 0; first < bytes.size(); first += kBlockBytes) {
      blocks.push_back(bytes.substr(first, kBlockBytes));
    }
  }
  Workers workers(threads);
  return timed({"cpu", "read once", threads}, [&] {
    workers.run(std::ssize(blocks), [&](std::int64_t block, int) {
      // A block equals itself, but the compiler must not know that: the C library's widest loads then read all of it.
      const char* volatile same = blocks[block].data();
      [[maybe_unused]] const volatile int order = std::memcmp(blocks[block].data(), same, blocks[block].size());
    });
    return std::vector<double>();
  });
}

BenchRun time_stock(std::span<const Column> labels_and_scores) {
  StockPipeline stock(labels_and_scores[0], labels_and_scores[1].type);
  return timed({"gpu", "stock"}, [&] { return stock.run(labels_and_scores.subspan(1)); });
}

/// The reference comes first.
std::vector<BenchRun> run_on_cpu(const Dataset& dataset, int threads) {
  std::vector runs{time_evaluator({"reference", "reference", 1}, {Device::reference, 1}, dataset),
                   time_evaluator({"cpu", "scoresweep", 1}, {Device::cpu, 1}, dataset)};
  if (threads > 1) runs.push_back(time_evaluator({"cpu", "scoresweep", threads}, {Device::cpu, threads}, dataset));
  runs.push_back(time_host_read(dataset, threads));
  return runs;
}

/// Leaves out the methods that do not fit in a GPU with `memory` bytes.
std::vector<BenchRun> run_on_gpu(const Dataset& dataset, int threads, std::int64_t memory) {
  std::vector runs{time_evaluator({"gpu", "scoresweep, with upload"}, {Device::gpu, threads}, dataset)};

  std::int64_t room = memory / 10 * 9;  // CUDA itself takes some
  for (const Column& column : columns_of(dataset)) room -= column.size * size_of(column.type);
  if (room < 0) return runs;
  std::vector<DeviceCopy> copies;
  Dataset resident = dataset;
  resident.labels = copies.emplace_back(dataset.labels).column();
  for (Model& model : resident.models) model.scores = copies.emplace_back(model.scores).column();
  runs.push_back(time_evaluator({"gpu", "scoresweep, resident"}, {Device::gpu, threads}, resident));
  const std::vector<Column> columns = columns_of(resident);
  const std::int64_t rows = dataset.labels.size;
  if (rows <= StockPipeline::kMostRows && StockPipeline::bytes(rows, columns.back().type) <= room) {
    runs.push_back(time_stock(columns));
  }
  runs.push_back(timed({"gpu", "read once"}, [&] {
    read_once(columns);
    return std::vector<double>();
  }));
  return runs;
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
