#include "support/text.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <string>

#include <scoresweep/error.hpp>

namespace scoresweep::detail {

std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lowered;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

std::string replaced(std::string_view text, char letter, std::string_view replacement) {
  std::string result;
  for (const char& c : text) result += c == letter ? replacement : std::string_view(&c, 1);
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(trim(text.substr(0, end)));
    text.remove_prefix(end + 1);
  }
  parts.push_back(trim(text));
  return parts;
}

std::optional<double> parse_number(std::string_view text, char decimal_point) {
  using fast_float::chars_format;
  const fast_float::parse_options options(chars_format::general | chars_format::allow_leading_plus, decimal_point);
  double number = 0;
  const char* const first = std::to_address(text.begin());
  const char* const end = first + text.size();
  // Past the range of a double, the result is still the correctly rounded one: zero or infinity.
  const auto parsed = fast_float::from_chars_advanced(first, end, number, options);
  if (parsed.ec == std::errc::invalid_argument || parsed.ptr != end) return std::nullopt;
  return number;
}

std::int64_t parse_count(std::string_view option, std::string_view typed, std::int64_t most) {
  const double count = parse_number(trim(typed)).value_or(0);
  if (!(count >= 1 && count <= static_cast<double>(most) && count == std::floor(count))) {
    throw InputError(fmt::format("--{} cannot be \"{}\"", option, typed),
                     "give a whole number from 1 to " + with_commas(most));
  }
  return static_cast<std::int64_t>(count);
}

NaturalOrder natural_order(std::string_view text) {
  const double number = parse_number(text).value_or(NAN);
  return {std::isnan(number), std::isnan(number) ? 0 : number, text};
}

std::string with_commas(std::int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

Decimal decimal_of(double number) {
  std::array<char, 32> buffer{};
  const std::string text(buffer.begin(),
                         std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr);
  const std::size_t mark = text.find('e');
  std::string digits = text.substr(0, mark);
  int exponent = std::stoi(text.substr(mark + 1));
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<int>(digits.size() - point);
  }
  return {std::stoll(digits), exponent};
}

std::string in_quotes(std::string_view text) {
  std::size_t shown = std::min<std::size_t>(text.size(), 80);
  while (shown > 0 && shown < text.size() && (text[shown] & 0xc0) == 0x80) --shown;  // not inside a character
  return fmt::format("{:?}{}", text.substr(0, shown), shown < text.size() ? "..." : "");
}

std::string list_in_quotes(std::span<const std::string_view> texts, std::size_t most) {
  std::string list;
  for (const std::string_view text : texts.first(std::min(most, texts.size()))) {
    list += (list.empty() ? "" : ", ") + in_quotes(text);
  }
  return texts.size() > most ? list + " and more" : list;
}

}  // namespace scoresweep::detail
