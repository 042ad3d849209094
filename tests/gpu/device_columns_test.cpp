// Every feature on columns in device memory, which the driver must not read itself.
#include "backends_under_test.hpp"
#include "helpers/class_samples.hpp"
#include "helpers/report_checks.hpp"
#include "rows/dataset_columns.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kRows = 1500;

class DeviceColumns : public testing::Test {
 protected:
  void SetUp() override { need_gpu(); }

  /// All columns on the device, and then each alone. `evaluate` takes an evaluator, a dataset and a stream.
  template <class AnyDataset, class Evaluate>
  static void check(const AnyDataset& dataset, Evaluate evaluate) {
    Evaluator cpu({Device::cpu});
    Evaluator automatic;
    const Report expected = evaluate(cpu, dataset, nullptr);
    for (int chosen = -1, columns = 0; chosen < columns; ++chosen) {
      SCOPED_TRACE(chosen);
      Relocator copies(Memory::device);
      AnyDataset moved = dataset;
      columns = 0;
      for_each_column(moved, [&](Column& column) {
        if (columns++ == chosen || chosen < 0) copies.relocate(column);
      });
      const Report report = evaluate(automatic, moved, copies.stream());
      EXPECT_EQ(report.settings.device, "gpu");
      expect_same_report(report, expected);
      if (chosen < 0) expect_same_report(evaluate(cpu, moved, copies.stream()), expected);
    }
  }

  void check(const Request& request) {
    check(dataset_, [&](Evaluator& evaluator, const Dataset& dataset, cudaStream_t stream) {
      return evaluator.evaluate(dataset, request, stream);
    });
  }

  Samples samples_{1};
  Column labels_ = samples_.labels(kRows, 0.2, Type::int64);
  Dataset dataset_{labels_,
                   {{"a", samples_.scores(labels_, Shape::probability, Type::float32, {1, 2})},
                    {"b", samples_.scores(labels_, Shape::rounded, Type::bfloat16), true}},
                   {},
                   {{samples_.ids(kRows, 2), {{{"zone", "a"}}, {{"zone", "b"}}}}}};
};

TEST_F(DeviceColumns, GiveTheReportOfTheCpu) {
  const Request request{.at = {{"threshold=0.5", "fpr=0.1", "max-mcc", "top=100"}},
                        .grid = {0.2, 0.4},
                        .prevalence = {0.01},
                        .hull = true,
                        .calibration = true,
                        .sketch = true};
  check(request);
  dataset_.groups = {samples_.ids(kRows, 200), 200};
  check(request);
  dataset_.weights = {samples_.weights(kRows)};
  check(request);
  dataset_.slicings.clear();
  check(request);
}

TEST_F(DeviceColumns, GiveTheIntervalsOfTheCpu) {
  const Request request{.calibration = true, .uncertainty = {.bootstrap = 3, .baseline = "b"}};
  check(request);
  dataset_.weights = {samples_.ids(kRows, 5), true};
  check(request);
  dataset_.weights = {samples_.weights(kRows)};
  dataset_.groups = {samples_.ids(kRows, 200), 200};
  check(request);
}

TEST_F(DeviceColumns, GiveTheClassesOfTheCpu) {
  for (const bool multilabel : {false, true}) {
    ClassDataset classes = sample_classes(samples_, {200, 3, Type::float32, multilabel, true, true});
    ClassRequest request = everything_of(classes);
    const auto evaluate = [&](Evaluator& evaluator, const ClassDataset& dataset, cudaStream_t stream) {
      return evaluator.evaluate_classes(dataset, request, stream);
    };
    check(classes, evaluate);
    classes.models.resize(1);
    request.calibration = !multilabel;
    check(classes, evaluate);
    request.uncertainty = {.bootstrap = 2};
    check(classes, evaluate);
  }
}

TEST_F(DeviceColumns, AreRefusedInTheWordsOfTheCpu) {
  const auto message = [](Device device, const Dataset& dataset, cudaStream_t stream) -> std::string {
    try {
      Evaluator({device}).evaluate(dataset, {.calibration = true}, stream);
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  };
  dataset_.weights = {samples_.weights(kRows)};
  dataset_.groups = {samples_.ids(kRows, 200), 200};
  for_each_column(dataset_, [&](Column& column) {
    const Column good = column;
    column = samples_.store(std::vector<double>(kRows, good.type >= Type::float16 ? NAN : -7), good.type);
    const std::string expected = message(Device::cpu, dataset_, nullptr);
    EXPECT_NE(expected, "no error");
    Relocator copies(Memory::device);
    Dataset moved = dataset_;
    for_each_column(moved, [&](Column& own) { copies.relocate(own); });
    EXPECT_EQ(message(Device::gpu, moved, copies.stream()), expected);
    column = good;
  });
}

}  // namespace
}  // namespace scoresweep::detail
