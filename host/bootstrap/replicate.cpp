#include "bootstrap/replicate.hpp"

#include <algorithm>

#include "bootstrap/host_redrawer.hpp"
#include "cpu/calibrate.hpp"

namespace scoresweep::detail {

Replicate::Replicate(const Lineups& lineups, const Population& population, Redrawer* on_device)
    : lineups_(lineups),
      population_(population),
      draws_(population),
      on_host_(on_device == nullptr ? make_host_redrawer(lineups.all(), draws_) : nullptr),
      redrawer_(on_device == nullptr ? on_host_.get() : on_device) {}

bool Replicate::is_empty() {
  constexpr std::int64_t kNeverEmpty = 64;  // the chance is e^-64
  bool empty = population_.size() < kNeverEmpty;
  if (empty)
    draws_.visit(
        [&](const auto* draws) { empty = std::count(draws, draws + population_.size(), 0) == population_.size(); });
  return empty;
}

Column Replicate::weights() {
  if (!weights_.empty()) return column(weights_);
  weights_.resize(population_.rows());
  draws_.visit([&](const auto* draws) {
    for (std::int64_t row = 0; row < population_.rows(); ++row) {
      weights_[row] = draws[population_.member_of_row(row)] * population_.weight_of_row(row);
    }
  });
  return column(weights_);
}

void Replicate::draw(DrawKey key) {
  loaded_ = 0;
  weights_.clear();
  draws_.select(key);
  redrawer_->draw(key);
}

Census Replicate::load(const Batch& batch) {
  batch_ = &batch;
  ++loaded_;
  Census census = stage().census;
  const std::size_t segments = census.rows.size();
  for (std::size_t job = 0; job < stage().truths.size(); ++job) {
    const std::size_t lineup = stage().first_lineup + job;
    const std::vector<Mass> sums = redrawer_->sums_before(lineup, lineups_.all()[lineup].starts);
    for (std::size_t segment = 0; segment < segments; ++segment) {
      const Mass* own = &sums[2 * segment];
      census.totals[stage().truths[job] * segments + segment] = {own[1] - own[0], own[2] - own[1]};
    }
  }
  return census;
}

Answers Replicate::measure(const Questions& questions) {
  const std::int64_t segments = std::ssize(stage().census.rows);
  Answers answers(std::ssize(stage().truths) * segments, questions);
  for (std::int64_t job = 0; job < std::ssize(stage().truths); ++job) {
    const std::size_t lineup = stage().first_lineup + job;
    redrawer_->reduce(lineup, questions, answers, job * segments);
    if (questions.probe_count() == 0) continue;
    count_at(questions.probes[job], lineup, &answers.probed[job * segments * questions.probe_count()]);
  }
  if (questions.calibration) answers.calibration = calibrate(*questions.calibration);
  return answers;
}

/// The sums are in larger units than the census says, which the metrics, all ratios, do not notice.
CalibrationSums Replicate::calibrate(Binning binning) {
  constexpr int kDrawBits = 4;
  const Units units = stage().census.units;
  Batch drawn = *batch_;
  drawn.weights = weights();
  Workers alone(1);
  return cpu::calibrate(drawn, {units.positive_exponent + kDrawBits, units.negative_exponent + kDrawBits}, binning,
                        alone);
}

void Replicate::count_at(std::span<const WideKey> probes, std::size_t lineup, Counts* probed) {
  const Lineup& rows = lineups_.all()[lineup];
  std::vector<std::uint32_t> positions;
  for (std::int64_t segment = 0; segment < rows.segments(); ++segment) {
    for (const WideKey probe : probes) {
      for (const int side : {0, 1}) {
        positions.push_back(rows.starts[2 * segment + side]);
        positions.push_back(lineups_.position(lineup, segment, side, probe));
      }
    }
  }
  const std::vector<Mass> sums = redrawer_->sums_before(lineup, positions);
  for (std::size_t i = 0; i < sums.size(); i += 4) {
    *probed++ = to_counts({sums[i + 1] - sums[i], sums[i + 3] - sums[i + 2]}, !rows.masses.empty());
  }
}

}  // namespace scoresweep::detail
