// Numbers as people read them. Rounding never makes a value look like none or all when it is not.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "metrics/registry.hpp"
#include "metrics/score_order.hpp"

namespace scoresweep::detail {

/// None is an undefined value, and reads "n/a".
using Figure = std::optional<double>;

/// An area or another score near 0 to 1: "0.9213", "0.000412". A large value, such as a cost, reads as an amount.
std::string decimal(Figure value);

/// The same, with as many digits as tell it from `limit`.
std::string decimal_beside(Figure value, double limit);

/// A measured share: "61.4%", "1.00%", "0.0412%", "99.97%".
std::string percent(Figure share);

/// A share that someone typed, without zeros at the end: "5%", "0.1%".
std::string plain_percent(Figure share);

/// A count, which weights may have made fractional: "48,113", "16.5", "0.0312".
std::string amount(Figure count);

/// "12.4x".
std::string times(Figure ratio);

/// One of the above.
using Formatter = std::string (*)(Figure);
Formatter format_of(const Metric& metric);

/// "0 to 24,968".
std::string between(Figure low, Figure high, Formatter format);

/// "41.2M".
std::string abbreviated(double count);

std::string_view plural_ending(std::string_view noun);

/// "1 model", "1,000 slices".
std::string counted(std::int64_t count, std::string_view noun);

/// The shortest decimal that flags `threshold` and not the score whose key is `unflagged`, both when it is rounded to
/// the type of the scores and when they are widened to float64.
double shortest_before(WideKey unflagged, double threshold, ScoreOrder order);

/// ">= 0.31", to be deployed as it stands. It flags what `threshold` does, whichever scores of that type occur.
std::string flag_condition(double threshold, ScoreOrder order);

}  // namespace scoresweep::detail
