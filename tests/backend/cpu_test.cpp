#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "backend/parity.hpp"
#include "backend/parity_checks.hpp"
#include "helpers/samples.hpp"

namespace scoresweep::detail {
namespace {

BackendUnderTest cpu(const std::string& name, Builder builder, int threads) {
  return {name, [builder](Workers& workers) { return make_cpu_backend(workers, builder); }, threads};
}

INSTANTIATE_TEST_SUITE_P(Cpu, Parity,
                         testing::Values(cpu("automatic", Builder::automatic, 2), cpu("general", Builder::general, 1),
                                         cpu("rank", Builder::rank, 5), cpu("count", Builder::count, 3)),
                         name_of_backend);

TEST(Cpu, TopRowsAreFoundInEveryRangeOfScore) {
  Samples samples(31);
  Workers workers(2);
  const auto backend = make_cpu_backend(workers);
  const Column labels = samples.labels(300'000, 0.01);
  Batch batch{labels.size, {{labels}}, {{samples.scores(labels, Shape::logit)}}};
  for (const bool weighted : {false, true}) {
    if (weighted) batch.weights = samples.weights(labels.size);
    const Counts total = to_counts(backend->load(batch).totals.front(), weighted);
    for (const double share : {1e-5, 0.2, 0.5, 0.99, 2.0}) {
      const Objective top{Objective::Kind::flagged_at_least, share * (total.pos + total.neg)};
      expect_same_result(*backend, batch, {.objectives = {top}, .complete = true}, false);
    }
  }
}

TEST(Cpu, ScoresThatOnlyLookFewAreRanked) {
  Samples samples(32);
  Workers workers(2);
  const Column labels = samples.labels(600'000, 0.05);
  // Half of the rows tie. The other scores are few, few only for each thread, or many.
  for (const double distinct : {100.0, 8000.0, 1e9}) {
    std::vector<double> scores(labels.size);
    for (std::int64_t row = 0; row < labels.size; row += 2) {
      scores[row] = std::floor(distinct * (samples.uniform() + (2 * row < labels.size ? 0 : 1)) / 2);
    }
    const Batch batch{labels.size, {{labels}}, {{samples.store(scores, Type::float32)}}};
    expect_same_result(*make_cpu_backend(workers), batch, full_query(false));
  }
}

TEST(Cpu, RangesOfScoreInsideOneCalibrationBinAddUpAlike) {
  Samples samples(33);
  Workers workers(2);
  const Column labels = samples.labels(700'000, 0.3);
  Batch batch{labels.size, {{labels}}, {{samples.scores(labels, Shape::probability), true}}};
  batch.jobs.push_back({samples.scores(labels, Shape::logit, Type::float64)});
  // The losses of this one piece would overflow a sum of limbs.
  batch.jobs.push_back({samples.store(std::vector(labels.size, 63.0), Type::float32)});
  batch.truths.push_back({samples.labels(labels.size, 0.01)});
  batch.jobs.back().truth = 1;
  for (const bool weighted : {false, true}) {
    if (weighted) batch.weights = samples.weights(labels.size);
    for (const Binning binning : {Binning{3, false}, Binning{2, true}}) {
      expect_same_result(*make_cpu_backend(workers, Builder::rank), batch, {.calibration = binning}, false);
    }
  }
}

TEST(Cpu, WeightsThatGrowAreSummedInTheUnitOfTheLargest) {
  Samples samples(34);
  Workers workers(2);
  const Column labels = samples.labels(300'000, 0.05);
  std::vector<double> weights(labels.size);
  for (std::int64_t row = 0; row < labels.size; ++row) weights[row] = std::ldexp(samples.uniform(), row / 5000);
  const Batch batch{labels.size, {{labels}}, {{samples.scores(labels, Shape::logit)}}, column(weights)};
  expect_same_result(*make_cpu_backend(workers), batch, {.areas = {{Area::Kind::roc}}}, false);
}

TEST(Cpu, ThreadsDeliverASweepInOrderAndStopAtAnError) {
  Samples samples(35);
  Workers workers(4);
  const auto backend = make_cpu_backend(workers);
  const Column labels = samples.labels(600'000, 0.05);
  const Batch batch{labels.size, {{labels}}, {{samples.scores(labels, Shape::logit)}}};
  backend->load(batch);
  std::vector<WideKey> first_keys;
  const auto receive = [&](std::int64_t, const Sweep& range) {
    first_keys.push_back(range.key[0]);
    if (first_keys.size() == 7) throw std::length_error("the disk is full");
  };
  EXPECT_THROW(backend->measure({.complete = true, .on_sweep = receive}), std::length_error);
  EXPECT_EQ(first_keys.size(), 7);
  EXPECT_TRUE(std::ranges::is_sorted(first_keys));
}

}  // namespace
}  // namespace scoresweep::detail
