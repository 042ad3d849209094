#include "part.cuh"
#include "pivots.hpp"

namespace scoresweep::detail::gpu {
namespace {

struct NegativesAt {
  Count above;
  Count tied;
};

/// These two number the steps, and count a job's negatives at its pivot number `pivot`, the last of a run.
template <class Key>
struct FromTallies {
  const Count* tallies;
  const Progress* before;  ///< negatives, over all jobs' pivots

  __device__ Count steps_before(std::int64_t pivot) const { return before[pivot].steps; }
  __device__ NegativesAt negatives_at(const Part& part, const Key* pivots, Count job, std::int64_t pivot) const {
    const std::int64_t first = job * part.workload.most_pivots();
    const Count tied = tallies[2 * start_of_run(pivots, first, pivot) + 1];
    return {before[pivot + 1].rows - before[first].rows - tied, tied};
  }
};

template <class Key>
struct FromNegatives {
  const Key* negatives;
  const Count* steps;

  __device__ Count steps_before(std::int64_t pivot) const { return steps[pivot]; }
  __device__ NegativesAt negatives_at(const Part& part, const Key* pivots, Count job, std::int64_t pivot) const {
    const Key* own = negatives + job * part.workload.most_negatives();
    const Key key = pivots[pivot];
    const std::int64_t count = part.rows.count - part.jobs[job].positives;
    const std::int64_t end = first_where(count, [&](std::int64_t i) { return own[i] > key; });
    const std::int64_t above = end > 0 && own[end - 1] == key ? start_of_run(own, 0, end - 1) : end;
    return {static_cast<Count>(above), static_cast<Count>(end - above)};
  }
};

/// A probe past every key of this width flags as much as the last one does.
template <class Key>
__device__ Key probe_of(const Part& part, std::int64_t job, std::int64_t probe) {
  return static_cast<Key>(std::min(part.probes[job * part.workload.probes + probe], WideKey{kLastKey<Key>}));
}

/// Each run of equal pivots is one step. Without a branch, as a scan's terms should be.
template <class Key>
__device__ Count ends_run(const Part& part, const Key* pivots, std::int64_t i) {
  const std::int64_t length = part.workload.most_pivots();
  const Element pivot(i, length);
  const std::int64_t left = pivot_count(part.workload, part.jobs[pivot.job]) - pivot.row;
  const bool differs = pivots[i] != pivots[pivot.row + 1 < length ? i + 1 : i];
  return left == 1 || (left > 1 && differs);
}

template <class Key, class Source>
void write_pivot_steps(Context& context, const Part& part, const Key* pivots, const Sweeps& sweeps, Source source) {
  const std::int64_t length = part.workload.most_pivots();
  const auto steps_before = [=] __device__(std::int64_t job) { return source.steps_before(job * length); };
  write_sweeps(context, part, sweeps, steps_before, part.job_count * length, [=] __device__(std::int64_t i) {
    const Count step = source.steps_before(i);
    if (source.steps_before(i + 1) == step) return;
    const Element pivot(i, length);
    const Key key = pivots[i];
    const auto probes = static_cast<Count>(
        first_where(part.workload.probes, [&](std::int64_t k) { return probe_of<Key>(part, pivot.job, k) > key; }));
    const NegativesAt negatives = source.negatives_at(part, pivots, pivot.job, i);
    write_step(part, sweeps, pivot.job, step, key, {pivot.row + 1 - probes, negatives.above + negatives.tied},
               negatives.above);
  });
}

}  // namespace

template <class Key>
Key* Pivots<Key>::without_positives(Context& context, const Part& part) {
  const std::int64_t length = part.workload.most_pivots();
  auto* pivots = context.scratch.take<Key>(part.job_count * length);
  if (part.workload.fewest_positives < part.workload.most_positives) {
    context.fill_bytes(pivots, part.job_count * length, 0xff);
  }
  for_each_index(context, part.job_count * part.workload.probes, [=] __device__(std::int64_t i) {
    const Element probe(i, part.workload.probes);
    pivots[probe.job * length + part.jobs[probe.job].positives + probe.row] = probe_of<Key>(part, probe.job, probe.row);
  });
  return pivots;
}

template <class Key>
Key* Pivots<Key>::gather(Context& context, const Part& part) {
  Key* pivots = without_positives(context, part);
  for_each_index(context, part.job_count * part.rows.words, [=] __device__(std::int64_t i) {
    const Element word(i, part.rows.words);
    const DeviceJob job = part.jobs[word.job];
    const Count first = word.row * kRowsPerWord;
    Key* next = pivots + word.job * part.workload.most_pivots() + positives_before(part.rows, job.truth, first);
    for (Marks marks = marks_from(part.rows, job.truth, first); marks != 0; marks &= marks - 1) {
      *next++ = checked_key<Key>(job, first + __ffs(static_cast<int>(marks)) - 1, part.invalid);
    }
  });
  return pivots;
}

template <class Key>
void Pivots<Key>::write_from_tallies(Context& context, const Part& part, const Key* pivots, const Count* tallies,
                                     const Sweeps& sweeps) {
  const Progress* before = prefix_sums<Progress>(
      context, part.job_count * part.workload.most_pivots(), [=] __device__(std::int64_t i) -> Progress {
        return {tallies[2 * i] + tallies[2 * i + 1], ends_run(part, pivots, i)};
      });
  write_pivot_steps(context, part, pivots, sweeps, FromTallies<Key>{tallies, before});
}

template <class Key>
void Pivots<Key>::write_from_negatives(Context& context, const Part& part, const Key* pivots, const Key* negatives,
                                       const Sweeps& sweeps) {
  const Count* steps = prefix_sums<Count>(context, part.job_count * part.workload.most_pivots(),
                                          [=] __device__(std::int64_t i) { return ends_run(part, pivots, i); });
  write_pivot_steps(context, part, pivots, sweeps, FromNegatives<Key>{negatives, steps});
}

template struct Pivots<std::uint32_t>;
template struct Pivots<std::uint64_t>;

}  // namespace scoresweep::detail::gpu
