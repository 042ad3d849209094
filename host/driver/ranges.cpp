#include "driver/ranges.hpp"

#include <algorithm>

#include "cpu/piece.hpp"
#include "cpu/reduce.hpp"

namespace scoresweep::detail {
namespace {

std::span<const WideKey> probes_within(const Questions& whole, KeyRange keys) {
  if (whole.probes.empty()) return {};
  return {std::ranges::lower_bound(whole.probes.front(), keys.first),
          std::ranges::upper_bound(whole.probes.front(), keys.last)};
}

}  // namespace

void add_to(Census& sum, const Census& more) {
  sum.totals.resize(more.totals.size());
  sum.rows.resize(more.rows.size());
  std::ranges::transform(sum.totals, more.totals, sum.totals.begin(), std::plus());
  std::ranges::transform(sum.rows, more.rows, sum.rows.begin(), std::plus());
}

void CommonUnits::add(const Census& part) {
  CommonUnits own;
  if (part.totals.front().tp > 0) own.largest_.positive_exponent = part.units.positive_exponent;
  if (part.totals.front().fp > 0) own.largest_.negative_exponent = part.units.negative_exponent;
  add(own);
}

void CommonUnits::add(CommonUnits other) {
  largest_ = {std::max(largest_.positive_exponent, other.largest_.positive_exponent),
              std::max(largest_.negative_exponent, other.largest_.negative_exponent)};
}

Units CommonUnits::get() const {
  const auto or_zero = [](int exponent) { return exponent == INT_MIN ? 0 : exponent; };
  return {or_zero(largest_.positive_exponent), or_zero(largest_.negative_exponent)};
}

std::vector<Surroundings> surroundings_at_top(const Census& whole) {
  std::vector<Surroundings> surroundings;
  surroundings.reserve(whole.totals.size());
  for (const Masses total : whole.totals) surroundings.push_back({{}, total});
  return surroundings;
}

void move_past(std::vector<Surroundings>& surroundings, const Census& range) {
  for (std::size_t sweep = 0; sweep < surroundings.size(); ++sweep) {
    surroundings[sweep].start = surroundings[sweep].start + range.totals[sweep];
  }
}

Questions about_range(const Questions& whole, KeyRange keys, std::span<const Surroundings> surroundings) {
  const std::span<const WideKey> inside = probes_within(whole, keys);
  Questions asked = whole;
  asked.probes.assign(inside.empty() ? 0 : 1, inside);
  asked.surroundings = surroundings;
  return asked;
}

void add_range(Answers& answers, const Questions& whole, KeyRange keys, const Answers& found, std::int64_t sweeps) {
  const std::span<const WideKey> inside = probes_within(whole, keys);
  answers.calibration.add(found.calibration);
  for (std::int64_t sweep = 0; sweep < sweeps; ++sweep) {
    answers.extend(sweep, found, sweep, whole);
    if (inside.empty()) continue;
    std::copy_n(found.probed.begin() + sweep * std::ssize(inside), inside.size(),
                answers.probed.begin() + sweep * whole.probe_count() + (inside.data() - whole.probes.front().data()));
  }
}

Answers answer_tie(WideKey key, const Census& held, bool weighted, const Questions& questions) {
  const bool has_rows = std::ranges::any_of(held.rows, [](std::int64_t rows) { return rows > 0; });
  Answers answers(std::ssize(held.totals), questions);
  cpu::Steps steps;
  steps.reserve(1);
  for (std::int64_t index = 0; index < std::ssize(held.totals); ++index) {
    const auto [start, total] = questions.surroundings[index];
    const Counts above = to_counts(start, weighted);
    const Counts at = to_counts(start + held.totals[index], weighted);
    std::tie(*steps.key, *steps.tp, *steps.fp_above, *steps.fp) = std::tuple(key, at.tp, above.fp, at.fp);
    const Sweep sweep = steps.sweep(has_rows ? 1 : 0, above, to_counts(total, weighted));
    cpu::reduce(sweep, questions, answers, index);
    std::fill_n(answers.probed.begin() + index * questions.probe_count(), questions.probe_count(), at);
    if (questions.on_sweep) questions.on_sweep(index, sweep);
  }
  return answers;
}

}  // namespace scoresweep::detail
