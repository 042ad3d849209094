// A GPU emulated on one CPU thread, just far enough to run the back end's real kernels and its calls to CUDA.
// It finds wrong logic, missing barriers, uninitialised memory, exceeded limits, missing waits between streams, and
// host code that touches device memory. It says nothing about speed, or about races that no barrier is meant to
// prevent.
#pragma once

#include <cuda_runtime_api.h>

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace scoresweep::emulator {

struct Device {
  int multiprocessors;
  int threads_per_multiprocessor;
  int shared_per_multiprocessor;
  int shared_per_block;
  std::int64_t memory;
  bool memory_runs_out = true;  ///< else `memory` is only what the device reports
  int capability = 90;
};

constexpr Device kH100{132, 2048, 228 << 10, 227 << 10, std::int64_t{80} << 30};
constexpr Device kT4{40, 1024, 64 << 10, 64 << 10, std::int64_t{15} << 30, true, 75};
/// Has room for about a hundred pivots in a bucket, and for few jobs in a part.
constexpr Device kTiny{2, 5 * 1024, 60 << 10, 59 << 10, 2 << 20, false};

/// What tests set, and what they read back.
struct State {
  Device device = kH100;
  int driver_version = CUDART_VERSION;
  std::int64_t calls_until_failure = -1;  ///< when it reaches zero, that one call fails

  std::int64_t allocated = 0;  ///< bytes of device memory
  std::int64_t most_allocated = 0;
  std::int64_t allocations = 0;
  std::int64_t launches = 0;  ///< of kernels and of library algorithms
  std::int64_t synchronisations = 0;
  std::int64_t pinned = 0;  ///< bytes
  std::int64_t copies = 0;  ///< and memsets
  std::bitset<2> started;   ///< the devices that have been given a context
};

inline State state;

/// Device memory can be touched only while one of these lives.
struct DeviceAccess {
  DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  ~DeviceAccess();
};

/// Work is queued, and put off for as long as its stream allows. This runs it, and then lives as long as a kernel does.
struct Launch : DeviceAccess {
  explicit Launch(cudaStream_t stream);
};

bool all_streams_are_idle();

/// Runs the blocks one after another, and the threads of each from barrier to barrier, in an order that keeps changing.
void run_grid(dim3 grid, int threads, std::size_t shared_bytes, const std::function<void()>& kernel);
void barrier();
void* shared_bytes();

}  // namespace scoresweep::emulator

inline uint3 threadIdx;
inline uint3 blockIdx;
inline uint3 blockDim;
inline uint3 gridDim;
