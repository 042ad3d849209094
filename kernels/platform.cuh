// All that only a CUDA compiler understands. The tests supply the same names, to run the kernels on a CPU.
#pragma once

#include "context.hpp"

#ifdef __CUDACC__

#include <thrust/system/cuda/execution_policy.h>

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>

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
void launch(Context& context, void (*kernel)(Arguments...), dim3 grid, int threads, std::size_t shared_bytes,
            std::type_identity_t<Arguments>... arguments) {
  // Always the same value, so that evaluators on other threads cannot lower it before the launch.
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, context.limits.shared_per_block));
  kernel<<<grid, threads, shared_bytes, context.stream>>>(arguments...);
  check(cudaGetLastError());
}

template <class Allocator>
auto thrust_policy(cudaStream_t stream, Allocator& allocator) {
  return thrust::cuda::par_nosync(allocator).on(stream);
}

}  // namespace scoresweep::detail::gpu

#else
#include "emulated_platform.hpp"
#endif
