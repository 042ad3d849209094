// What the command and the Python package both take, beyond the options of a request and of a selection.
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

/// Adds an overall point of an earlier report to `thresholds`. One that was not `defined` has a null threshold too,
/// which must not pass for "flag nothing": it is skipped in a scenario, and otherwise throws InputError.
void carry_threshold(ChosenThreshold point, bool defined, std::vector<ChosenThreshold>& thresholds);

}  // namespace scoresweep::detail
