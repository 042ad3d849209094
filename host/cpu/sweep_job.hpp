#pragma once

#include "cpu/pieces.hpp"

namespace scoresweep::detail::cpu {

/// One call of `measure`, as the builders see it. Jobs write to their own parts of `answers`.
struct Errand {
  const Batch& batch;
  const Census& census;
  const Bins& bins;
  const Questions& questions;
  Answers& answers;

  [[nodiscard]] std::optional<Units> units() const {
    return batch.weights ? std::optional(census.units) : std::nullopt;
  }
  [[nodiscard]] Surroundings surroundings(std::int64_t job, std::int64_t segment) const;

  /// Answers the probes from `first` to `last` of a job's list, and hands the sweep on if that is asked for.
  void deliver(std::int64_t job, std::int64_t segment, const Sweep& range, std::int64_t first, std::int64_t last) const;
};

/// The way of every job but those of 16-bit scores: deal its rows into pieces, then rank and reduce each in cache.
template <class Key>
void sweep_job(Pieces<Key>& pieces, const Errand& errand, std::int64_t job, bool complete, Workers& workers);

}  // namespace scoresweep::detail::cpu
