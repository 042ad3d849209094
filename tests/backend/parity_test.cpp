#include "backend/parity.hpp"

#include <cmath>

#include "backend/parity_checks.hpp"
#include "helpers/samples.hpp"

namespace scoresweep::detail {
namespace {

Batch one_job(const Column& labels, const Column& scores, bool lower = false) {
  return {labels.size, {{labels}}, {{scores, lower}}};
}

TEST_P(Parity, EveryShapeAndType) {
  Samples samples(1);
  for (const Shape shape : kShapes) {
    for (const Type type : kScoreTypes) {
      SCOPED_TRACE(testing::Message() << "shape " << static_cast<int>(shape) << ", type " << static_cast<int>(type));
      const Column labels = samples.labels(1 + samples.below(9000), samples.below(3) == 0 ? 0.5 : 0.05);
      expect_parity(one_job(labels, samples.scores(labels, shape, type), samples.below(2) == 0));
    }
  }
}

TEST_P(Parity, EveryShapeAtSize) {
  Samples samples(2);
  const std::int64_t rows = std::min<std::int64_t>(300'000, GetParam().most_rows);
  for (const Shape shape : kShapes) {
    SCOPED_TRACE(testing::Message() << "shape " << static_cast<int>(shape));
    const Column labels = samples.labels(rows - samples.below(100), std::array{0.01, 0.1, 0.5}.at(samples.below(3)));
    expect_parity(one_job(labels, samples.scores(labels, shape, kScoreTypes.at(1 + samples.below(3)))));
  }
}

TEST_P(Parity, EveryPrevalence) {
  Samples samples(3);
  for (const double prevalence : {0.0, 0.0005, 0.2, 0.95, 1.0}) {
    for (const Type type : {Type::bfloat16, Type::float32, Type::float64}) {
      SCOPED_TRACE(prevalence);
      const Column labels = samples.labels(12'345, prevalence);
      expect_parity(one_job(labels, samples.scores(labels, Shape::logit, type)));
    }
  }
}

TEST_P(Parity, RowsAroundPowersOfTwo) {
  Samples samples(4);
  for (std::int64_t edge = 1; edge <= 1 << 17; edge *= 2) {
    for (const std::int64_t rows : {edge - 1, edge, edge + 1}) {
      const Column labels = samples.labels(rows, 0.1);
      expect_parity(one_job(labels, samples.scores(labels, Shape::probability)));
    }
  }
}

TEST_P(Parity, PositivesAroundPowersOfTwo) {
  Samples samples(5);
  for (std::int64_t edge = 2; edge <= 1 << 14; edge *= 2) {
    for (const std::int64_t positives : {edge - 1, edge, edge + 1}) {
      std::vector<double> values(3 * positives);
      for (std::int64_t i = 0; i < positives; ++i) values[3 * i + 1] = 1;
      const Column labels = samples.store(values, Type::uint8);
      const Batch batch = one_job(labels, samples.scores(labels, Shape::logit));
      // Probes become pivots too, so ask without them.
      if (fits(batch.rows)) expect_same_result(*backend_, batch, full_query(false));
    }
  }
}

TEST_P(Parity, UnalignedAndStridedViews) {
  Samples samples(6);
  for (const Layout layout : {Layout{1, 1}, Layout{3, 1}, Layout{0, 2}, Layout{5, 7}, Layout{0, -1}, Layout{2, -3}}) {
    for (const Type type : kScoreTypes) {
      const Column labels = samples.labels(4099, 0.1, Type::uint8, samples.below(2) == 0 ? layout : Layout{});
      expect_parity(one_job(labels, samples.scores(labels, Shape::logit, type, layout)));
    }
  }
  const Column labels = samples.labels(1000, 0.1, Type::uint8, {1, 1});
  expect_parity(one_job(labels, samples.scores(labels, Shape::logit)));
  expect_parity(one_job(labels, samples.scores(labels, Shape::logit, Type::float32, {0, 0})));
}

TEST_P(Parity, CalibrationSumsAreIdentical) {
  Samples samples(21);
  for (const Shape shape : kShapes) {
    SCOPED_TRACE(testing::Message() << "shape " << static_cast<int>(shape));
    const std::int64_t rows = std::min<std::int64_t>(shape <= Shape::logit ? 270'000 : 5000, GetParam().most_rows);
    const Column labels = samples.labels(rows - samples.below(100), 0.2);
    Batch batch{labels.size, {{labels}, {samples.ids(labels.size, 3), 1}}};
    for (const Type type : kScoreTypes) {
      const Column scores = samples.scores(labels, shape, type, {samples.below(2), 1 + samples.below(2)});
      batch.jobs.push_back({scores, samples.below(2) == 0, static_cast<int>(samples.below(2))});
    }
    const auto number = static_cast<int>(shape);
    const std::int64_t segments = number % 3 == 1 ? 3 : 400;
    if (number % 2 == 0) batch.weights = samples.weights(labels.size);
    if (number % 3 != 0) batch.segments = {samples.ids(labels.size, segments), segments};
    for (const Binning binning : {Binning{10, false}, Binning{7, true}}) {
      expect_same_result(*backend_, batch, {.calibration = binning});
    }
  }
}

TEST_P(Parity, EveryLabelType) {
  Samples samples(7);
  for (int type = 0; type <= static_cast<int>(Type::float64); ++type) {
    const Column labels = samples.labels(3001, 0.1, static_cast<Type>(type));
    expect_parity(one_job(labels, samples.scores(labels, Shape::probability)));
  }
}

TEST_P(Parity, ManyModelsOfMixedTypes) {
  Samples samples(8);
  for (const auto [rows, models] : {std::pair{700, 70}, std::pair{20'011, 9}, std::pair{150'001, 3}}) {
    const Column labels = samples.labels(rows, 0.07);
    Batch batch{rows, {{labels}}, {}};
    for (int model = 0; model < models; ++model) {
      const Type type = model % 2 == 0 ? Type::float32 : kScoreTypes.at(samples.below(4));
      batch.jobs.push_back({samples.scores(labels, kShapes.at(model % kShapes.size()), type), model % 3 == 0});
    }
    expect_parity(batch);
  }
}

TEST_P(Parity, ClassesAgainstTheRest) {
  Samples samples(9);
  constexpr int kRows = 5003;
  constexpr int kClasses = 12;  // the last is never true
  const Column labels = samples.ids(kRows, kClasses - 1, Type::int64);
  const Column matrix = samples.scores(samples.labels(kRows * kClasses, 0.5), Shape::logit);
  Batch batch{kRows, {}, {}};
  for (int k = 0; k < kClasses; ++k) {
    batch.truths.push_back({labels, k});
    batch.jobs.push_back({{matrix.rows(k, 1).data, matrix.type, kRows, kClasses}, false, k});
  }
  batch.truths.push_back({samples.labels(kRows, 0.3)});
  batch.jobs.push_back({batch.jobs.front().scores, true, kClasses});
  expect_parity(batch);
  batch.segments = {samples.ids(kRows, 3), 3};
  expect_parity(batch);
  batch.weights = samples.weights(kRows);
  expect_parity(batch);
}

TEST_P(Parity, Weights) {
  Samples samples(10);
  for (const Shape shape : kShapes) {
    SCOPED_TRACE(testing::Message() << "shape " << static_cast<int>(shape));
    const std::int64_t rows = shape == Shape::logit || shape == Shape::rounded ? 200'003 : 1 + samples.below(9000);
    const Column labels = samples.labels(rows, samples.below(2) == 0 ? 0.5 : 0.05);
    Batch batch = one_job(labels, samples.scores(labels, shape, kScoreTypes.at(samples.below(4))));
    batch.weights =
        samples.weights(rows, samples.below(2) == 0 ? Type::float32 : Type::float64, {1, 1 + samples.below(2)});
    expect_parity(batch);
  }
  const Column labels = samples.labels(2000, 0.2);
  Batch batch = one_job(labels, samples.scores(labels, Shape::logit));
  batch.weights = samples.ids(2000, 5, Type::int64);
  expect_parity(batch);
}

TEST_P(Parity, Segments) {
  Samples samples(11);
  for (const auto [rows, count] :
       {std::pair{50, 1}, {50, 200}, {9000, 7}, {9000, 3000}, {250'000, 2}, {140'000, 20'000}}) {
    for (const bool weighted : {false, true}) {
      SCOPED_TRACE(testing::Message() << count << " segments, weighted " << weighted);
      const Column labels = samples.labels(rows, 0.1);
      Batch batch = one_job(labels, samples.scores(labels, Shape::rounded, kScoreTypes.at(samples.below(4))));
      batch.jobs.push_back({samples.scores(labels, Shape::logit), true});
      batch.segments = {samples.ids(rows, count, weighted ? Type::int64 : Type::int32), count};
      if (weighted) batch.weights = samples.weights(rows);
      expect_parity(batch);
    }
  }
}

TEST_P(Parity, RangeOfALongerSweep) {
  Samples samples(12);
  for (const int segments : {1, 4}) {
    for (const bool weighted : {false, true}) {
      for (const Type type : {Type::bfloat16, Type::float32, Type::float64}) {
        const Column labels = samples.labels(6000, 0.1);
        Batch batch = one_job(labels, samples.scores(labels, Shape::logit, type));
        batch.jobs.push_back({samples.scores(labels, Shape::rounded, type)});
        if (segments > 1) batch.segments = {samples.ids(batch.rows, segments), segments};
        if (weighted)
          std::tie(batch.weights, batch.units) = std::pair(samples.weights(batch.rows), WeightUnits{40, 45});
        const LabelTotals counted = make_reference_backend()->load(batch);
        std::vector<RangeCarry> carry;
        for (std::int64_t sweep = 0; sweep < batch.sweep_count(); ++sweep) {
          // More than 2^32 rows above, and some below.
          const FixedSums own = counted.totals[sweep % segments];
          const FixedSums start =
              sweep == 0 ? FixedSums{own.pos, own.neg / 50} : FixedSums{own.pos << 24, own.neg << 21};
          carry.push_back({start, start + own + FixedSums{own.pos / 20, own.neg * 9}});
        }
        const auto probes = some_probes(batch);
        for (const bool complete : {false, true}) {
          SweepQuery query = full_query(complete);
          query.probes.assign(probes.begin(), probes.end());
          query.carry = carry;
          // What a range starts past has been met in the range above.
          std::erase_if(query.objectives,
                        [](const Objective& objective) { return objective.is_search() && objective.target < 1; });
          std::erase_if(query.objectives,
                        [](const Objective& objective) { return objective.kind == Objective::Kind::flagged_at_least; });
          expect_same_result(*backend_, batch, query);
        }
      }
    }
  }
}

TEST_P(Parity, TopRowsWithoutCurves) {
  Samples samples(15);
  for (const Shape shape : {Shape::probability, Shape::rounded, Shape::special, Shape::clustered}) {
    SCOPED_TRACE(testing::Message() << "shape " << static_cast<int>(shape));
    const Column labels = samples.labels(20'003, 0.05);
    Batch batch = one_job(labels, samples.scores(labels, shape));
    batch.jobs.push_back({samples.scores(labels, shape), true});
    SweepQuery query{.areas = {{Area::Kind::roc}}, .complete = true};
    for (const double top : {1.0, 2.5, 700.0, 20'002.0, 1e9}) {
      query.objectives.insert(query.objectives.end(), {{Objective::Kind::flagged_at_least, top},
                                                       {Objective::Kind::flagged_at_least, top, 0.25, 3}});
    }
    const auto probes = some_probes(batch);
    query.probes.assign(probes.begin(), probes.end());
    expect_same_result(*backend_, batch, query, false);
  }
}

TEST_P(Parity, SharesOfTheRows) {
  Samples samples(17);
  for (const Shape shape : {Shape::probability, Shape::rounded, Shape::special, Shape::clustered}) {
    SCOPED_TRACE(testing::Message() << "shape " << static_cast<int>(shape));
    const Column labels = samples.labels(20'003, 0.05);
    Batch batch = one_job(labels, samples.scores(labels, shape));
    batch.jobs.push_back({samples.scores(labels, shape), true});
    SweepQuery query{.complete = true};
    for (const double share : {0.0, 0.0001, 0.01, 0.5, 1.0}) {
      query.objectives.insert(query.objectives.end(), {{Objective::Kind::flagged_at_most, share},
                                                       {Objective::Kind::flagged_at_most, share, 0.25, 3}});
    }
    const auto probes = some_probes(batch);
    query.probes.assign(probes.begin(), probes.end());
    expect_same_result(*backend_, batch, query, false);
    // Alone, this objective would let a builder skip most scores.
    query.objectives.push_back({Objective::Kind::flagged_at_least, 700});
    expect_same_result(*backend_, batch, query, false);
  }
}

TEST_P(Parity, MoreOfOneClassThanAFloatCanCount) {
  constexpr std::int64_t kRows = (1 << 24) + (1 << 20) + 3;
  if (!fits(kRows)) GTEST_SKIP() << "too many rows for this back end";
  std::vector<std::uint8_t> labels(kRows);
  std::vector<float> scores(kRows);
  for (std::int64_t row = 0; row < kRows; ++row) {
    labels[row] = row % 64 == 5 ? 1 : 0;
    scores[row] = row % 1024 == 5 ? static_cast<float>(row) : 0.5F;
  }
  const Batch batch = one_job(column(labels), column(scores));
  const FixedSums total = backend_->load(batch).totals.front();
  const std::vector<WideKey> probes = {key_of<std::uint32_t>(0.75F, false), key_of<std::uint32_t>(0.5F, false)};
  const SweepResult result = backend_->measure({.areas = {{}}, .probes = {probes}});
  constexpr std::int64_t kPositives = kRows / 64;
  EXPECT_TRUE(total.pos == kPositives && total.neg == kRows - kPositives);
  EXPECT_EQ(std::pair(result.probed[0].pos, result.probed[0].neg), std::pair(kPositives / 16.0, 0.0));
  EXPECT_EQ(std::pair(result.probed[1].pos, result.probed[1].neg),
            std::pair(1.0 * kPositives, 1.0 * (kRows - kPositives)));
  EXPECT_DOUBLE_EQ(result.areas[0].sum / result.areas[0].weight, 1.0 / 16 + 15.0 / 32);
}

TEST_P(Parity, ResultsRepeatBitForBit) {
  Samples samples(13);
  const Column labels = samples.labels(std::min<std::int64_t>(400'000, GetParam().most_rows), 0.1);
  Batch batch = one_job(labels, samples.scores(labels, Shape::probability));
  for (int weighted = 0; weighted < 2; ++weighted, batch.weights = samples.weights(batch.rows)) {
    const auto sums = [&] {
      backend_->load(batch);
      std::vector<double> found;
      for (const Mean& mean : backend_->measure(full_query(false)).areas) found.push_back(mean.sum);
      return found;
    };
    EXPECT_EQ(sums(), sums());
  }
}

TEST_P(Parity, InvalidRowsAreRefused) {
  Samples samples(14);
  constexpr int kRows = 5001;
  const Column labels = samples.labels(kRows, 0.1);
  const Batch valid = one_job(labels, samples.scores(labels, Shape::logit));
  const auto with = [&](const Column& column, std::int64_t row, double value) {
    std::vector<double> values(kRows);
    for (std::int64_t i = 0; i < kRows; ++i) values[i] = i == row ? value : value_at(column, i);
    return samples.store(values, column.type);
  };
  const auto expect_refused = [&](const Batch& batch) {
    for (const bool complete : {false, true}) {
      EXPECT_THROW((backend_->load(batch), backend_->measure(full_query(complete))), InvalidRows);
    }
  };
  for (const std::int64_t row : {0, 2500, kRows - 1}) {
    SCOPED_TRACE(row);
    for (const Type type : kScoreTypes) {
      for (const double label : {0.0, 1.0}) {
        const Column scores = with(samples.scores(labels, Shape::logit, type), row, label == 0 ? NAN : -NAN);
        Batch batch = one_job(with(labels, row, label), scores);
        expect_refused(batch);
        batch.weights = with(samples.weights(kRows), row, 0);
        expect_refused(batch);
      }
    }
    expect_refused(one_job(samples.labels(kRows, 0), with(valid.jobs[0].scores, row, NAN)));
    expect_refused(one_job(with(labels, row, 2), valid.jobs[0].scores));
    expect_refused(one_job(with(samples.labels(kRows, 0.1, Type::int64), row, 256), valid.jobs[0].scores));
    expect_refused(one_job(with(samples.labels(kRows, 0.1, Type::float32), row, 0.5), valid.jobs[0].scores));
    for (const double weight : {-1.0, HUGE_VAL, static_cast<double>(NAN)}) {
      Batch batch = valid;
      batch.weights = with(samples.weights(kRows), row, weight);
      expect_refused(batch);
    }
    for (const double id : {-1.0, 5.0, 0x1p32}) {
      Batch batch = valid;
      batch.segments = {with(samples.ids(kRows, 5, Type::int64), row, id), 5};
      expect_refused(batch);
    }
  }
  expect_parity(valid);
}

}  // namespace
}  // namespace scoresweep::detail
