// The builder for many small jobs: a thread block sorts one job's pivots and counts its negatives among them.
#include "pivots.hpp"
#include "tally.cuh"

namespace scoresweep::detail::gpu {
namespace {

constexpr int kBlockThreads = 512;
constexpr int kPivotsPerThread = 8;
constexpr int kRowsPerThread = 8;

template <class Key>
using PivotSort = cub::BlockRadixSort<Key, kBlockThreads, kPivotsPerThread>;

/// Takes over the sort's shared memory, and is followed by the tally.
struct alignas(16) BlockShared {
  Cells cells;
};

template <class Key>
__global__ void __launch_bounds__(kBlockThreads, 2) sort_and_tally(Part part, Key* all_pivots, Count* all_tallies) {
  const DeviceJob job = part.jobs[blockIdx.x];
  const auto length = static_cast<int>(part.workload.most_pivots());
  const auto count = static_cast<int>(pivot_count(part.workload, job));
  Key* pivots = all_pivots + std::int64_t{blockIdx.x} * length;
  Count* tallies = all_tallies + std::int64_t{blockIdx.x} * 2 * length;

  Key sorted[kPivotsPerThread];
  const int first = threadIdx.x * kPivotsPerThread;
  SCORESWEEP_UNROLL
  for (int k = 0; k < kPivotsPerThread; ++k) sorted[k] = first + k < count ? pivots[first + k] : kLastKey<Key>;
  PivotSort<Key>(shared_memory<typename PivotSort<Key>::TempStorage>()).Sort(sorted);
  __syncthreads();

  auto& shared = shared_memory<BlockShared>();
  const SharedTally<Key> tally(&shared + 1, count);
  SCORESWEEP_UNROLL
  for (int k = 0; k < kPivotsPerThread; ++k) {
    if (first + k < count) tally.set_pivot(first + k, sorted[k]);
  }
  __syncthreads();
  const KeyIndex<Key> index(tally.pivots, count, shared.cells);

  for (std::int64_t start = 0; start < part.rows.count; start += kBlockThreads * kRowsPerThread) {
    Key keys[kRowsPerThread];
    if (load_negatives<kBlockThreads>(part.rows, job, start, keys)) set_flag(part.invalid);
    SCORESWEEP_UNROLL
    for (const Key key : keys) {
      if (key != kLastKey<Key>) tally.add(index, key);
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += kBlockThreads) pivots[i] = tally.pivots[i];
  for (int i = threadIdx.x; i < 2 * length; i += kBlockThreads) tallies[i] = i < 2 * count ? tally.counters[i] : 0;
}

template <class Key>
std::int64_t block_shared_bytes(const Workload& workload) {
  return std::max<std::int64_t>(sizeof(typename PivotSort<Key>::TempStorage),
                                sizeof(BlockShared) + workload.most_pivots() * SharedTally<Key>::kPivotBytes);
}

template <class Key>
void build_block(Context& context, const Part& part, const Sweeps& sweeps) {
  Key* pivots = Pivots<Key>::gather(context, part);
  auto* tallies = context.scratch.take<Count>(part.job_count * 2 * part.workload.most_pivots());
  launch(context, sort_and_tally<Key>, dim3(part.job_count), kBlockThreads, block_shared_bytes<Key>(part.workload),
         part, pivots, tallies);
  Pivots<Key>::write_from_tallies(context, part, pivots, tallies, sweeps);
}

template <class Key>
std::optional<Method> block_method_for(const Workload& workload, const Limits& limits) {
  const std::int64_t pivots = workload.most_pivots();
  if (pivots > kBlockThreads * kPivotsPerThread || block_shared_bytes<Key>(workload) > limits.shared_per_block) {
    return {};
  }
  return Method{build_block<Key>, pivots, pivots * SharedTally<Key>::kPivotBytes + pivot_writing_bytes(workload)};
}

}  // namespace

std::optional<Method> block_method(const Workload& workload, const Limits& limits) {
  if (!suits_pivots(workload)) return {};
  return workload.key_bytes() == 8 ? block_method_for<std::uint64_t>(workload, limits)
                                   : block_method_for<std::uint32_t>(workload, limits);
}

}  // namespace scoresweep::detail::gpu
