// Chooses a method for each estimate, and works out its limits.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "support/workers.hpp"
#include "uncertainty/bootstrap/replicates.hpp"

namespace scoresweep::detail {

/// What a binary or a multiclass evaluation supplies for its intervals. Models are numbered as in its tables.
class IntervalSource {
 public:
  virtual ~IntervalSource() = default;

  /// Runs the paired DeLong test, where it can. It comes before the other calls.
  virtual void pair_with(std::size_t baseline) = 0;

  /// None where only the bootstrap gives one. Threads call these two at once.
  [[nodiscard]] virtual std::optional<Interval> interval(std::size_t model, const Estimate& estimate) const = 0;
  /// Of `delta`, the model's value less the baseline's.
  [[nodiscard]] virtual std::optional<Interval> paired_interval(std::size_t model, const Estimate& estimate,
                                                                double delta) const = 0;

  /// Draws the replicates. All models get the same buckets.
  virtual void resample(std::size_t model, Replicates& replicates) = 0;
};

/// Finds each interval by its closed form or else by the bootstrap, a model at a time, and records the defaults that it
/// took. `memory` bounds the bytes that hold replicates' values. Throws InputError where those, or the work, would be
/// too much.
std::vector<Note> estimate_all(EstimateIndex& index, const Uncertainty& asked, std::optional<std::size_t> baseline,
                               IntervalSource& source, Workers& workers, std::int64_t memory, Settings& settings);

}  // namespace scoresweep::detail
