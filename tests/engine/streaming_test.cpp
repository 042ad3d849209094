// Rows that go through the disk give the results of rows in memory.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <map>

#include "binary/evaluate.hpp"
#include "helpers/report_checks.hpp"
#include "helpers/samples.hpp"
#include "rows/dataset_columns.hpp"
#include "rows/row_store.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kRows = 40'000;
constexpr std::int64_t kLittleMemory = 100'000;

Request everything() {
  return {.at = {{"fpr=0.02", "recall=0.8", "recall=1", "precision=0.4", "top=500", "top=1e9", "threshold=0.25",
                  "max-f1", "max-mcc", "max-youden", "min-cost"}},
          .grid = {-1, 0, 0.1, 0.25, 0.5, 1, 5},
          .prevalence = {0.01},
          .cost = Cost{10, 1},
          .max_fpr = {0.1},
          .min_recall = {0.5},
          .hull = true,
          .calibration = true,
          .logits = true};
}

Slicing slicing(Samples& samples, const std::string& name, int count) {
  Slicing slicing{samples.ids(kRows, count), {}};
  for (int i = 0; i < count; ++i) slicing.slices.push_back({{name, std::to_string(i)}});
  return slicing;
}

Dataset part_of(Dataset dataset, std::int64_t first, std::int64_t count) {
  for_each_column(dataset, [&](Column& column) { column = column.rows(first, std::min(count, column.size - first)); });
  return dataset;
}

RowSet fill(RowStore& store, const Dataset& dataset) {
  constexpr std::int64_t kPiece = 777;
  Workers(3).run((dataset.labels.size + kPiece - 1) / kPiece,
                 [&](std::int64_t piece, int) { store.append(part_of(dataset, piece * kPiece, kPiece)); });
  RowStore::Ids ids{.groups = dataset.groups ? dataset.groups->count : 0};
  for (const Slicing& slicing : dataset.slicings) ids.slices.push_back(slicing.slices);
  return store.finish(ids);
}

Report spilled(const Dataset& dataset, const Request& request) {
  RowStore store(Device::cpu, kLittleMemory);
  const RowSet rows = fill(store, dataset);
  EXPECT_FALSE(rows.extents.empty());
  Engine engine({Device::cpu, 3}, kLittleMemory);
  return evaluate_binary(engine, rows, request);
}

Report in_memory(const Dataset& dataset, const Request& request) {
  return Evaluator({Device::reference}).evaluate(dataset, request);
}

TEST(Streaming, EveryShape) {
  Samples samples(1);
  Dataset dataset{samples.labels(kRows, 0.1), {}};
  for (const Shape shape : kShapes) {
    const auto number = static_cast<std::size_t>(shape);
    dataset.models.push_back(
        {std::to_string(number), samples.scores(dataset.labels, shape, kScoreTypes.at(number % 4)), number % 3 == 0});
  }
  expect_same_report(spilled(dataset, everything()), in_memory(dataset, everything()));
}

TEST(Streaming, WeightsSlicesAndGroups) {
  Samples samples(2);
  Dataset dataset{samples.labels(kRows, 0.1), {}};
  for (const Shape shape : {Shape::logit, Shape::rounded, Shape::constant}) {
    dataset.models.push_back({std::to_string(dataset.models.size()), samples.scores(dataset.labels, shape)});
  }
  dataset.slicings = {slicing(samples, "country", 40), slicing(samples, "app", 2)};
  dataset.groups = {samples.ids(kRows, 3000), 3000};
  Request request = everything();
  for (const bool weighted : {false, true}) {
    if (weighted) dataset.weights = {samples.weights(kRows)};
    request.per_slice_thresholds = !weighted;
    expect_same_report(spilled(dataset, request), in_memory(dataset, request));
  }
}

