#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backend/redrawing.hpp"
#include "context.hpp"

namespace scoresweep::detail::gpu {

/// Takes over the context's scratch memory while it lives. Null if that would need more than `room` bytes, or the
/// lineups are so many and so short that launching their kernels would take longer than the host does.
std::unique_ptr<Redrawer> make_redrawer(Context& context, const std::vector<Lineup>& lineups, std::int64_t members,
                                        std::int64_t room);

}  // namespace scoresweep::detail::gpu
