// A scenario, a sampling rate and the unit of weight all come down to one factor for each class.
#pragma once

#include <algorithm>
#include <cmath>

#include "metrics/sweep.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {

/// A quotient that is kept undivided, so that 5% is exactly 5 in 100 and a precision that is on its target meets it.
/// The terms are whole numbers, give or take a shared power of two, until they outgrow a double and round.
struct Fraction {
  double over = 1;
  double under = 1;

  static Fraction typed(double number) {
    constexpr int kLastExactPowerOfTen = 22;
    const auto [digits, exponent] = decimal_of(number);
    if (exponent >= 0 || exponent < -kLastExactPowerOfTen) return {number, 1};
    // In lowest terms, so that products stay exact for as long as they can.
    Fraction fraction{static_cast<double>(digits), std::pow(10.0, -exponent)};
    while (std::fmod(fraction.over, 5) == 0 && std::fmod(fraction.under, 5) == 0) {
      fraction = {fraction.over / 5, fraction.under / 5};
    }
    return fraction;
  }

  [[nodiscard]] double of(double count) const { return count * over / under; }
  [[nodiscard]] Fraction complement() const { return {under - over, under}; }

  friend Fraction operator*(Fraction a, Fraction b) {
    const double over = a.over * b.over;
    const double under = a.under * b.under;
    const int exponent = std::ilogb(std::max(over, under));  // keeps a chain of products in range
    return {std::ldexp(over, -exponent), std::ldexp(under, -exponent)};
  }
  friend Fraction operator/(Fraction a, Fraction b) { return a * Fraction{b.under, b.over}; }
};

/// What a sweep's counts are multiplied by to be reported.
class Scale {
 public:
  Scale() = default;
  Scale(Fraction positive, Fraction negative) : Scale(positive, negative, positive / negative) {}
  /// For factors that share a part which has been rounded, such as a volume. `ratio` leaves it out.
  Scale(Fraction positive, Fraction negative, Fraction ratio)
      : positive_(positive), negative_(negative), ratio_(ratio) {}

  [[nodiscard]] Fraction positive() const { return positive_; }
  [[nodiscard]] Fraction negative() const { return negative_; }
  /// A positive's weight over a negative's.
  [[nodiscard]] Fraction ratio() const { return ratio_; }

  [[nodiscard]] Counts reported(Counts counts) const { return {positive_.of(counts.pos), negative_.of(counts.neg)}; }
  /// In the same proportion as `reported`, without its division.
  [[nodiscard]] Counts relative(Counts counts) const { return {ratio_.over * counts.pos, ratio_.under * counts.neg}; }

 private:
  Fraction positive_;
  Fraction negative_;
  Fraction ratio_;
};

}  // namespace scoresweep::detail
