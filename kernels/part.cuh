// What builders and reductions do with a part on the device: read keys, write steps, and find their sweeps.
#pragma once

#include <algorithm>

#include "algorithms.cuh"
#include "part.hpp"
#include "rows.cuh"

namespace scoresweep::detail::gpu {

/// Sorts last. Only a NaN could have it, so it can stand for no row.
template <class Key>
constexpr Key kLastKey = ~Key{0};

template <class Key>
__device__ Key checked_key(const DeviceJob& job, std::int64_t row, int* invalid) {
  const Key key = key_of<Key>(value_at<ScoreOf<Key>>(job.scores, row), job.lower);
  if (is_nan_key(key)) set_flag(invalid);
  return key;
}

/// One score of a part. They are numbered by job, then by row.
struct Element {
  Count job;
  Count row;

  __device__ Element(std::int64_t number, std::int64_t per_job)
      : job(static_cast<Count>(number) / static_cast<Count>(per_job)),
        row(static_cast<Count>(number) - job * static_cast<Count>(per_job)) {}
};

/// A running total of some kind of rows, and of the steps of sweeps.
struct Progress {
  Count rows = 0;
  Count steps = 0;

  __host__ __device__ friend Progress operator+(Progress a, Progress b) { return {a.rows + b.rows, a.steps + b.steps}; }
};

/// A row's class, and its place among the rows of that class.
struct PlaceInClass {
  bool positive;
  Count place;

  __device__ PlaceInClass(const Rows& rows, int truth, Count row)
      : positive(is_positive(rows, truth, row)),
        place(positive ? positives_before(rows, truth, row) : row - positives_before(rows, truth, row)) {}
};

/// Where the run of equal keys that holds `keys[i]` begins, not before `first`. Its cost follows the run's length.
template <class Key>
__device__ std::int64_t start_of_run(const Key* keys, std::int64_t first, std::int64_t i) {
  const Key key = keys[i];
  std::int64_t reach = 1;
  for (; i - reach >= first && keys[i - reach] == key; reach *= 2) i -= reach;
  const std::int64_t from = std::max(first, i - reach + 1);
  return from + first_where(i - from, [&](std::int64_t k) { return keys[from + k] == key; });
}

/// Finds whose work a thread has, where work is laid out in the order of steps: the last sweep for which
/// `has_begun(sweep, offset)`. That must hold for the first sweep.
template <class HasBegun>
__device__ std::int64_t last_sweep_from(const Sweeps& sweeps, HasBegun has_begun) {
  return first_where(sweeps.count - 1,
                     [&](std::int64_t i) { return !has_begun(i + 1, sweeps.offset_of(sweeps.list[i + 1])); });
}

/// Takes the masses within the part, and adds what lies above it.
__device__ inline void write_step(const Part& part, const Sweeps& sweeps, std::int64_t sweep, std::int64_t step,
                                  WideKey key, Masses at, Mass fp_above) {
  const Masses start = part.surroundings != nullptr ? part.surroundings[sweep].start : Masses{};
  const Counts counts = to_counts(start + at, part.rows.weighted);
  sweeps.key[step] = key;
  sweeps.tp[step] = counts.tp;
  sweeps.fp_above[step] = to_double(start.fp + fp_above, part.rows.weighted);
  sweeps.fp[step] = counts.fp;
}

/// Calls `write(i)` for each `i` below `count`, and fills in the list of sweeps. `steps_before` is also asked about the
/// sweep past the last.
template <class StepsBefore, class Write>
void write_sweeps(Context& context, const Part& part, const Sweeps& sweeps, StepsBefore steps_before,
                  std::int64_t count, Write write) {
  const auto list = [=] __device__(std::int64_t sweep) {
    const Rows& rows = part.rows;
    const Masses own = rows.totals[part.jobs[sweep / rows.segments].truth * rows.segments + sweep % rows.segments];
    const Surroundings around = part.surroundings != nullptr ? part.surroundings[sweep] : Surroundings{{}, own};
    const std::int64_t first = steps_before(sweep);
    sweeps.list[sweep] = {sweeps.key + first,
                          sweeps.tp + first,
                          sweeps.fp_above + first,
                          sweeps.fp + first,
                          steps_before(sweep + 1) - first,
                          to_counts(around.start, rows.weighted),
                          to_counts(around.total, rows.weighted)};
  };
  run_loops(context, Loop{sweeps.count, list}, Loop{count, write});
}

}  // namespace scoresweep::detail::gpu
