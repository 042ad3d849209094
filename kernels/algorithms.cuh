// Thrust and CUB on the context's stream and memory. Nothing here synchronises.
#pragma once

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scan.h>
#include <thrust/system_error.h>

#include <cstdint>

#include "platform.cuh"

namespace scoresweep::detail::gpu {

struct ArenaAllocator {
  using value_type = char;

  Arena& arena;

  char* allocate(std::ptrdiff_t bytes) { return arena.take<char>(bytes); }
  void deallocate(char*, std::size_t) {}
};

template <class Algorithm>
void run_thrust(cudaStream_t stream, Arena& arena, Algorithm algorithm) {
  const Arena::Scope temporaries(arena);
  ArenaAllocator allocator{arena};
  try {
    algorithm(thrust_policy(stream, allocator));
  } catch (const thrust::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()));
    throw;
  }
}

/// CUB is called twice: to size its temporary storage, and to do the work.
template <class Algorithm>
void run_cub(Context& context, Algorithm algorithm) {
  const Arena::Scope temporaries(context.scratch);
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  check(algorithm(context.scratch.take<std::byte>(bytes), bytes));
}

/// Calls `body(i)` on the device for each `i` below `count`. Neighbouring threads get neighbouring values.
template <class Body>
void for_each_index(Context& context, std::int64_t count, Body body) {
  if (count == 0) return;
  run_thrust(context.stream, context.scratch,
             [&](auto policy) { thrust::for_each_n(policy, thrust::counting_iterator<std::int64_t>(0), count, body); });
}

template <class T, class Term>
struct TermBefore {
  Term term;

  __device__ T operator()(std::int64_t i) const { return i == 0 ? T{} : term(i - 1); }
};

/// Sets `sums[i]` to `term(0) + … + term(i - 1)`, for each `i` up to and including `count`. Only sums of integers
/// repeat from run to run.
template <class T, class Term>
const T* prefix_sums(Context& context, std::int64_t count, T* sums, Term term) {
  const auto terms =
      thrust::make_transform_iterator(thrust::counting_iterator<std::int64_t>(0), TermBefore<T, Term>{term});
  run_thrust(context.stream, context.scratch,
             [&](auto policy) { thrust::inclusive_scan(policy, terms, terms + count + 1, sums); });
  return sums;
}

/// The same, into scratch memory.
template <class T, class Term>
const T* prefix_sums(Context& context, std::int64_t count, Term term) {
  return prefix_sums(context, count, context.scratch.take<T>(count + 1), term);
}

}  // namespace scoresweep::detail::gpu
