#include "report/figures.hpp"

#include <gtest/gtest.h>

namespace scoresweep::detail {
namespace {

TEST(Figures, KeepThreeDigits) {
  EXPECT_EQ(decimal(0.92134), "0.9213");
  EXPECT_EQ(decimal(0.000412), "0.000412");
  EXPECT_EQ(decimal(910.4113), "910");
  EXPECT_EQ(decimal_beside(3, 0), "3");
  EXPECT_EQ(percent(0.000412), "0.0412%");
  EXPECT_EQ(amount(48'113.2), "48,113");
  EXPECT_EQ(abbreviated(41'234'567), "41.2M");
  EXPECT_EQ(percent(std::nullopt), "n/a");
}

TEST(Figures, NeverRoundToAll) {
  EXPECT_EQ(decimal(0.999997), "0.999997");
  EXPECT_EQ(percent(0.9997), "99.97%");
  EXPECT_EQ(percent(1), "100%");
}

TEST(Figures, AThresholdFlagsTheSameRowsInEitherType) {
  EXPECT_EQ(flag_condition(0.1F, {Type::float32}), ">= 0.1");
  // This float lies below 0.7, so 0.7 would miss it once it is widened.
  EXPECT_EQ(flag_condition(0.7F, {Type::float32}), ">= 0.69999998");
}

}  // namespace
}  // namespace scoresweep::detail
