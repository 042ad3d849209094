#include "ingest/slice_bins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include <scoresweep/error.hpp>

#include "ingest/row_filter.hpp"
#include "metrics/score_order.hpp"
#include "support/text.hpp"
#include "support/times.hpp"

namespace scoresweep::detail {
namespace {

using namespace std::string_view_literals;

// In the order of the enumeration.
constexpr std::array kUnits{"hour"sv, "day"sv, "week"sv, "month"sv};

template <class Integer>
Integer divide_down(Integer ticks, Integer period) {
  return ticks / period - (ticks % period < 0 ? 1 : 0);
}

/// The memory of a column of bins.
struct Binned {
  explicit Binned(std::int64_t rows) : values(rows) {}

  void set_null(std::int32_t row) {
    validity.resize((values.size() + 7) / 8, 0xff);
    validity[row / 8] &= ~(1U << row % 8);
  }

  std::vector<std::int32_t> values;
  std::vector<std::uint8_t> validity;  // empty while no value is null
  std::vector<std::string_view> names;
};

Cells cells_of(const std::shared_ptr<Binned>& binned, Cells::Kind kind) {
  return {.kind = kind,
          .width = sizeof(std::int32_t),
          .size = std::ssize(binned->values),
          .values = binned->values.data(),
          .validity = binned->validity.empty() ? nullptr : binned->validity.data(),
          .storage = binned};
}

}  // namespace

SliceBins::SliceBins(std::string_view typed, std::string_view option) : text_(lower_case(trim(typed))) {
  if (const auto* unit = std::ranges::find(kUnits, text_); unit != kUnits.end()) {
    unit_ = static_cast<Unit>(unit - kUnits.begin());
    return;
  }
  std::string_view below;
  for (const std::string_view part : split(typed, ':')) {
    const double bound = parse_number(part).value_or(NAN);
    if (!std::isfinite(bound) || (!bounds_.empty() && bound <= bounds_.back())) {
      throw InputError(fmt::format("{} has neither a unit of time nor ascending bounds", option),
                       "type hour, day, week or month, as in ts:day, or bounds, as in amount:10:100");
    }
    range_names_.push_back(bounds_.empty() ? fmt::format("<{}", part) : fmt::format("{}..{}", below, part));
    bounds_.push_back(bound);
    below = part;
  }
  range_names_.push_back(fmt::format(">={}", below));
}

bool SliceBins::could_be(std::string_view typed) {
  const std::string first = lower_case(split(typed, ':').front());
  return std::ranges::count(kUnits, first) > 0 || parse_number(first);
}

Cells SliceBins::apply(const Named& column, RowFilter& filter) const {
  return are_periods() ? periods(column, filter) : ranges(column, filter);
}

/// Hours, days and months count from 1970. A week is the day of its Monday.
std::int64_t SliceBins::period_of(std::int64_t hour) const {
  constexpr std::int64_t kMostHours = 240'000'000;  // what <chrono>'s years can hold
  hour = std::clamp(hour, -kMostHours, kMostHours);
  if (unit_ == Unit::hour) return hour;
  const auto day = divide_down<std::int64_t>(hour, 24);
  if (unit_ == Unit::day) return day;
  if (unit_ == Unit::week) return divide_down<std::int64_t>(day + 3, 7) * 7 - 3;  // 1970 began on a Thursday
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  return (static_cast<int>(date.year()) - 1970LL) * 12 + static_cast<unsigned>(date.month()) - 1;
}

Cells SliceBins::periods(const Named& column, RowFilter& filter) const {
  const Cells& cells = filter.batch().columns[column.slot];
  const Rows& rows = filter.rows();
  const auto binned = std::make_shared<Binned>(cells.size);
  if (cells.kind == Cells::Kind::timestamp && !cells.dictionary) {
    // Dividing by a constant is several times as fast, so each unit of Arrow's has a loop of its own.
    const auto read = [&](auto ticks_an_hour) {
      const auto* ticks = cells.as<std::int64_t>();
      std::int64_t hour = 0;  // Logs are nearly in order of time, so the last row's period usually serves.
      std::int64_t period = period_of(hour);
      for (const std::int32_t row : rows) {
        if (cells.is_null(row)) binned->set_null(row);
        if (const std::int64_t own = divide_down(ticks[row], ticks_an_hour()); own != hour)
          period = period_of(hour = own);
        binned->values[row] = static_cast<std::int32_t>(period);
      }
    };
    switch (cells.scale) {
      case 0: read(std::integral_constant<std::int64_t, 3'600>()); break;
      case 3: read(std::integral_constant<std::int64_t, 3'600'000>()); break;
      case 6: read(std::integral_constant<std::int64_t, 3'600'000'000>()); break;
      default: read(std::integral_constant<std::int64_t, 3'600'000'000'000>());
    }
  } else {
    BatchDictionary texts;
    texts.read(cells, rows);
    std::vector<std::optional<std::int32_t>> period_of_text(texts.size());
    for (int value = 0; value < texts.size(); ++value) {
      const std::string_view text = trim(texts.text(value));
      if (const std::optional<Instant> instant = instant_in(text)) {
        period_of_text[value] = period_of(static_cast<std::int64_t>(divide_down<Instant>(*instant, 3'600'000'000'000)));
      } else if (!means_no_number(text)) {
        filter.row_error(column, rows[texts.first(value)], fmt::format("has {}, which is not a time", in_quotes(text)),
                         "times are dates, timestamps, or text such as 2027-01-02 or 2027-01-02T09:30:00+01:00");
        break;
      }
    }
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const std::optional<std::int32_t> period = period_of_text[texts.codes()[at]];
      if (!period) binned->set_null(rows[at]);
      binned->values[rows[at]] = period.value_or(0);
    }
  }
  Cells periods = cells_of(binned, Cells::Kind::period);
  periods.scale = period_unit(unit_ == Unit::hour ? "h" : unit_ == Unit::month ? "M" : "D").value_or(0);
  return periods;
}

Cells SliceBins::ranges(const Named& column, RowFilter& filter) const {
  const Cells& cells = filter.batch().columns[column.slot];
  const auto binned = std::make_shared<Binned>(cells.size);
  Numbers reader;
  const Column numbers = reader.read(cells);
  // As in --where, a bound is rounded to the column's type, so that a float32 0.7 is not below 0.7.
  std::vector<double> bounds = bounds_;
  for (double& bound : bounds) bound = ScoreOrder{numbers.type}.rounded(bound);
  with_reader(numbers, [&](auto number_at) {
    for (const std::int32_t row : filter.rows()) {
      const auto number = static_cast<double>(number_at(row));
      binned->values[row] = std::ranges::count_if(bounds, [number](double bound) { return bound <= number; });
      if (!std::isnan(number)) continue;
      binned->set_null(row);
      if (const std::string text = text_at(cells, row); !means_no_number(text)) {
        return filter.row_error(column, row, fmt::format("has {}, which is not a number", in_quotes(text)),
                                "ranges need numbers; for times, type a unit, as in ts:day");
      }
    }
  });
  binned->names.assign(range_names_.begin(), range_names_.end());
  Cells ranges = cells_of(binned, Cells::Kind::signed_integer);
  ranges.dictionary = std::make_shared<Cells>(Cells::of(binned->names));
  return ranges;
}

}  // namespace scoresweep::detail