/// Each point is one of the whole curve, and no gap between them hides more recall than is stated.
void expect_sketch_of(const std::vector<SketchPoint>& sketch, const std::map<double, Counts>& curve) {
  ASSERT_LE(sketch.size(), 305);
  double drawn = 0;
  for (const SketchPoint& point : sketch) {
    ASSERT_DOUBLE_EQ(point.recall, curve.at(point.threshold).pos);
    ASSERT_DOUBLE_EQ(point.fpr, curve.at(point.threshold).neg);
    const auto above = curve.upper_bound(point.threshold);
    ASSERT_DOUBLE_EQ(point.fpr_above, above == curve.end() ? 0 : above->second.neg);
    ASSERT_GT(point.recall, drawn);
    ASSERT_LT(point.recall_above - drawn, 1.0 / SketchPoint::kRecallSteps);
    drawn = point.recall;
  }
  ASSERT_EQ(drawn, 1);
}

TEST(Streaming, SketchesAreExactAndClose) {
  Samples samples(20);
  for (const Shape shape : kShapes) {
    Dataset dataset{samples.labels(kRows, shape == Shape::logit ? 0.002 : 0.1), {}};
    dataset.models = {{"m", samples.scores(dataset.labels, shape)}};
    if (static_cast<int>(shape) % 2 == 0) dataset.weights = {samples.weights(kRows)};
    std::map<double, Counts> curve;
    in_memory(dataset, {.on_curve = [&](const CurvePiece& piece) {
                for (std::int64_t i = 0; i < std::ssize(piece.tp); ++i) {
                  curve[piece.threshold[i]] = {piece.recall(i), piece.fpr(i)};
                }
              }});
    const Report whole = Evaluator({Device::cpu}).evaluate(dataset, {.sketch = true});
    expect_same_report(whole, in_memory(dataset, {}));
    expect_sketch_of(whole.sketch(0), curve);
    expect_sketch_of(spilled(dataset, {.sketch = true}).sketch(0), curve);
  }
}

TEST(Streaming, CurvesHaveTheSamePoints) {
  Samples samples(3);
  Dataset dataset{samples.labels(kRows, 0.1), {}};
  dataset.models = {{"m", samples.scores(dataset.labels, Shape::saturated)}};
  dataset.slicings = {slicing(samples, "app", 3)};
  const auto curves_from = [&](auto evaluate) {
    std::map<Slice, std::vector<std::array<double, 3>>> curves;
    evaluate(dataset, {.on_curve = [&](const CurvePiece& piece) {
               for (std::size_t i = 0; i < piece.tp.size(); ++i) {
                 curves[piece.slice].push_back({piece.threshold[i], piece.tp[i], piece.fp[i]});
               }
             }});
    return curves;
  };
  const auto want = curves_from(in_memory);
  ASSERT_EQ(want.size(), 4);
  EXPECT_TRUE(curves_from(spilled) == want);
}

TEST(Streaming, ScoresWidenToHoldEveryPiece) {
  const std::vector<std::uint8_t> labels(3000, 1);
  Samples samples(4);
  for (const std::int64_t memory : {kLittleMemory, kLittleMemory * 100}) {
    RowStore store(Device::cpu, memory);
    for (const Type type : {Type::float16, Type::bfloat16, Type::float32, Type::float64, Type::float16}) {
      store.append({column(labels), {{"m", samples.store(std::vector(labels.size(), 0.1), type)}}});
    }
    std::vector<double> thresholds;
    const auto keep = [&](const CurvePiece& piece) {
      thresholds.insert(thresholds.end(), piece.threshold.begin(), piece.threshold.end());
    };
    Engine engine({Device::cpu}, memory);
    evaluate_binary(engine, store.finish({}), {.on_curve = keep});
    EXPECT_EQ(thresholds, (std::vector<double>{0.1F, 0.1, 0.0999755859375, 0.099609375}));
  }
}

TEST(Streaming, AFullDiskIsASystemError) {
  Samples samples(5);
  const Column labels = samples.labels(kRows, 0.1);
  const Dataset dataset{labels, {{"m", samples.scores(labels, Shape::logit)}}};
  const auto with_a_small_disk = [&] {
    const rlimit limit{kLittleMemory, kLittleMemory};
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    setrlimit(RLIMIT_FSIZE, &limit);
    try {
      spilled(dataset, {});
    } catch (const SystemError& error) {
      std::cerr << error.what();
      std::_Exit(3);
    }
  };
  EXPECT_EXIT(with_a_small_disk(), testing::ExitedWithCode(3), "cannot write a temporary file.*TMPDIR");
}

}  // namespace
}  // namespace scoresweep::detail
