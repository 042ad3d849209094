#include "support/decimal.hpp"

#include <array>
#include <charconv>
#include <string>

namespace scoresweep::detail {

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

}  // namespace scoresweep::detail
