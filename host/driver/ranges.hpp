// Sweeps that are built one range of scores at a time, each starting where the range above ended.
#pragma once

#include <climits>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "spill/score_ranges.hpp"

namespace scoresweep::detail {

/// Adds the census of other rows, taken in the same units.
void add_to(Census& sum, const Census& more);

/// The units of all rows, from the censuses of their parts.
class CommonUnits {
 public:
  /// Of the overall cut.
  void add(const Census& part);
  void add(CommonUnits other);
  [[nodiscard]] Units get() const;

 private:
  Units largest_{INT_MIN, INT_MIN};
};

/// Those of the first range.
std::vector<Surroundings> surroundings_at_top(const Census& whole);
/// Makes them those of the next.
void move_past(std::vector<Surroundings>& surroundings, const Census& range);

/// What to ask of a range, given what is asked of one model's whole sweeps.
Questions about_range(const Questions& whole, KeyRange keys, std::span<const Surroundings> surroundings);

/// Continues the answers to `whole` with those found in the next range.
void add_range(Answers& answers, const Questions& whole, KeyRange keys, const Answers& found, std::int64_t sweeps);

/// Rows of one score are one step, so counting them is enough, however many they are. Leaves the calibration empty.
Answers answer_tie(WideKey key, const Census& held, bool weighted, const Questions& questions);

}  // namespace scoresweep::detail
