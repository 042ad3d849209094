// Dates and times: parses ISO 8601, and spells dates, timestamps and periods as slices and classes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scoresweep::detail {

/// Nanoseconds since 1970.
using Instant = __int128;

/// The whole of `text` as an ISO 8601 date, or date and time. A time without an offset is in UTC.
std::optional<Instant> instant_in(std::string_view text);

/// Whether `text` starts with a date such as 12/30/2026 or 2027.1.9, whose bytes do not give its order.
bool is_unsortable_date(std::string_view text);

/// Appends the day of a time since 1970, as in 2027-01-02.
void append_date(std::int64_t ticks, std::int64_t ticks_a_day, std::string& out);

/// Appends seconds since 1970 over 10^`scale`, as in 2027-01-02 09:30:00.250. The unit does not show in the text.
void append_timestamp(std::int64_t ticks, int scale, std::string& out);

/// The number that `append_period` takes for a frequency of pandas, such as M or W-SUN. None for business days.
std::optional<int> period_unit(std::string_view frequency);

/// Appends a period as pandas prints it, as in 2027-01 or 2027Q1.
void append_period(std::int64_t ordinal, int unit, std::string& out);

}  // namespace scoresweep::detail
