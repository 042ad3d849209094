#include "cli/synthetic.hpp"

#include <hwy/base.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <span>

#include "support/workers.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kBlockRows = 1 << 16;  // each block of each model has its own stream of random numbers

void draw_labels(std::span<std::uint8_t> labels, double prevalence) {
  const std::int64_t rows = std::ssize(labels);
  const std::int64_t positives = std::clamp<std::int64_t>(std::llround(prevalence * rows), 1, rows - 1);
  const std::uint8_t rarer = positives <= rows / 2 ? 1 : 0;
  std::ranges::fill(labels, 1 - rarer);
  std::mt19937_64 random(rows);
  std::uniform_int_distribution<std::int64_t> any_row(0, rows - 1);
  for (std::int64_t left = std::min(positives, rows - positives); left > 0;) {
    if (std::exchange(labels[any_row(random)], rarer) != rarer) --left;
  }
}

double shaped(double logit, Shape shape) {
  if (shape == Shape::logits) return logit;
  if (shape == Shape::constant) return 0.5;
  const double probability = 1 / (1 + std::exp(shape == Shape::saturated ? -8 * logit : -logit));
  return shape == Shape::rounded ? std::round(100 * probability) / 100 : probability;
}

template <class Score>
void draw_scores(const Recipe& recipe, const std::uint8_t* labels, Score* scores, Workers& workers) {
  const std::int64_t blocks = (recipe.rows + kBlockRows - 1) / kBlockRows;
  workers.run(std::ssize(recipe.models) * blocks, [&](std::int64_t task, int) {
    const std::int64_t model = task / blocks;
    const std::int64_t first = task % blocks * kBlockRows;
    const double separation = recipe.shape == Shape::useless ? 0 : recipe.models[model].separation;
    std::mt19937_64 random(task);
    std::normal_distribution<double> noise;
    for (std::int64_t row = first; row < std::min(first + kBlockRows, recipe.rows); ++row) {
      const double logit = 1.5 * (noise(random) + separation * labels[row]) - 3;
      scores[model * recipe.rows + row] = hwy::ConvertScalarTo<Score>(shaped(logit, recipe.shape));
    }
  });
}

/// Puts the rows in order of the first model's score, and gives every model those scores.
template <class Score>
void sort_rows(const Recipe& recipe, std::uint8_t* labels, Score* scores) {
  std::vector<std::pair<double, std::uint8_t>> rows(recipe.rows);
  for (std::int64_t row = 0; row < recipe.rows; ++row) {
    rows[row] = {hwy::ConvertScalarTo<double>(scores[row]), labels[row]};
  }
  std::ranges::sort(rows);
  for (std::int64_t row = 0; row < recipe.rows; ++row) {
    scores[row] = hwy::ConvertScalarTo<Score>(rows[row].first);
    labels[row] = rows[row].second;
  }
  for (std::size_t model = 1; model < recipe.models.size(); ++model) {
    std::copy_n(scores, recipe.rows, scores + model * recipe.rows);
  }
}

}  // namespace

SyntheticData::SyntheticData(const Recipe& recipe, int threads) {
  auto* labels = labels_.reserve<std::uint8_t>(recipe.rows);
  draw_labels(std::span(labels, recipe.rows), recipe.prevalence);
  dataset_.labels = {labels, Type::uint8, recipe.rows};

  Workers workers(threads);
  const auto fill = [&]<class Score>(Score) {
    auto* scores = scores_.reserve<Score>(recipe.rows * std::ssize(recipe.models));
    draw_scores(recipe, labels, scores, workers);
    if (recipe.shape == Shape::sorted) sort_rows(recipe, labels, scores);
    for (const SyntheticModel& model : recipe.models) {
      dataset_.models.push_back({model.name, {scores, recipe.type, recipe.rows}});
      scores += recipe.rows;
    }
  };
  switch (recipe.type) {
    case Type::float16: fill(hwy::float16_t()); break;
    case Type::bfloat16: fill(hwy::bfloat16_t()); break;
    case Type::float32: fill(float()); break;
    default: fill(double());
  }
}

}  // namespace scoresweep::detail
