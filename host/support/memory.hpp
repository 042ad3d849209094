#pragma once

#include <cstdint>
#include <optional>

namespace scoresweep::detail {

/// The bytes that the machine or the container allows.
std::int64_t allowed_memory();

/// The bytes that rows and their evaluation may take: most of `limit`, which is for the whole process, and is by
/// default half of what is allowed.
std::int64_t memory_for_rows(std::optional<std::int64_t> limit = {});

}  // namespace scoresweep::detail
