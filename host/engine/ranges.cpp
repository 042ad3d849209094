#include "engine/ranges.hpp"

#include <algorithm>

#include "backend/host/piece.hpp"
#include "backend/host/reduce.hpp"

namespace scoresweep::detail {
namespace {

std::span<const WideKey> probes_within(const SweepQuery& whole, KeyRange keys) {
  if (whole.probes.empty()) return {};
  return {std::ranges::lower_bound(whole.probes.front(), keys.first),
          std::ranges::upper_bound(whole.probes.front(), keys.last)};
}

}  // namespace

void add_to(LabelTotals& sum, const LabelTotals& more) {
  sum.totals.resize(more.totals.size());
  sum.rows.resize(more.rows.size());
  std::ranges::transform(sum.totals, more.totals, sum.totals.begin(), std::plus());
  std::ranges::transform(sum.rows, more.rows, sum.rows.begin(), std::plus());
}

void CommonUnits::add(const LabelTotals& part) {
  CommonUnits own;
  if (part.totals.front().pos > 0) own.largest_.positive_exponent = part.units.positive_exponent;
  if (part.totals.front().neg > 0) own.largest_.negative_exponent = part.units.negative_exponent;
  add(own);
}

void CommonUnits::add(CommonUnits other) {
  largest_ = {std::max(largest_.positive_exponent, other.largest_.positive_exponent),
              std::max(largest_.negative_exponent, other.largest_.negative_exponent)};
}

WeightUnits CommonUnits::get() const {
  const auto or_zero = [](int exponent) { return exponent == INT_MIN ? 0 : exponent; };
  return {or_zero(largest_.positive_exponent), or_zero(largest_.negative_exponent)};
}

std::vector<RangeCarry> carry_at_top(const LabelTotals& whole) {
  std::vector<RangeCarry> carry;
  carry.reserve(whole.totals.size());
  for (const FixedSums total : whole.totals) carry.push_back({{}, total});
  return carry;
}

void move_past(std::vector<RangeCarry>& carry, const LabelTotals& range) {
  for (std::size_t sweep = 0; sweep < carry.size(); ++sweep) {
    carry[sweep].start = carry[sweep].start + range.totals[sweep];
  }
}

SweepQuery about_model(SweepQuery query, std::size_t model) {
  if (!query.probes.empty()) query.probes = {query.probes[model]};
  return query;
}

SweepQuery about_range(const SweepQuery& whole, KeyRange keys, std::span<const RangeCarry> carry) {
  const std::span<const WideKey> inside = probes_within(whole, keys);
  SweepQuery asked = whole;
  asked.probes.assign(inside.empty() ? 0 : 1, inside);
  asked.carry = carry;
  return asked;
}

void add_range(SweepResult& result, const SweepQuery& whole, KeyRange keys, const SweepResult& found,
               std::int64_t sweeps) {
  const std::span<const WideKey> inside = probes_within(whole, keys);
  result.calibration.add(found.calibration);
  for (std::int64_t sweep = 0; sweep < sweeps; ++sweep) {
    result.extend(sweep, found, sweep, whole);
    if (inside.empty()) continue;
    std::copy_n(found.probed.begin() + sweep * std::ssize(inside), inside.size(),
                result.probed.begin() + sweep * whole.probe_count() + (inside.data() - whole.probes.front().data()));
  }
}

SweepResult answer_tie(WideKey key, const LabelTotals& held, bool weighted, const SweepQuery& query) {
  const bool has_rows = std::ranges::any_of(held.rows, [](std::int64_t rows) { return rows > 0; });
  SweepResult result(std::ssize(held.totals), query);
  cpu::Steps steps;
  steps.reserve(1);
  for (std::int64_t index = 0; index < std::ssize(held.totals); ++index) {
    const auto [start, total] = query.carry[index];
    const Counts above = to_counts(start, weighted);
    const Counts at = to_counts(start + held.totals[index], weighted);
    std::tie(*steps.key, *steps.tp, *steps.fp_above, *steps.fp) = std::tuple(key, at.pos, above.neg, at.neg);
    const Sweep sweep = steps.sweep(has_rows ? 1 : 0, above, to_counts(total, weighted));
    cpu::reduce(sweep, query, result, index);
    std::fill_n(result.probed.begin() + index * query.probe_count(), query.probe_count(), at);
    if (query.on_sweep) query.on_sweep(index, sweep);
  }
  return result;
}

}  // namespace scoresweep::detail
