// Options as users type them, which the command and the Python package share. Those of a request are public.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <scoresweep/evaluator.hpp>

namespace scoresweep::detail {

using MemoryLimit = std::optional<std::int64_t>;

extern const Option<Execution> kDeviceOption;
extern const Option<Execution> kThreadsOption;
extern const Option<MemoryLimit> kMemoryLimitOption;

/// The position of `typed` among `choices`. Throws InputError.
std::size_t parse_choice(std::string_view option, std::string_view typed, std::span<const std::string_view> choices);

using TypedOptions = decltype(Settings::options);

/// Puts what was typed before the defaults that the evaluation has recorded, and in place of those that it repeats.
void record_options(TypedOptions typed, Settings& settings);

}  // namespace scoresweep::detail
