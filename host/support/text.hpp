// Small pieces of text handling that options, readers and messages share.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace scoresweep::detail {

std::string_view trim(std::string_view text);

/// Lowers ASCII letters only.
std::string lower_case(std::string_view text);

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);

std::string replaced(std::string_view text, char letter, std::string_view replacement);

/// The trimmed parts between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The whole of `text` as a correctly rounded number, which may be infinite or NaN.
std::optional<double> parse_number(std::string_view text, char decimal_point = '.');

/// An option's whole number from 1 to `most`, which may be written as 1e7. Throws InputError.
std::int64_t parse_count(std::string_view option, std::string_view typed, std::int64_t most);

/// Sorts numbers by value, and then other text.
using NaturalOrder = std::tuple<bool, double, std::string_view>;
NaturalOrder natural_order(std::string_view text);

/// 48113 as "48,113".
std::string with_commas(std::int64_t count);

/// digits × 10^exponent
struct Decimal {
  std::int64_t digits = 0;
  int exponent = 0;
};

/// The shortest decimal that rounds to a finite `number`: what was typed, if that had up to 15 digits.
Decimal decimal_of(double number);

/// A user's text for a message: in quotes, escaped, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// The first few of `texts`, each in quotes.
std::string list_in_quotes(std::span<const std::string_view> texts, std::size_t most);

}  // namespace scoresweep::detail
