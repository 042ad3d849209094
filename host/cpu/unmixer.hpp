#pragma once

#include <algorithm>
#include <array>
#include <numeric>

#include "cpu/piece.hpp"

namespace scoresweep::detail::cpu {

/// Sorts the rows of a bin that several small segments share into a piece for each, by counting.
template <class Key>
class Unmixer {
 public:
  /// Calls `visit(segment, piece)` for the `count` segments from `first` on. What that does to tags is kept.
  template <class Visit>
  void for_each_segment(Piece<Key> mixed, std::uint32_t first, std::uint32_t count, Visit visit) {
    const std::array classes = {mixed.positives, mixed.negatives};
    auto* const starts = starts_.reserve<std::int64_t>(2 * std::int64_t{count} + 2);
    std::fill_n(starts, 2 * std::int64_t{count} + 2, 0);
    const auto for_each_row = [&](auto use) {
      for (std::size_t negative = 0; negative < 2; ++negative) {
        for (const Stretch<Key> stretch : classes[negative]) {
          for (std::int64_t i = 0; i < stretch.size; ++i)
            use(2 * std::size_t{stretch.segments[i] - first} + negative, stretch, i);
        }
      }
    };
    for_each_row([&](std::size_t pile, const Stretch<Key>&, std::int64_t) { ++starts[pile + 2]; });
    std::partial_sum(starts, starts + 2 * std::int64_t{count} + 2, starts);

    const std::int64_t rows = starts[2 * std::int64_t{count} + 1];
    const auto have = [&](auto member) {
      return std::ranges::any_of(
          classes, [&](auto stretches) { return !stretches.empty() && stretches.front().*member != nullptr; });
    };
    Key* const keys = keys_.reserve<Key>(rows);
    double* const weights = have(&Stretch<Key>::weights) ? weights_.reserve<double>(rows) : nullptr;
    std::uint32_t* const tags = have(&Stretch<Key>::tags) ? tags_.reserve<std::uint32_t>(rows) : nullptr;
    for_each_row([&](std::size_t pile, const Stretch<Key>& stretch, std::int64_t i) {
      const std::int64_t slot = starts[pile + 1]++;
      keys[slot] = stretch.keys[i];
      if (weights != nullptr) weights[slot] = stretch.weights[i];
      if (tags != nullptr) tags[slot] = stretch.tags[i];
    });

    const auto stretch_of = [&](std::size_t pile) {
      return Stretch<Key>{keys + starts[pile], weights ? weights + starts[pile] : nullptr, nullptr,
                          starts[pile + 1] - starts[pile], tags ? tags + starts[pile] : nullptr};
    };
    for (std::size_t segment = 0; segment < count; ++segment) {
      const Stretch<Key> positives = stretch_of(2 * segment);
      const Stretch<Key> negatives = stretch_of(2 * segment + 1);
      visit(first + segment, Piece<Key>{{&positives, 1}, {&negatives, 1}});
    }
    if (tags == nullptr) return;
    for_each_row(
        [&](std::size_t pile, const Stretch<Key>& stretch, std::int64_t i) { stretch.tags[i] = tags[starts[pile]++]; });
  }

 private:
  Buffer starts_;
  Buffer keys_;
  Buffer weights_;
  Buffer tags_;
};

}  // namespace scoresweep::detail::cpu
