#include "support/times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <utility>

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kNanosASecond = 1'000'000'000;

/// Takes fields off the front of a text. std::chrono::parse would need GCC 14.
struct Fields {
  bool skip(std::string_view any_of) {
    const bool found = !rest.empty() && std::ranges::count(any_of, rest.front()) > 0;
    rest.remove_prefix(found ? 1 : 0);
    return found;
  }

  [[nodiscard]] bool at_digit() const { return !rest.empty() && rest.front() >= '0' && rest.front() <= '9'; }

  unsigned number(int digits, unsigned most) {
    unsigned value = 0;
    for (; digits > 0 && at_digit(); --digits, rest.remove_prefix(1)) value = value * 10 + (rest.front() - '0');
    are_valid = are_valid && digits == 0 && value <= most;
    return value;
  }

  /// Hours, and perhaps minutes and seconds, in nanoseconds.
  std::int64_t clock() {
    std::int64_t time = 0;
    for (const std::int64_t unit : {3600, 60, 1}) {
      time += unit * kNanosASecond * number(2, unit == 3600 ? 24 : 60);
      if (unit > 1 && !skip(":") && !at_digit()) return time;
    }
    if (!skip(".,")) return time;
    for (std::int64_t unit = kNanosASecond / 10; at_digit(); unit /= 10) time += unit * number(1, 9);
    return time;
  }

  std::string_view rest;
  bool are_valid = true;
};

/// Weeks come last, in the order of the days on which they end.
enum PeriodUnit : std::uint8_t { kYear, kQuarter, kMonth, kDay, kHour, kMinute, kSecond, kMilli, kMicro, kNano, kWeek };

/// Splits `ticks` into whole periods and a rest that is not negative.
std::pair<std::int64_t, std::int64_t> divide_down(std::int64_t ticks, std::int64_t period) {
  const std::int64_t rest = ticks % period;
  return rest < 0 ? std::pair(ticks / period - 1, rest + period) : std::pair(ticks / period, rest);
}

void append_minute(std::int64_t ticks, std::int64_t ticks_a_day, std::string& out) {
  const std::int64_t minute = divide_down(ticks, ticks_a_day).second * 1440 / ticks_a_day;
  append_date(ticks, ticks_a_day, out);
  fmt::format_to(std::back_inserter(out), " {:02}:{:02}", minute / 60, minute % 60);
}

/// Week 1 is the one that ends on or after 4 January 1970, a Sunday.
void append_week(std::int64_t ordinal, int last_weekday, std::string& out) {
  const std::int64_t last_day = 7 * std::clamp<std::int64_t>(ordinal, INT32_MIN, INT32_MAX) - 4 + last_weekday;
  append_date(last_day - 6, 1, out);
  append_date(last_day, 1, out += '/');
}

}  // namespace

std::optional<Instant> instant_in(std::string_view text) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  Fields fields{text};
  const std::chrono::year year(static_cast<int>(fields.number(4, 9999)));
  fields.skip("-");
  const std::chrono::month month(fields.number(2, 12));
  fields.skip("-");
  const std::chrono::year_month_day date(year, month, std::chrono::day(fields.number(2, 31)));
  if (!date.ok()) return std::nullopt;

  Instant instant = Instant{std::chrono::sys_days(date).time_since_epoch().count()} * 86'400 * kNanosASecond;
  if (fields.skip("Tt ")) {
    instant += fields.clock();
    fields.skip(" ");
    if (fields.skip("+")) {
      instant -= fields.clock();
    } else if (fields.skip("-")) {
      instant += fields.clock();
    } else if (fields.rest == "Z" || fields.rest == "z" || fields.rest == "UTC") {
      fields.rest = {};
    }
  }
  return fields.are_valid && fields.rest.empty() ? std::optional(instant) : std::nullopt;
}

bool is_unsortable_date(std::string_view text) {
  const bool has_slash = text.substr(0, 5).find('/') != std::string_view::npos;
  std::array<std::size_t, 3> digits{};
  Fields fields{text};
  for (std::size_t& count : digits) {
    if (&count != digits.data() && !fields.skip("/.-")) return false;
    while (fields.skip("0123456789")) ++count;
    if (count == 0 || count > 4) return false;
  }
  // A version such as 1.2.3 has neither a year nor a slash.
  return (has_slash || digits[0] == 4 || digits[2] == 4) && digits != std::array<std::size_t, 3>{4, 2, 2};
}

void append_date(std::int64_t ticks, std::int64_t ticks_a_day, std::string& out) {
  constexpr std::int64_t kMostDays = 10'000'000;  // what <chrono>'s years can hold
  const std::int64_t days = std::clamp(divide_down(ticks, ticks_a_day).first, -kMostDays, kMostDays);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

void append_timestamp(std::int64_t ticks, int scale, std::string& out) {
  auto [seconds, fraction] = divide_down(ticks, std::llround(std::pow(10, scale)));
  append_minute(seconds, 86'400, out);
  fmt::format_to(std::back_inserter(out), ":{:02}", divide_down(seconds, 60).second);
  if (fraction == 0) return;
  for (; fraction % 1000 == 0; fraction /= 1000) scale -= 3;
  fmt::format_to(std::back_inserter(out), ".{:0{}}", fraction, scale);
}

std::optional<int> period_unit(std::string_view frequency) {
  // By unit: the name since pandas 2.2, and the one before.
  constexpr auto kNames = std::to_array<std::array<std::string_view, 2>>(
      {{"Y", "A"}, {"Q"}, {"M"}, {"D"}, {"h", "H"}, {"min", "T"}, {"s", "S"}, {"ms", "L"}, {"us", "U"}, {"ns", "N"}});
  constexpr auto kWeeks =
      std::to_array<std::string_view>({"W-SUN", "W-MON", "W-TUE", "W-WED", "W-THU", "W-FRI", "W-SAT"});
  // A multiple, as in 15min, has the ordinals of its unit.
  frequency.remove_prefix(std::min(frequency.find_first_not_of("0123456789"), frequency.size()));
  if (const auto week = std::ranges::find(kWeeks, frequency); week != kWeeks.end())
    return kWeek + (week - kWeeks.begin());
  const std::string_view name = frequency.substr(0, frequency.find('-'));
  const auto unit =
      std::ranges::find_if(kNames, [&](const auto& names) { return std::ranges::count(names, name) > 0; });
  return name.empty() || unit == kNames.end() ? std::nullopt : std::optional<int>(unit - kNames.begin());
}

void append_period(std::int64_t ordinal, int unit, std::string& out) {
  if (unit >= kWeek) return append_week(ordinal, unit - kWeek, out);
  if (unit >= kSecond) return append_timestamp(ordinal, 3 * (unit - kSecond), out);
  if (unit >= kHour) return append_minute(ordinal, unit == kHour ? 24 : 1440, out);
  if (unit == kDay) return append_date(ordinal, 1, out);
  const auto [years, part] = divide_down(ordinal, unit == kYear ? 1 : unit == kQuarter ? 4 : 12);
  out += std::to_string(1970 + std::min<std::int64_t>(years, INT32_MAX));
  if (unit != kYear) out += unit == kQuarter ? fmt::format("Q{}", part + 1) : fmt::format("-{:02}", part + 1);
}

}  // namespace scoresweep::detail
