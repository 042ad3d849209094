#include "part.cuh"
#include "pivots.hpp"

namespace scoresweep::detail::gpu {
namespace {

struct NegativesAt {
  Count above;
  Count tied;
};

/// These two count a job's negatives at its pivot number `pivot`, the last of a run.
template <class Key>
struct FromTallies {
  const Count* tallies;
  const Count* before;  ///< a running total over all jobs' pivots

  __device__ NegativesAt operator()(const Part& part, const Key* pivots, Count job, std::int64_t pivot) const {
    const std::int64_t first = job * part.workload.most_pivots();
    const Count tied = tallies[2 * start_of_run(pivots, first, pivot) + 1];
    return {before[pivot + 1] - before[first] - tied, tied};
  }
};

template <class Key>
struct FromNegatives {
  const Key* negatives;

  __device__ NegativesAt operator()(const Part& part, const Key* pivots, Count job, std::int64_t pivot) const {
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

/// Each run of equal pivots is one step.
template <class Key>
const Count* number_steps(Context& context, const Part& part, const Key* pivots) {
  const std::int64_t length = part.workload.most_pivots();
  return prefix_sums<Count>(context, part.job_count * length, [=] __device__(std::int64_t i) -> Count {
    const Element pivot(i, length);
    const std::int64_t left = pivot_count(part.workload, part.jobs[pivot.job]) - pivot.row;
    return left == 1 || (left > 1 && pivots[i] != pivots[i + 1]);
  });
}

void list_by_job(Context& context, const Part& part, const Sweeps& sweeps, const Count* steps_before) {
  const std::int64_t length = part.workload.most_pivots();
  list_sweeps(context, part, sweeps,
              [=] __device__(std::int64_t job) -> std::int64_t { return steps_before[job * length]; });
}

template <class Key, class CountNegatives>
void write_pivot_steps(Context& context, const Part& part, const Key* pivots, const Sweeps& sweeps,
                       CountNegatives count_negatives) {
  const std::int64_t length = part.workload.most_pivots();
  const Count* steps_before = number_steps(context, part, pivots);
  for_each_index(context, part.job_count * length, [=] __device__(std::int64_t i) {
    if (steps_before[i + 1] == steps_before[i]) return;
    const Element pivot(i, length);
    const Key key = pivots[i];
    const auto probes = static_cast<Count>(
        first_where(part.workload.probes, [&](std::int64_t k) { return probe_of<Key>(part, pivot.job, k) > key; }));
    const NegativesAt negatives = count_negatives(part, pivots, pivot.job, i);
    write_step(part, sweeps, pivot.job, steps_before[i], key,
               {pivot.row + 1 - probes, negatives.above + negatives.tied}, negatives.above);
  });
  list_by_job(context, part, sweeps, steps_before);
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
  const Count* before =
      prefix_sums<Count>(context, part.job_count * part.workload.most_pivots(),
                         [=] __device__(std::int64_t i) -> Count { return tallies[2 * i] + tallies[2 * i + 1]; });
  write_pivot_steps(context, part, pivots, sweeps, FromTallies<Key>{tallies, before});
}

template <class Key>
void Pivots<Key>::write_from_negatives(Context& context, const Part& part, const Key* pivots, const Key* negatives,
                                       const Sweeps& sweeps) {
  write_pivot_steps(context, part, pivots, sweeps, FromNegatives<Key>{negatives});
}

template struct Pivots<std::uint32_t>;
template struct Pivots<std::uint64_t>;

}  // namespace scoresweep::detail::gpu
