// The CUDA runtime's errors and resources, as exceptions and owners.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace scoresweep::detail::gpu {

/// Throws SystemError unless the call succeeded.
void check(cudaError_t status);

template <auto kRelease>
struct Release {
  void operator()(auto* resource) const { kRelease(resource); }
};

using DeviceMemory = std::unique_ptr<std::byte, Release<cudaFree>>;
using PinnedMemory = std::unique_ptr<std::byte, Release<cudaFreeHost>>;
using Stream = std::unique_ptr<CUstream_st, Release<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Release<cudaEventDestroy>>;

DeviceMemory allocate_on_device(std::int64_t bytes);
PinnedMemory allocate_pinned(std::int64_t bytes);
/// One that does not wait for the default stream.
Stream make_stream();
Event make_event();

void copy_and_wait(void* to, const void* from, std::int64_t bytes, cudaStream_t stream);

/// What kernels are sized from.
struct Limits {
  int device = 0;
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int shared_per_multiprocessor = 0;  ///< bytes, as are the next two
  int shared_per_block = 0;
  int shared_reserved_per_block = 0;

  [[nodiscard]] int threads() const { return multiprocessors * threads_per_multiprocessor; }
  /// The shared memory that a block may take while such blocks still fill a multiprocessor with threads.
  [[nodiscard]] int shared_at_full_occupancy(int threads) const;
};

int current_device();
Limits limits_of_current_device();

/// Where kernels run.
struct Queue {
  const Limits limits = limits_of_current_device();
  cudaStream_t stream = nullptr;
};

constexpr std::int64_t divide_up(std::int64_t size, std::int64_t unit) { return (size + unit - 1) / unit; }
constexpr std::int64_t round_up(std::int64_t size, std::int64_t unit) { return divide_up(size, unit) * unit; }

}  // namespace scoresweep::detail::gpu
