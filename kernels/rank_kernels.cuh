// The rank builder's two passes. Pivots are cut into buckets that fit in shared memory. The first pass groups each
// tile's negatives by bucket, in place of scattering them, so that no earlier pass has to size the buckets. The second
// counts each bucket's negatives among its pivots.
#pragma once

#include "pivots.hpp"
#include "tally.cuh"

namespace scoresweep::detail::gpu {

constexpr int kGroupThreads = 512;
constexpr int kTallyThreads = 1024;
constexpr int kMaxBuckets = 2047;

template <class Key>
constexpr int kTileRows = (32 << 10) / sizeof(Key);

/// Each array has an equal stretch for each job.
template <class Key>
struct Ranking {
  int bucket_pivots;  ///< bucket b takes the keys whose lower bound is among the b-th so many pivots
  int buckets;        ///< of the job with most pivots
  int tiles;
  const Key* pivots;          ///< sorted
  Key* grouped;               ///< by tile, then by bucket: the negatives' keys
  std::uint16_t* edges;       ///< by tile: where each bucket starts in it, and the last ends
  Count* sizes;               ///< by bucket: its negatives
  const Count* first_blocks;  ///< by bucket: the first block of the second pass that works on it
  Count* tallies;
};

template <class Key>
struct alignas(16) GroupShared {
  using Scan = cub::BlockScan<Count, kGroupThreads, cub::BLOCK_SCAN_WARP_SCANS>;

  alignas(16) Key staged[kTileRows<Key>];
  Count counts[kMaxBuckets + 1];
  Scan::TempStorage scan;
  Cells cells;

  /// Each bucket's last pivot.
  __device__ Key* splitters() { return reinterpret_cast<Key*>(this + 1); }
};

constexpr int kBucketsPerThread = (kMaxBuckets + 1) / kGroupThreads;

/// Turns the count of each bucket into its start, adds it to `seen`, and returns the total. Ends with a barrier.
template <class Key>
__device__ Count counts_to_starts(GroupShared<Key>& shared, Count (&seen)[kBucketsPerThread]) {
  Count* own = shared.counts + threadIdx.x * kBucketsPerThread;
  Count counts[kBucketsPerThread];
  Count starts[kBucketsPerThread];
  Count total = 0;
  SCORESWEEP_UNROLL
  for (int k = 0; k < kBucketsPerThread; ++k) seen[k] += counts[k] = own[k];
  typename GroupShared<Key>::Scan(shared.scan).ExclusiveSum(counts, starts, total);
  SCORESWEEP_UNROLL
  for (int k = 0; k < kBucketsPerThread; ++k) own[k] = starts[k];
  __syncthreads();
  return total;
}

/// Leaves the keys grouped in `staged`, and returns their number. Keys past the last pivot are dropped.
template <class Key, int kEach>
__device__ Count stage_by_bucket(GroupShared<Key>& shared, const KeyIndex<Key>& index, Count buckets,
                                 const Key (&keys)[kEach], Count (&seen)[kBucketsPerThread]) {
  constexpr Count kDropped = ~Count{0};
  Count places[kEach];  // the bucket, and the place within it, in 16 bits each
  SCORESWEEP_UNROLL
  for (int k = 0; k < kEach; ++k) {
    const Count bucket = keys[k] == kLastKey<Key> ? buckets : index.lower_bound(keys[k]);
    places[k] = bucket == buckets ? kDropped : bucket << 16 | atomicAdd(shared.counts + bucket, 1U);
  }
  __syncthreads();
  const Count total = counts_to_starts(shared, seen);
  SCORESWEEP_UNROLL
  for (int k = 0; k < kEach; ++k) {
    if (places[k] != kDropped) shared.staged[shared.counts[places[k] >> 16] + (places[k] & 0xffff)] = keys[k];
  }
  return total;
}

/// `blockIdx.y` is the job, and the blocks along x share its tiles.
template <class Key>
__global__ void __launch_bounds__(kGroupThreads, 2) group_tiles(Part part, Ranking<Key> ranking) {
  auto& shared = shared_memory<GroupShared<Key>>();
  const std::int64_t job_number = blockIdx.y;
  const DeviceJob job = part.jobs[job_number];
  const Key* pivots = ranking.pivots + job_number * part.workload.most_pivots();
  const auto count = static_cast<int>(pivot_count(part.workload, job));
  const int buckets = (count + ranking.bucket_pivots - 1) / ranking.bucket_pivots;
  for (int b = threadIdx.x; b <= kMaxBuckets; b += kGroupThreads) {
    if (b < buckets) shared.splitters()[b] = pivots[std::min((b + 1) * ranking.bucket_pivots, count) - 1];
    shared.counts[b] = 0;
  }
  __syncthreads();
  const KeyIndex<Key> index(shared.splitters(), buckets, shared.cells);

  Count seen[kBucketsPerThread] = {};
  for (int tile = blockIdx.x; tile < ranking.tiles; tile += gridDim.x) {
    Key keys[kTileRows<Key> / kGroupThreads];
    if (load_negatives<kGroupThreads>(part.rows, job, std::int64_t{tile} * kTileRows<Key>, keys)) {
      set_flag(part.invalid);
    }
    const Count total = stage_by_bucket(shared, index, buckets, keys, seen);
    const std::int64_t number = job_number * ranking.tiles + tile;
    std::uint16_t* edges = ranking.edges + number * (ranking.buckets + 1);
    for (int b = threadIdx.x; b <= buckets; b += kGroupThreads) edges[b] = shared.counts[b];
    __syncthreads();
    auto* grouped = reinterpret_cast<Pack<Key>*>(ranking.grouped + number * kTileRows<Key>);
    for (Count i = threadIdx.x; i * (sizeof(Pack<Key>) / sizeof(Key)) < total; i += kGroupThreads) {
      grouped[i] = reinterpret_cast<const Pack<Key>*>(shared.staged)[i];
    }
    SCORESWEEP_UNROLL
    for (int k = 0; k < kBucketsPerThread; ++k) shared.counts[threadIdx.x * kBucketsPerThread + k] = 0;
    __syncthreads();
  }
  Count* sizes = ranking.sizes + job_number * ranking.buckets;
  SCORESWEEP_UNROLL
  for (int k = 0; k < kBucketsPerThread; ++k) {
    if (seen[k] != 0) atomicAdd(sizes + threadIdx.x * kBucketsPerThread + k, seen[k]);
  }
}

/// In sorted input a few tiles hold a whole bucket. Their stretches are put off, for the whole block to walk.
constexpr int kLongStretch = 512;
constexpr int kMaxPutOff = 256;

/// Followed by the tally.
struct alignas(16) TallyShared {
  Cells cells;
  int put_off_count;
  int put_off[kMaxPutOff];
};

/// One bucket's keys, which lie in a stretch of each tile.
template <class Key>
struct Stretches {
  const Key* grouped;
  const std::uint16_t* edges;
  int edges_per_tile;

