// All that only a CUDA compiler understands. The tests supply the same names, to run the kernels on a CPU.
#pragma once

#include "runtime.hpp"

#ifdef __CUDACC__

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#define SCORESWEEP_UNROLL _Pragma("unroll")

namespace scoresweep::detail::gpu {

#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
constexpr int kResidentThreads = 2048;
#else
constexpr int kResidentThreads = 1024;
#endif

/// The block's shared memory. Kernels have no other, so a launch states all that it needs.
template <class Layout>
__device__ Layout& shared_memory() {
  extern __shared__ uint4 aligned_start[];
  return *reinterpret_cast<Layout*>(aligned_start);
}

template <class... Arguments>
void launch(const Queue& queue, void (*kernel)(Arguments...), dim3 grid, int threads, std::size_t shared_bytes,
            std::type_identity_t<Arguments>... arguments) {
  constexpr std::size_t kWithoutAsking = 48 << 10;
  if (shared_bytes > kWithoutAsking) {
    // Always the same value, so that evaluators on other threads cannot lower it before the launch.
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, queue.limits.shared_per_block));
  }
  kernel<<<grid, threads, shared_bytes, queue.stream>>>(arguments...);
  check(cudaGetLastError());
}

}  // namespace scoresweep::detail::gpu

#else
#include "emulated_platform.hpp"
#endif
