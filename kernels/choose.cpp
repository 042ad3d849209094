#include "part.hpp"

namespace scoresweep::detail::gpu {
namespace {

/// Below this, clearing and scanning every bin costs more than the rows do.
constexpr std::int64_t kFewestRowsToCount = 1 << 17;

/// One block gets through this many rows in the time that the rank builder spends on launches.
constexpr std::int64_t kMostRowsForOneBlock = 1 << 17;

/// With more pivots than one row in this many, sorting the negatives costs less than ranking them.
constexpr std::int64_t kFewestRowsPerPivot = 4;

/// Up to this many scores for each thread of the device, a sort's time is mostly launches, so one sort beats two.
constexpr std::int64_t kMostScoresPerThreadForOneSort = 8;

}  // namespace

Method choose_method(const Workload& workload, const Limits& limits, Builder forced) {
  const std::optional<Method> count = count_method(workload);
  const std::optional<Method> block = block_method(workload, limits);
  const std::optional<Method> rank = rank_method(workload, limits);
  const std::optional<Method> split = split_method(workload);
  if (forced == Builder::general) return general_method(workload);
  if (forced == Builder::count && count) return *count;
  if (forced == Builder::block && block) return *block;
  if (forced == Builder::rank && rank) return *rank;
  if (forced == Builder::split && split) return *split;

  const bool blocks_fill_device = workload.jobs >= limits.multiprocessors && !workload.uploaded;
  if (count && workload.rows >= kFewestRowsToCount) return *count;
  if (block && (workload.rows <= kMostRowsForOneBlock || blocks_fill_device)) return *block;
  if (rank && workload.rows >= kFewestRowsPerPivot * workload.most_pivots()) return *rank;
  if (split && workload.jobs * workload.rows > kMostScoresPerThreadForOneSort * limits.threads()) return *split;
  return general_method(workload);
}

}  // namespace scoresweep::detail::gpu
