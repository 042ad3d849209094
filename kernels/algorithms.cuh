// Loops and scans on the context's stream and memory. Nothing here synchronises.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstdint>

#include "context.hpp"
#include "platform.cuh"

namespace scoresweep::detail::gpu {

/// CUB is called twice: to size its temporary storage, and to do the work.
template <class Algorithm>
void run_cub(Context& context, Algorithm algorithm) {
  const Arena::Scope temporaries(context.scratch);
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  check(algorithm(context.scratch.take<std::byte>(bytes), bytes));
}

constexpr int kLoopThreads = 256;

/// Calls `body(i)` on the device for each `i` below `count`. Neighbouring threads get neighbouring values. CUB's loop
/// gives a thread two, one after the other, which doubles the time of the many loops that are too short to fill a GPU.
template <class Body>
struct Loop {
  std::int64_t count;
  Body body;

  __host__ __device__ std::int64_t blocks() const { return divide_up(count, kLoopThreads); }
  __device__ void run(std::int64_t block) const {
    const std::int64_t i = block * kLoopThreads + threadIdx.x;
    if (i >= 0 && i < count) body(i);
  }
};

template <class... Loops>
__global__ void __launch_bounds__(kLoopThreads) side_by_side(Loops... loops) {
  std::int64_t block = blockIdx.x;
  ((loops.run(block), block -= loops.blocks()), ...);
}

/// One launch for loops that do not depend on each other.
template <class... Bodies>
void run_loops(const Queue& queue, const Loop<Bodies>&... loops) {
  const std::int64_t blocks = (loops.blocks() + ...);
  if (blocks > 0) launch(queue, side_by_side<Loop<Bodies>...>, dim3(blocks), kLoopThreads, 0, loops...);
}

template <class Body>
void for_each_index(const Queue& queue, std::int64_t count, Body body) {
  run_loops(queue, Loop<Body>{count, body});
}

template <class T, class Term>
struct TermBefore {
  Term term;

  /// Has no branch, so that a thread's loads for all its terms can be in flight together.
  __device__ T operator()(std::int64_t i) const {
    const T before = term(i == 0 ? 0 : i - 1);
    return i == 0 ? T{} : before;
  }
};

/// Sets `sums[i]` to `term(0) + … + term(i - 1)`, for each `i` up to and including `count`. Only sums of integers
/// repeat from run to run.
template <class T, class Term>
const T* prefix_sums(Context& context, std::int64_t count, T* sums, Term term) {
  if (count == 0) return context.fill_bytes(sums, 1, 0);
  const auto terms =
      thrust::make_transform_iterator(thrust::counting_iterator<std::int64_t>(0), TermBefore<T, Term>{term});
  run_cub(context, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(storage, bytes, terms, sums, count + 1, context.stream);
  });
  return sums;
}

/// The same, into scratch memory.
template <class T, class Term>
const T* prefix_sums(Context& context, std::int64_t count, Term term) {
  return prefix_sums(context, count, context.scratch.take<T>(count + 1), term);
}

}  // namespace scoresweep::detail::gpu
