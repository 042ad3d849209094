// The names that kernels/platform.cuh gets from a CUDA compiler and from CUB, on the emulator.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "emulator.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA chose these names
#define __launch_bounds__(...)
#define SCORESWEEP_UNROLL

inline void __syncthreads() { scoresweep::emulator::barrier(); }
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __clzll(long long bits) { return std::countl_zero(static_cast<unsigned long long>(bits)); }

template <class T>
T atomicAdd(T* address, T value) {
  return std::exchange(*address, *address + value);
}

template <class T>
T atomicMax(T* address, T value) {
  return std::exchange(*address, std::max(*address, value));
}

template <class T>
T atomicCAS(T* address, T expected, T value) {
  return std::exchange(*address, *address == expected ? value : *address);
}

// As in CUB, a block algorithm's storage is still in use when it returns.
namespace cub {

enum BlockScanAlgorithm : std::uint8_t { BLOCK_SCAN_WARP_SCANS };

template <class T, int kThreads, BlockScanAlgorithm>
struct BlockScan {
  struct TempStorage {
    T warp_sums[kThreads / 32];
  };

  explicit BlockScan(TempStorage& temporary) : storage(temporary) {}

  template <int kItems>
  void ExclusiveSum(T (&input)[kItems], T (&output)[kItems], T& total) {
    static T registers[kThreads];  // stands in for shuffles
    const unsigned lane = threadIdx.x % 32;
    const T* warp = registers + (threadIdx.x - lane);
    registers[threadIdx.x] = std::accumulate(input, input + kItems, T{});
    __syncthreads();
    const T within_warp = std::accumulate(warp, warp + lane, T{});
    if (lane == 31) storage.warp_sums[threadIdx.x / 32] = within_warp + warp[lane];
    __syncthreads();
    std::exclusive_scan(input, input + kItems, output,
                        std::accumulate(storage.warp_sums, storage.warp_sums + threadIdx.x / 32, within_warp));
    total = std::accumulate(storage.warp_sums, storage.warp_sums + kThreads / 32, T{});
  }

  TempStorage& storage;
};

template <class Key, int kThreads, int kItems>
struct BlockRadixSort {
  struct TempStorage {
    Key keys[kThreads * kItems];
  };

  explicit BlockRadixSort(TempStorage& temporary) : storage(temporary) {}

  void Sort(Key (&keys)[kItems]) {
    std::copy_n(keys, kItems, storage.keys + threadIdx.x * kItems);
    __syncthreads();
    if (threadIdx.x == 0) std::ranges::sort(storage.keys);
    __syncthreads();
    std::copy_n(storage.keys + threadIdx.x * kItems, kItems, keys);
  }

  TempStorage& storage;
};

// These ask for about as much storage as CUB does, and leave rubbish in it.
struct DeviceScan {
  template <class Terms, class T>
  static cudaError_t InclusiveSum(void* storage, std::size_t& bytes, Terms terms, T* sums, std::int64_t count,
                                  cudaStream_t stream) {
    if (storage == nullptr) {
      bytes = (count / 512 + 33) * (2 * sizeof(T) + 4) + 1024;
      return cudaSuccess;
    }
    const scoresweep::emulator::Launch launch(stream);
    std::memset(storage, 0xa5, bytes);
    T sum{};
    for (std::int64_t i = 0; i < count; ++i) sums[i] = sum = sum + terms[i];
    return cudaGetLastError();
  }
};

struct DeviceRadixSort {
  template <class Key, class Value>
  static cudaError_t SortPairs(void* storage, std::size_t& bytes, const Key* keys, Key* sorted_keys,
                               const Value* values, Value* sorted_values, unsigned count, int first_bit, int end_bit,
                               cudaStream_t stream) {
    if (storage == nullptr) {
      bytes = count * (sizeof(Key) + (values != nullptr ? sizeof(Value) : 0)) + count / 4 + 8192;
      return cudaSuccess;
    }
    const scoresweep::emulator::Launch launch(stream);
    std::memset(storage, 0xa5, bytes);
    const Key mask = (~Key{0} >> (8 * sizeof(Key) - end_bit)) & (~Key{0} << first_bit);
    std::vector<std::pair<Key, unsigned>> order(count);
    for (unsigned i = 0; i < count; ++i) order[i] = {keys[i] & mask, i};
    std::ranges::sort(order);
    for (unsigned i = 0; i < count; ++i) {
      sorted_keys[i] = keys[order[i].second];
      if (values != nullptr) sorted_values[i] = values[order[i].second];
    }
    return cudaGetLastError();
  }

  template <class Key>
  static cudaError_t SortKeys(void* storage, std::size_t& bytes, const Key* keys, Key* sorted, unsigned count,
                              int first_bit, int end_bit, cudaStream_t stream) {
    return SortPairs<Key, Key>(storage, bytes, keys, sorted, nullptr, nullptr, count, first_bit, end_bit, stream);
  }
};

}  // namespace cub
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace scoresweep::detail::gpu {

template <class Layout>
Layout& shared_memory() {
  return *static_cast<Layout*>(emulator::shared_bytes());
}

template <class... Arguments>
void launch(const Queue& queue, void (*kernel)(Arguments...), dim3 grid, int threads, std::size_t shared_bytes,
            std::type_identity_t<Arguments>... arguments) {
  const emulator::Launch launch(queue.stream);
  emulator::run_grid(grid, threads, shared_bytes, [&] { kernel(arguments...); });
  check(cudaGetLastError());
}

}  // namespace scoresweep::detail::gpu
