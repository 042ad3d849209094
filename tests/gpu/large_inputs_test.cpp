// Paths that only large inputs take. For millions of rows the expected values are in closed form or from the CPU back
// end, which is quicker than the reference and is itself held to it.
#include "contenders.hpp"
#include "parity_checks.hpp"
#include "samples.hpp"

namespace scoresweep::detail {
namespace {

void expect_areas_of_cpu(Backend& backend, Workers& workers, const Batch& batch) {
  const Questions questions{.areas = {{Area::Kind::roc}, {Area::Kind::pr_step}}};
  const auto cpu = make_cpu_backend(workers);
  cpu->load(batch);
  const std::vector<Mean> want = cpu->measure(questions).areas;
  backend.load(batch);
  const std::vector<Mean> got = backend.measure(questions).areas;
  for (std::size_t i = 0; i < want.size(); ++i) {
    // Sums for ROC-AUC are of halves below 2^53 here, so a single misplaced row shows.
    EXPECT_NEAR(got[i].sum, want[i].sum, i % 2 == 0 ? 0 : 1e-13 * want[i].weight) << "area " << i;
  }
}

TEST_P(LargeInputs, LongListsAreSortedJobByJob) {
  Samples samples(1);
  const Column labels = samples.labels(3'000'001, 0.28);
  const Column scores = samples.scores(labels, Shape::logit);
  expect_areas_of_cpu(*backend_, workers_, {labels.size, {{labels}}, {{scores}, {scores, true}}});
}

TEST_P(LargeInputs, UploadsGoRoundTheRingOfPieces) {
  Samples samples(2);
  const Column labels = samples.labels(3'400'003, 0.002);
  const Column backwards = samples.scores(labels, Shape::logit, Type::float64, {1, -2});
  const Column plain = samples.scores(labels, Shape::probability, Type::float32, {3, 1});
  expect_areas_of_cpu(*backend_, workers_, {labels.size, {{labels}}, {{backwards}, {plain}, {plain, true}}});
}

TEST_P(LargeInputs, SortedScoresPutABucketInAFewTiles) {
  Samples samples(3);
  const Column labels = samples.labels(4'000'000, 0.2);
  expect_areas_of_cpu(*backend_, workers_, {labels.size, {{labels}}, {{samples.scores(labels, Shape::sorted)}}});
}

TEST_P(LargeInputs, MoreLongStretchesThanABlockCanPutOff) {
  // Every sixth tile of 8,192 rows starts with 520 high negatives, so they fall to one block of two or three.
  constexpr std::int64_t kStretches = 300;
  constexpr std::int64_t kApart = 6 * 8192;
  std::vector<std::uint8_t> labels(kStretches * kApart);
  std::vector<float> scores(labels.size());
  for (std::int64_t i = 0; i < kStretches; ++i) std::fill_n(scores.begin() + i * kApart, 520, i % 3 == 0 ? 0.5F : 1.0F);
  labels.back() = 1;
  scores.back() = 0.5F;
  const Batch batch{std::ssize(labels), {{column(labels)}}, {{column(scores)}}};
  backend_->load(batch);
  const Step step = backend_->measure({.goals = {{Goal::Kind::recall_at_least, 1}}}).choices.front().step;
  EXPECT_EQ(std::pair(step.above.fp, step.at.fp), std::pair(200 * 520.0, 300 * 520.0));
}

TEST_P(LargeInputs, OneSixteenBitValueFillsItsCounter) {
  Samples samples(4);
  const Column labels = samples.labels(2'300'000, 0.01);
  Batch batch{labels.size, {{labels}}, {}};
  batch.jobs.assign(2, {samples.scores(labels, Shape::constant, Type::float16)});
  expect_areas_of_cpu(*backend_, workers_, batch);
}

TEST_P(LargeInputs, ClassesOfVeryDifferentSizes) {
  Samples samples(7);
  const Column labels = samples.ids(40'000, 3);
  Batch batch{labels.size, {}, {}};
  for (int k = 0; k < 4; ++k) {
    batch.truths.push_back({labels, k});
    batch.jobs.push_back({samples.scores(samples.labels(labels.size, 0.5), kShapes.at(3 * k + 1)), k == 2, k});
  }
  expect_parity(batch);
}

TEST_P(LargeInputs, MoreJobsThanAGridHasRows) {
  Samples samples(5);
  const Column labels = samples.labels(8, 0.5);
  const Column scores = samples.scores(samples.labels(70'008, 0.5), Shape::logit);
  Batch batch{labels.size, {{labels}}, {}, samples.weights(labels.size)};
  for (int job = 0; job < 70'000; ++job) batch.jobs.push_back({scores.rows(job, labels.size)});
  expect_same_answers(*backend_, batch, {.areas = {{}}});
}

TEST_P(LargeInputs, HundredsOfQuestions) {
  Samples samples(6);
  const Column labels = samples.labels(60'000, 0.4);
  Questions questions;
  for (int i = 1; i <= 101; ++i) {
    questions.areas.push_back({.kind = Area::Kind::pr_step, .negative_weight = 1.0 * i});
    questions.goals.push_back({Goal::Kind::f_score, 0, 1, 1.0 * i});
  }
  expect_same_answers(*backend_, {labels.size, {{labels}}, {{samples.scores(labels, Shape::logit)}}}, questions);
}

}  // namespace
}  // namespace scoresweep::detail
