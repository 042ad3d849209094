#pragma once

#include <cstdint>

#include "part.hpp"
#include "platform.cuh"

namespace scoresweep::detail::gpu {

/// Finds whose work a thread has, where work is laid out in the order of steps: the last sweep for which
/// `has_begun(sweep, offset)`. That must hold for the first sweep.
template <class HasBegun>
__device__ std::int64_t last_sweep_from(const Sweeps& sweeps, HasBegun has_begun) {
  return first_where(sweeps.count - 1,
                     [&](std::int64_t i) { return !has_begun(i + 1, sweeps.offset_of(sweeps.list[i + 1])); });
}

}  // namespace scoresweep::detail::gpu
