// The builder for rare positives: sort the pivots only, and count the negatives between them.
#include "rank_kernels.cuh"
#include "sort.hpp"

namespace scoresweep::detail::gpu {
namespace {

constexpr std::int64_t kMostBucketPivots = 8192;

/// With no arrays yet.
template <class Key>
Ranking<Key> size_ranking(const Workload& workload, const Limits& limits) {
  const std::int64_t room = limits.shared_at_full_occupancy(kTallyThreads) - std::int64_t{sizeof(TallyShared)};
  const std::int64_t pivots = std::clamp<std::int64_t>(room / SharedTally<Key>::kPivotBytes, 1, kMostBucketPivots);
  return {.bucket_pivots = static_cast<int>(pivots),
          .buckets = static_cast<int>(divide_up(workload.most_pivots(), pivots)),
          .tiles = static_cast<int>(divide_up(workload.rows, kTileRows<Key>))};
}

template <class Key>
std::int64_t group_shared_bytes(const Ranking<Key>& ranking) {
  return sizeof(GroupShared<Key>) + ranking.buckets * sizeof(Key);
}

const Count* deal_out_buckets(Context& context, const Count* sizes, std::int64_t buckets, Count share) {
  return prefix_sums<Count>(context, buckets,
                            [=] __device__(std::int64_t i) -> Count { return (sizes[i] + share - 1) / share; });
}

template <class Key>
void tally_negatives(Context& context, const Part& part, const Key* pivots, Count* tallies) {
  const Arena::Scope temporaries(context.scratch);
  const std::int64_t jobs = part.job_count;
  Ranking<Key> ranking = size_ranking<Key>(part.workload, context.limits);
  ranking.pivots = pivots;
  ranking.grouped = context.scratch.take<Key>(jobs * ranking.tiles * kTileRows<Key>);
  ranking.edges = context.scratch.take<std::uint16_t>(jobs * ranking.tiles * (ranking.buckets + 1));
  ranking.sizes = context.zeros<Count>(jobs * ranking.buckets);
  ranking.tallies = tallies;

  const std::int64_t resident_blocks = 2 * context.limits.multiprocessors;
  const dim3 grid(std::clamp<std::int64_t>(resident_blocks / jobs, 1, ranking.tiles), jobs);
  launch(context, group_tiles<Key>, grid, kGroupThreads, group_shared_bytes(ranking), part, ranking);
  if (ranking.buckets == 0) return;

  // A block's share of the keys must repay loading its pivots, yet leave enough blocks to fill the device.
  const std::int64_t negatives = jobs * part.workload.most_negatives();
  const std::int64_t share =
      std::clamp<std::int64_t>(negatives / resident_blocks, 2 * ranking.bucket_pivots, 16 * ranking.bucket_pivots);
  ranking.first_blocks = deal_out_buckets(context, ranking.sizes, jobs * ranking.buckets, share);
  launch(context, tally_buckets<Key>, dim3(negatives / share + jobs * ranking.buckets), kTallyThreads,
         sizeof(TallyShared) + ranking.bucket_pivots * SharedTally<Key>::kPivotBytes, part, ranking);
}

template <class Key>
void build_rank(Context& context, const Part& part, const Sweeps& sweeps) {
  const std::int64_t length = part.workload.most_pivots();
  auto* pivots = context.scratch.take<Key>(part.job_count * length);
  {
    const Arena::Scope temporaries(context.scratch);
    sort_lists(context, Pivots<Key>::gather(context, part), part.job_count, length, pivots);
  }
  auto* tallies = context.zeros<Count>(part.job_count * 2 * length);
  tally_negatives(context, part, pivots, tallies);
  Pivots<Key>::write_from_tallies(context, part, pivots, tallies, sweeps);
}

template <class Key>
std::optional<Method> rank_method_for(const Workload& workload, const Limits& limits) {
  const Ranking<Key> ranking = size_ranking<Key>(workload, limits);
  if (ranking.buckets > kMaxBuckets || group_shared_bytes(ranking) > limits.shared_per_block) return {};
  const std::int64_t pivots = workload.most_pivots();
  const std::int64_t tile_bytes = kTileRows<Key> * sizeof(Key) + (ranking.buckets + 1) * sizeof(std::uint16_t);
  const std::int64_t tallying = ranking.tiles * tile_bytes + 3 * sizeof(Count) * ranking.buckets;
  const std::int64_t busiest =
      std::max({sort_lists_bytes(pivots, sizeof(Key)), tallying, pivot_writing_bytes(workload)});
  return Method{build_rank<Key>, pivots, pivots * SharedTally<Key>::kPivotBytes + busiest};
}

}  // namespace

std::optional<Method> rank_method(const Workload& workload, const Limits& limits) {
  if (!suits_pivots(workload)) return {};
  return workload.key_bytes() == 8 ? rank_method_for<std::uint64_t>(workload, limits)
                                   : rank_method_for<std::uint32_t>(workload, limits);
}

}  // namespace scoresweep::detail::gpu
