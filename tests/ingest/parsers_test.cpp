// How the text of a cell is read as a number, a time or a label.
#include <gtest/gtest.h>

#include "ingest/labels.hpp"
#include "ingest/numbers.hpp"
#include "support/spelling.hpp"
#include "support/times.hpp"

namespace scoresweep::detail {
namespace {

std::optional<double> seconds_in(std::string_view text) {
  const std::optional<Instant> instant = instant_in(text);
  return instant ? std::optional(static_cast<double>(static_cast<long double>(*instant) / 1e9L)) : std::nullopt;
}

// The expected values are those of `date -u +%s`.
TEST(Instants, AreReadWithTheirOffsets) {
  EXPECT_EQ(seconds_in("1970-01-02"), 86'400);
  EXPECT_EQ(seconds_in("2024-02-29T12:30:00Z"), 1'709'209'800);
  EXPECT_EQ(seconds_in("2024-02-29 18:00+05:30"), 1'709'209'800);
  EXPECT_EQ(seconds_in("2024-02-29T07:30:00.25-0500"), 1'709'209'800.25);
  EXPECT_EQ(seconds_in("9999-12-31"), 253'402'214'400);
}

TEST(Instants, AreWholeAndValid) {
  for (const char* text : {"2023-02-29", "2024-13-01", "2024-1-1", "2024-01-01T", "2024-01-01 25:00", "2024-01-01x"}) {
    EXPECT_EQ(seconds_in(text), std::nullopt) << text;
  }
}

TEST(Numbers, TakeEitherMarkUnlessItCouldSetOffThousands) {
  EXPECT_EQ(number_in("0.25"), 0.25);
  EXPECT_EQ(number_in("0,25"), 0.25);
  EXPECT_EQ(number_in("1,250"), std::nullopt);
  EXPECT_EQ(number_in("1,250", DecimalMark::comma), 1.25);
  EXPECT_EQ(number_in("TRUE"), 1);
  EXPECT_EQ(number_in("0.5x"), std::nullopt);
  EXPECT_TRUE(means_no_number("N/A"));
  EXPECT_FALSE(means_no_number("0"));
}

TEST(Spellings, OfAWholeNumberAreOneAndCodesStayText) {
  for (const char* text : {"1", "1.0", "+1", "1e+00"}) EXPECT_EQ(whole_number(text), "1") << text;
  for (const char* text : {"007", "12e4", "1,000", "1.5"}) EXPECT_EQ(whole_number(text), std::nullopt) << text;
  EXPECT_EQ(whole_number("12345678901234567891.0"), "12345678901234567891");
  EXPECT_EQ(label_spelling(" True "), "1");
  EXPECT_EQ(label_spelling("Spam"), "spam");
}

}  // namespace
}  // namespace scoresweep::detail
