#include "monitor/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include <scoresweep/error.hpp>

#include "rows/slice_order.hpp"
#include "support/spelling.hpp"
#include "support/times.hpp"

namespace scoresweep::detail {
namespace {

/// Appends the distinct values that the cells have in some columns to `slices`, and returns each cell's place there.
std::vector<std::int32_t> project(const std::vector<Slice>& cells, const std::vector<std::size_t>& positions,
                                  std::vector<Slice>& slices) {
  std::map<Slice, std::int32_t> numbers;
  std::vector<Slice> found;
  std::vector<std::int32_t> ids;
  for (const Slice& cell : cells) {
    Slice slice;
    for (const std::size_t position : positions) slice.push_back(cell[position]);
    const auto [entry, is_new] = numbers.try_emplace(slice, found.size());
    if (is_new) found.push_back(std::move(slice));
    ids.push_back(entry->second);
  }
  sort_slices(found, ids);
  for (std::int32_t& id : ids) id += static_cast<std::int32_t>(slices.size());
  std::ranges::move(found, std::back_inserter(slices));
  return ids;
}

std::size_t count_reference(const std::vector<std::string>& periods, const std::optional<std::string>& last) {
  if (periods.size() == 1) {
    throw InputError(fmt::format("there is only one period, {:?}, and nothing to compare it with", periods.front()),
                     "name the logs of earlier periods too, or give --over a shorter unit");
  }
  if (!last) return periods.size() - 1;
  const auto found = std::ranges::find(periods, plain_spelling(*last), plain_spelling);
  if (periods.end() - found > 1) return found - periods.begin() + 1;
  throw InputError(fmt::format("--reference {:?} is {}", *last,
                               found == periods.end() ? "not a period" : "the last period, and leaves none to compare"),
                   fmt::format("name one from {:?} to {:?}", periods.front(), periods[periods.size() - 2]));
}

}  // namespace

TrafficLayout::TrafficLayout(const std::vector<Slice>& cells, const TrafficColumns& columns,
                             const std::optional<std::string>& last_of_reference)
    : period_column(cells.front().front().first) {
  std::vector<Slice> named;
  period_of = project(cells, {0}, named);
  for (const Slice& period : named) periods.push_back(period.front().second.value_or(""));
  if (const auto date = std::ranges::find_if(periods, is_unsortable_date); date != periods.end()) {
    throw InputError(fmt::format("--over has the period {:?}, and the order of such dates is ambiguous", *date),
                     "write dates as 2027-01-09");
  }
  reference = count_reference(periods, last_of_reference);
  slice_of.push_back(project(cells, {}, slices));
  for (const std::vector<std::size_t>& positions : columns.by) slice_of.push_back(project(cells, positions, slices));
  if (columns.strata.empty()) return;
  std::vector<std::size_t> with_period = columns.strata;
  with_period.push_back(0);
  named.clear();
  stratum_of = project(cells, with_period, named);
}

}  // namespace scoresweep::detail
