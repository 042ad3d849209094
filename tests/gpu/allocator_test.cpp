// Evaluating with a caller's allocator, and with little memory.
#include <map>

#include "backends_under_test.hpp"
#include "binary/evaluate.hpp"
#include "helpers/class_samples.hpp"
#include "helpers/report_checks.hpp"
#include "rows/dataset_columns.hpp"

namespace scoresweep::detail {
namespace {

/// Lends at most `limit` bytes at a time.
class LimitedPool : public DeviceAllocator {
 public:
  explicit LimitedPool(std::int64_t limit = INT64_MAX) : limit_(limit) {}

  void* allocate(std::int64_t bytes, CUstream_st*) override {
    if (bytes > limit_ - lent) return nullptr;
    most_lent = std::max(most_lent, lent += bytes);
    gpu::DeviceMemory memory = gpu::allocate_on_device(bytes);
    void* address = memory.get();
    blocks_[address] = {std::move(memory), bytes};
    return address;
  }

  void deallocate(void* memory, std::int64_t bytes, CUstream_st*) noexcept override {
    EXPECT_EQ(blocks_[memory].second, bytes);
    blocks_.erase(memory);
    lent -= bytes;
  }

  std::int64_t lent = 0;
  std::int64_t most_lent = 0;

 private:
  std::int64_t limit_;
  std::map<void*, std::pair<gpu::DeviceMemory, std::int64_t>> blocks_;
};

class Allocator : public testing::Test {
 protected:
  void SetUp() override { need_gpu(); }

  Dataset sample(std::int64_t rows, double prevalence, Type type, int models = 1) {
    Dataset dataset{samples_.labels(rows, prevalence), {}};
    for (int model = 0; model < models; ++model) {
      dataset.models.push_back(
          {std::to_string(model), samples_.scores(dataset.labels, Shape::logit, type), model == 1});
    }
    return dataset;
  }

  /// Evaluates device copies within `limit` bytes, expects the CPU's report, and says whether rows went to the host.
  static bool runs_short(const Dataset& dataset, const Request& request, std::int64_t limit,
                         Device device = Device::gpu) {
    Relocator copies(Memory::device);
    Dataset moved = dataset;
    for_each_column(moved, [&](Column& column) { copies.relocate(column); });
    LimitedPool pool(limit);
    Engine engine({device});
    const Engine::GpuMemoryScope scope(engine, &pool);
    expect_same_report(evaluate_binary(engine, RowSet{.schema = moved, .stream = copies.stream()}, request),
                       Evaluator({Device::cpu}).evaluate(dataset, request));
    return scope.ran_short();
  }

  Samples samples_{1};
};

TEST_F(Allocator, GetsAllItsMemoryBackWhenACallEnds) {
  Dataset dataset = sample(20'000, 0.1, Type::float32);
  LimitedPool pool;
  Evaluator evaluator({.device = Device::gpu, .allocator = &pool});
  expect_same_report(evaluator.evaluate(dataset), Evaluator({Device::cpu}).evaluate(dataset));
  EXPECT_GT(std::exchange(pool.most_lent, 0), 4 * dataset.labels.size);
  EXPECT_EQ(pool.lent, 0);

  evaluator.evaluate_classes(sample_classes(samples_, {.rows = 500, .classes = 3}));
  EXPECT_GT(pool.most_lent, 0);
  EXPECT_EQ(pool.lent, 0);

  dataset.models.front().scores = samples_.store(std::vector<double>(dataset.labels.size, NAN), Type::float32);
  EXPECT_THROW(evaluator.evaluate(dataset), InputError);
  EXPECT_EQ(pool.lent, 0);
}

// Complete sweeps of a million rows would take 57 MB.
TEST_F(Allocator, NeedsOnlyTheMemoryOfTheBuilderThatRuns) {
  EXPECT_FALSE(runs_short(sample(1'000'000, 0.05, Type::bfloat16), {}, 4 << 20));
  EXPECT_FALSE(runs_short(sample(1'000'000, 0.01, Type::float32), {}, 6 << 20));
}

TEST_F(Allocator, MakesPartsSmallerBeforeRowsLeaveTheGpu) {
  EXPECT_FALSE(runs_short(sample(20'000, 0.5, Type::float64, 12), {}, 3 << 20));
}

TEST_F(Allocator, CutsRowsIntoRangesWhereOneJobDoesNotFit) {
  Dataset dataset = sample(40'000, 0.6, Type::float64, 2);
  dataset.slicings = {{samples_.ids(40'000, 2), {{{"zone", "a"}}, {{"zone", "b"}}}}};
  dataset.groups = {samples_.ids(40'000, 50), 50};
  std::map<std::pair<std::string, std::size_t>, std::int64_t> points;
  Request request{.at = {{"fpr=0.02", "max-f1", "top=900"}},
                  .grid = {-1, 0, 1},
                  .hull = true,
                  .calibration = true,
                  .logits = true,
                  .uncertainty = {.bootstrap = 0, .baseline = "1"}};
  dataset.models.back().lower = false;
  // Both devices deliver the curves, so every count of points must come out even and equal.
  request.on_curve = [&](const CurvePiece& piece) {
    points[{std::string(piece.model), piece.slice.size()}] += std::ssize(piece.threshold);
  };
  EXPECT_TRUE(runs_short(dataset, request, 1500 << 10));
  ASSERT_EQ(points.size(), 4);
  for (const auto& [curve, count] : points) EXPECT_EQ(count, 2 * 40'000) << curve.first;
}

TEST_F(Allocator, LeavesTheWorkToTheCpuWhereNothingIsFree) {
  const Dataset dataset = sample(10'000, 0.1, Type::float32, 2);
  for (const Device device : {Device::automatic, Device::gpu}) {
    EXPECT_TRUE(runs_short(dataset, {.uncertainty = {.bootstrap = 2, .baseline = "0"}}, 0, device));
  }
  const ClassDataset classes = sample_classes(samples_, {.rows = 500, .classes = 3});
  Relocator copies(Memory::device);
  ClassDataset moved = classes;
  for_each_column(moved, [&](Column& column) { copies.relocate(column); });
  LimitedPool empty(0);
  expect_same_report(Evaluator({.allocator = &empty}).evaluate_classes(moved, {}, copies.stream()),
                     Evaluator({Device::cpu}).evaluate_classes(classes));
}

}  // namespace
}  // namespace scoresweep::detail
