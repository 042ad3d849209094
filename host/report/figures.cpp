#include "report/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr const char* kUndefined = "n/a";
constexpr double kSmallest = 1e-6;  // smaller and larger values get an exponent
constexpr double kLargest = 1e15;
constexpr int kMostDecimals = 15;

/// At least three significant digits and `decimals` decimals, and more if it would otherwise read as `whole`.
std::string rounded(double value, int decimals, double whole = 0) {
  const double size = std::abs(value);
  if (size == 0) return fmt::format("{:.{}f}", 0.0, decimals);
  if (size < kSmallest || size >= kLargest) return fmt::format("{:.2e}", value);
  // 0.9996 becomes 1.00, which has its three digits one place further left.
  decimals = std::max(decimals, 2 - static_cast<int>(std::floor(std::log10(size * 1.0005))));
  std::string text = fmt::format("{:.{}f}", value, decimals);
  while (value != whole && parse_number(text) == whole && decimals < kMostDecimals) {
    text = fmt::format("{:.{}f}", value, ++decimals);
  }
  return text;
}

}  // namespace

std::string decimal(Figure value) {
  return std::abs(value.value_or(0)) < 100 ? decimal_beside(value, 1) : amount(value);
}

std::string decimal_beside(Figure value, double limit) {
  if (!value) return kUndefined;
  return std::abs(*value) > 1 && *value == std::round(*value) ? amount(value) : rounded(*value, 4, limit);
}

std::string percent(Figure share) {
  if (!share) return kUndefined;
  return *share == 0 ? "0%" : *share == 1 ? "100%" : rounded(*share * 100, 1, 100) + '%';
}

std::string plain_percent(Figure share) {
  if (!share) return kUndefined;
  const std::string text = fmt::format("{:.6g}", *share * 100);
  return text.size() <= 6 && text != "100" ? text + '%' : percent(share);
}

std::string amount(Figure count) {
  if (!count) return kUndefined;
  // A scenario's counts are products, so one that should be whole may miss by a rounding error.
  const double whole = std::round(*count);
  const bool shown_whole = std::abs(whole) >= 100 || std::abs(*count - whole) <= 1e-12 * std::abs(whole);
  return shown_whole && std::abs(whole) < kLargest ? with_commas(std::llround(whole)) : rounded(*count, 0);
}

std::string times(Figure ratio) {
  if (!ratio) return kUndefined;
  return (*ratio >= 100 ? amount(ratio) : rounded(*ratio, 1)) + 'x';
}

Formatter format_of(const Metric& metric) {
  switch (metric.format) {
    case Metric::Format::percent: return percent;
    case Metric::Format::amount: return amount;
    case Metric::Format::times: return times;
    default: return decimal;
  }
}

std::string between(Figure low, Figure high, Formatter format) { return format(low) + " to " + format(high); }

std::string abbreviated(double count) {
  for (const auto& [unit, letter] : {std::pair{1e9, 'B'}, {1e6, 'M'}, {1e3, 'k'}}) {
    if (count >= unit) return rounded(count / unit, 0) + letter;
  }
  return fmt::format("{:.0f}", count);
}

std::string_view plural_ending(std::string_view noun) { return noun.ends_with('s') ? "es" : "s"; }

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : plural_ending(noun));
}

double shortest_before(WideKey unflagged, double threshold, ScoreOrder order) {
  double shortest = threshold;
  // Digits go one by one, always rounding to the side that still flags a score equal to the threshold.
  for (Decimal cut = std::isinf(threshold) ? Decimal() : decimal_of(threshold); std::abs(cut.digits) >= 10;) {
    const std::int64_t last = cut.digits % 10;
    cut = {cut.digits / 10 + (order.lower ? (last > 0 ? 1 : 0) : (last < 0 ? -1 : 0)), cut.exponent + 1};
    const double shorter = parse_number(fmt::format("{}e{}", cut.digits, cut.exponent)).value_or(threshold);
    if (order.key(shorter) >= unflagged) break;
    shortest = shorter;
  }
  return shortest;
}

std::string flag_condition(double threshold, ScoreOrder order) {
  return fmt::format("{} {}", order.lower ? "<=" : ">=",
                     threshold == 0 ? 0 : shortest_before(order.key(threshold) + 1, threshold, order));
}

}  // namespace scoresweep::detail
