// The builder for many positives: sort each class on its own, which moves keys and nothing else.
#include "part.cuh"
#include "pivots.hpp"
#include "sort.hpp"

namespace scoresweep::detail::gpu {
namespace {

template <class Key>
void sort_each_class(Context& context, const Part& part, Key* sorted_pivots, Key* sorted_negatives) {
  const Arena::Scope temporaries(context.scratch);
  const Workload& workload = part.workload;
  const std::int64_t pivots_each = workload.most_pivots();
  const std::int64_t negatives_each = workload.most_negatives();
  Key* pivots = Pivots<Key>::without_positives(context, part);
  auto* negatives = context.scratch.take<Key>(part.job_count * negatives_each);
  if (workload.fewest_positives < workload.most_positives) {
    context.fill_bytes(negatives, part.job_count * negatives_each, 0xff);
  }
  for_each_index(context, part.job_count * part.rows.count, [=] __device__(std::int64_t i) {
    const Element element(i, part.rows.count);
    const DeviceJob job = part.jobs[element.job];
    const PlaceInClass row(part.rows, job.truth, element.row);
    Key* list = row.positive ? pivots + element.job * pivots_each : negatives + element.job * negatives_each;
    list[row.place] = checked_key<Key>(job, element.row, part.invalid);
  });
  sort_lists(context, pivots, part.job_count, pivots_each, sorted_pivots);
  sort_lists(context, negatives, part.job_count, negatives_each, sorted_negatives);
}

template <class Key>
void build_split(Context& context, const Part& part, const Sweeps& sweeps) {
  auto* pivots = context.scratch.take<Key>(part.job_count * part.workload.most_pivots());
  auto* negatives = context.scratch.take<Key>(part.job_count * part.workload.most_negatives());
  sort_each_class(context, part, pivots, negatives);
  Pivots<Key>::write_from_negatives(context, part, pivots, negatives, sweeps);
}

}  // namespace

std::optional<Method> split_method(const Workload& workload) {
  if (!suits_pivots(workload)) return {};
  const int key_bytes = workload.key_bytes();
  const std::int64_t lists = (workload.most_pivots() + workload.most_negatives()) * key_bytes;
  const std::int64_t sorting = lists + std::max(sort_lists_bytes(workload.most_pivots(), key_bytes),
                                                sort_lists_bytes(workload.most_negatives(), key_bytes));
  return Method{key_bytes == 8 ? build_split<std::uint64_t> : build_split<std::uint32_t>, workload.most_pivots(),
                lists + std::max(sorting, pivot_writing_bytes(workload))};
}

}  // namespace scoresweep::detail::gpu