  __device__ int from(int tile) const { return edges[std::int64_t{tile} * edges_per_tile]; }
  __device__ int to(int tile) const { return edges[std::int64_t{tile} * edges_per_tile + 1]; }

  /// `lanes` threads share a stretch. Each has several loads in flight.
  __device__ void walk(int tile, int lane, int lanes, const SharedTally<Key>& tally, const KeyIndex<Key>& index) const {
    const Key* all = grouped + std::int64_t{tile} * kTileRows<Key>;
    for (int i = from(tile) + lane, end = to(tile); i < end; i += kQuad * lanes) {
      Key keys[kQuad];
      SCORESWEEP_UNROLL
      for (int k = 0; k < kQuad; ++k) keys[k] = i + k * lanes < end ? all[i + k * lanes] : kLastKey<Key>;
      SCORESWEEP_UNROLL
      for (const Key key : keys) {
        if (key != kLastKey<Key>) tally.add(index, key);
      }
    }
  }
};

/// Walks tiles `first`, `first + stride`, …, each with a team of threads that suits the usual length of a stretch.
template <class Key>
__device__ void walk_tiles(TallyShared& shared, const Stretches<Key>& stretches, int first, int stride, int tiles,
                           Count usual_length, const SharedTally<Key>& tally, const KeyIndex<Key>& index) {
  const int log_lanes = std::min(10, 63 - __clzll(usual_length / kQuad | 1));
  const int lanes = 1 << log_lanes;
  const int lane = threadIdx.x & (lanes - 1);
  const int team = threadIdx.x >> log_lanes;
  for (int tile = first + stride * team; tile < tiles; tile += stride * (kTallyThreads >> log_lanes)) {
    int walkers = lanes;
    if (lanes < 32 && stretches.to(tile) - stretches.from(tile) > kLongStretch) {
      if (lane != 0) continue;
      const int place = atomicAdd(&shared.put_off_count, 1);
      if (place < kMaxPutOff) {
        shared.put_off[place] = tile;
        continue;
      }
      walkers = 1;
    }
    stretches.walk(tile, lane, walkers, tally, index);
  }
  __syncthreads();
  for (int i = 0; i < shared.put_off_count && i < kMaxPutOff; ++i) {
    stretches.walk(shared.put_off[i], threadIdx.x, kTallyThreads, tally, index);
  }
}

/// A block takes one bucket of one job, in a share of the tiles.
template <class Key>
__global__ void __launch_bounds__(kTallyThreads, kResidentThreads / kTallyThreads)
    tally_buckets(Part part, Ranking<Key> ranking) {
  const std::int64_t all_buckets = part.job_count * ranking.buckets;
  const Count* first_blocks = ranking.first_blocks;
  const std::int64_t number =
      first_where(all_buckets, [&](std::int64_t i) { return first_blocks[i + 1] > blockIdx.x; });
  if (number == all_buckets) return;
  const Element bucket(number, ranking.buckets);
  const int skipped = bucket.row * ranking.bucket_pivots;
  const int left = static_cast<int>(pivot_count(part.workload, part.jobs[bucket.job])) - skipped;
  const std::int64_t first_pivot = bucket.job * part.workload.most_pivots() + skipped;

  auto& shared = shared_memory<TallyShared>();
  const SharedTally<Key> tally(&shared + 1, std::min(left, int{ranking.bucket_pivots}));
  for (int i = threadIdx.x; i < tally.count; i += kTallyThreads) tally.set_pivot(i, ranking.pivots[first_pivot + i]);
  if (threadIdx.x == 0) shared.put_off_count = 0;
  __syncthreads();
  const KeyIndex<Key> index(tally.pivots, tally.count, shared.cells);

  const std::int64_t first_tile = std::int64_t{bucket.job} * ranking.tiles;
  const Stretches<Key> stretches{ranking.grouped + first_tile * kTileRows<Key>,
                                 ranking.edges + first_tile * (ranking.buckets + 1) + bucket.row, ranking.buckets + 1};
  walk_tiles(shared, stretches, blockIdx.x - first_blocks[number], first_blocks[number + 1] - first_blocks[number],
             ranking.tiles, ranking.sizes[number] / ranking.tiles, tally, index);
  __syncthreads();
  for (int i = threadIdx.x; i < 2 * tally.count; i += kTallyThreads) {
    if (tally.counters[i] != 0) atomicAdd(ranking.tallies + 2 * first_pivot + i, tally.counters[i]);
  }
}

}  // namespace scoresweep::detail::gpu
