// The builder that does everything: sort all rows by sweep and key, and take running totals.
#include <bit>

#include "part.cuh"
#include "sort.hpp"

namespace scoresweep::detail::gpu {
namespace {

/// What is sorted along with a key: the element's number, and this bit for a positive.
using Tag = Count;
constexpr Tag kPositiveTag = Tag{1} << 31;

/// A part's elements in order of sweep, then of key, with the positives last in a tie. Rows of weight zero have the
/// last key, and no step.
template <class Key>
struct Ordered {
  Key* keys;
  Tag* tags;
  Count* sweeps;  ///< null for a single sweep
  Count* starts;  ///< where each sweep begins, and the last ends

  __device__ Count sweep_at(std::int64_t i) const { return sweeps != nullptr ? sweeps[i] : 0; }
  __device__ bool is_positive_at(std::int64_t i) const { return (tags[i] & kPositiveTag) != 0; }
};

__device__ Element element_of(const Part& part, Tag tag) { return {tag & ~kPositiveTag, part.rows.count}; }

template <class Key>
__device__ Key key_or_absent(const Part& part, Element element) {
  const Key key = checked_key<Key>(part.jobs[element.job], element.row, part.invalid);
  return weight_of(part.rows, element.row) > 0 ? key : kLastKey<Key>;
}

/// Each job's negatives start ahead of its positives, and a stable sort keeps them so within a tie.
template <class Key>
void order_by_key(Context& context, const Part& part, std::int64_t count, Key* sorted_keys, Tag* sorted_tags) {
  const Arena::Scope temporaries(context.scratch);
  auto* keys = context.scratch.take<Key>(count);
  auto* tags = context.scratch.take<Tag>(count);
  for_each_index(context, count, [=] __device__(std::int64_t i) {
    const Element element(i, part.rows.count);
    const DeviceJob& job = part.jobs[element.job];
    const PlaceInClass row(part.rows, job.truth, element.row);
    const std::int64_t to = i - element.row + (row.positive ? part.rows.count - job.positives : 0) + row.place;
    keys[to] = key_or_absent<Key>(part, element);
    tags[to] = static_cast<Tag>(i) | (row.positive ? kPositiveTag : 0);
  });
  sort_pairs(context, keys, tags, count, sorted_keys, sorted_tags);
}

template <class Key>
void order_by_sweep_and_key(Context& context, const Part& part, std::int64_t count, const Ordered<Key>& ordered) {
  const Arena::Scope temporaries(context.scratch);
  auto* tags = context.scratch.take<Tag>(count);
  order_by_key(context, part, count, ordered.keys, tags);
  auto* sweeps = context.scratch.take<Count>(count);
  for_each_index(context, count, [=] __device__(std::int64_t i) {
    const Element element = element_of(part, tags[i]);
    sweeps[i] = element.job * part.rows.segments + segment_of(part.rows, element.row);
  });
  sort_pairs(context, sweeps, tags, count, ordered.sweeps, ordered.tags, std::bit_width<Count>(part.sweep_count() - 1));
  for_each_index(context, count, [=] __device__(std::int64_t i) {
    ordered.keys[i] = key_or_absent<Key>(part, element_of(part, ordered.tags[i]));
  });
}

template <class Key>
Ordered<Key> order_elements(Context& context, const Part& part, std::int64_t count) {
  Arena& scratch = context.scratch;
  const std::int64_t sweeps = part.sweep_count();
  const Ordered<Key> ordered{scratch.take<Key>(count), scratch.take<Tag>(count),
                             sweeps > 1 ? scratch.take<Count>(count) : nullptr, scratch.take<Count>(sweeps + 1)};
  if (sweeps > 1) {
    order_by_sweep_and_key(context, part, count, ordered);
  } else {
    order_by_key(context, part, count, ordered.keys, ordered.tags);
  }
  for_each_index(context, sweeps + 1, [=] __device__(std::int64_t sweep) {
    ordered.starts[sweep] = first_where(count, [&](std::int64_t i) { return ordered.sweep_at(i) >= sweep; });
  });
  return ordered;
}

/// A tie gets a step if it holds a positive, if it is the last that some probe flags, or if every tie does.
template <class Key>
__device__ bool ends_step(const Part& part, const Ordered<Key>& ordered, std::int64_t i) {
  const Count sweep = ordered.sweep_at(i);
  const Key key = ordered.keys[i];
  const Key next = i + 1 < ordered.starts[sweep + 1] ? ordered.keys[i + 1] : kLastKey<Key>;
  if (key == next) return false;
  if (part.workload.complete || ordered.is_positive_at(i)) return true;
  const std::int64_t count = part.workload.probes;
  const WideKey* probes = part.probes + sweep / static_cast<Count>(part.rows.segments) * count;
  const std::int64_t probe = first_where(count, [&](std::int64_t k) { return probes[k] >= key; });
  return probe < count && (probes[probe] < next || next == kLastKey<Key>);
}

template <class Key>
const Masses* running_masses(Context& context, const Part& part, const Ordered<Key>& ordered, std::int64_t count) {
  return prefix_sums<Masses>(context, count, [=] __device__(std::int64_t i) -> Masses {
    const double weight = weight_of(part.rows, element_of(part, ordered.tags[i]).row);
    return masses_of(part.rows, weight, ordered.is_positive_at(i));
  });
}

template <class Key>
void build_general(Context& context, const Part& part, const Sweeps& sweeps) {
  const std::int64_t count = part.job_count * part.rows.count;
  const Ordered<Key> ordered = order_elements<Key>(context, part, count);
  const Progress* before = prefix_sums<Progress>(context, count, [=] __device__(std::int64_t i) -> Progress {
    return {ordered.is_positive_at(i), ends_step(part, ordered, i)};
  });
  const Masses* masses = part.rows.weighted ? running_masses(context, part, ordered, count) : nullptr;
  const auto steps_before = [=] __device__(std::int64_t sweep) { return before[ordered.starts[sweep]].steps; };
  write_sweeps(context, part, sweeps, steps_before, count, [=] __device__(std::int64_t i) {
    if (before[i + 1].steps == before[i].steps) return;
    const Count sweep = ordered.sweep_at(i);
    const std::int64_t first = ordered.starts[sweep];
    const auto masses_up_to = [&](std::int64_t end) -> Masses {
      if (masses != nullptr) return {masses[end].tp - masses[first].tp, masses[end].fp - masses[first].fp};
      const Count positives = before[end].rows - before[first].rows;
      return {positives, static_cast<Count>(end - first) - positives};
    };
    write_step(part, sweeps, sweep, before[i].steps, ordered.keys[i], masses_up_to(i + 1),
               masses_up_to(start_of_run(ordered.keys, first, i)).fp);
  });
}

}  // namespace

Method general_method(const Workload& workload) {
  const std::int64_t pair_bytes = workload.key_bytes() + sizeof(Tag);
  const std::int64_t by_sweep = workload.jobs * workload.segments > 1 ? sizeof(Count) : 0;
  const std::int64_t ordering = by_sweep + pair_bytes + sort_bytes(pair_bytes);
  const std::int64_t totalling = sizeof(Progress) + (workload.weighted ? sizeof(Masses) : 0) + 1;
  const std::int64_t row_bytes = pair_bytes + by_sweep + std::max(ordering, totalling);
  const std::int64_t corners = workload.most_positives + workload.probes * workload.segments;
  return {workload.key_bytes() == 8 ? build_general<std::uint64_t> : build_general<std::uint32_t>,
          workload.complete ? workload.rows : std::min(workload.rows, corners),
          workload.rows * row_bytes + workload.segments * std::int64_t{sizeof(Count)}};
}

}  // namespace scoresweep::detail::gpu
