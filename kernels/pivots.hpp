// What the rank, block and split builders share. A job's pivots are the keys of its positives and its probes. Once
// they are sorted, its sweep needs only the number of negatives above and at each.
#pragma once

#include <cstdint>

#include "part.hpp"

namespace scoresweep::detail::gpu {

/// Lists of `most_pivots()` keys, one for each job. Shorter ones are padded with the last key.
template <class Key>
struct Pivots {
  /// Takes scratch memory, and fills in only the probes and the padding. Each list starts with room for the positives.
  static Key* without_positives(Context& context, const Part& part);

  /// The same with the positives, which are taken to be few.
  static Key* gather(Context& context, const Part& part);

  /// `tallies` has two counts for each sorted pivot: the negatives between it and the one before, and those tied with
  /// it. The first of equal pivots has them all.
  static void write_from_tallies(Context& context, const Part& part, const Key* pivots, const Count* tallies,
                                 const Sweeps& sweeps);

  /// `negatives` has a sorted list of `most_negatives()` keys for each job.
  static void write_from_negatives(Context& context, const Part& part, const Key* pivots, const Key* negatives,
                                   const Sweeps& sweeps);
};

/// The scratch memory that writing a job's sweep needs.
constexpr std::int64_t pivot_writing_bytes(const Workload& workload) {
  return workload.most_pivots() * (2 * sizeof(Count) + 1);
}

constexpr bool suits_pivots(const Workload& workload) {
  return workload.is_plain() && !workload.complete && workload.rows > 0 && workload.most_pivots() <= kMaxElements;
}

constexpr std::int64_t pivot_count(const Workload& workload, const DeviceJob& job) {
  return job.positives + workload.probes;
}

}  // namespace scoresweep::detail::gpu
