// Separates the small segments that share a bin, with a counting sort.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/host/piece.hpp"

namespace scoresweep::detail::cpu {

/// Sorts the rows of a bin that several small segments share into a piece for each, by counting.
template <class Key>
class SegmentSorter {
 public:
  /// Calls `visit(segment, piece)` for the `count` segments from `first` on. What that does to tags is kept.
  template <class Visit>
  void for_each_segment(Piece<Key> mixed, std::uint32_t first, std::uint32_t count, Visit visit) {
    const std::array classes = {mixed.positives, mixed.negatives};
    auto* const starts = starts_.reserve<std::int64_t>(2 * std::int64_t{count} + 2);
    std::fill_n(starts, 2 * std::int64_t{count} + 2, 0);
    const auto for_each_row = [&](auto use) {
      for (std::size_t negative = 0; negative < 2; ++negative) {
        for (const RowSpan<Key> row_span : classes[negative]) {
          for (std::int64_t i = 0; i < row_span.size; ++i)
            use(2 * std::size_t{row_span.segments[i] - first} + negative, row_span, i);
        }
      }
    };
    for_each_row([&](std::size_t bucket, const RowSpan<Key>&, std::int64_t) { ++starts[bucket + 2]; });
    std::partial_sum(starts, starts + 2 * std::int64_t{count} + 2, starts);

    const std::int64_t rows = starts[2 * std::int64_t{count} + 1];
    const auto have = [&](auto member) {
      return std::ranges::any_of(
          classes, [&](auto row_spans) { return !row_spans.empty() && row_spans.front().*member != nullptr; });
    };
    Key* const keys = keys_.reserve<Key>(rows);
    double* const weights = have(&RowSpan<Key>::weights) ? weights_.reserve<double>(rows) : nullptr;
    std::uint32_t* const tags = have(&RowSpan<Key>::tags) ? tags_.reserve<std::uint32_t>(rows) : nullptr;
    for_each_row([&](std::size_t bucket, const RowSpan<Key>& row_span, std::int64_t i) {
      const std::int64_t slot = starts[bucket + 1]++;
      keys[slot] = row_span.keys[i];
      if (weights != nullptr) weights[slot] = row_span.weights[i];
      if (tags != nullptr) tags[slot] = row_span.tags[i];
    });

    const auto span_of = [&](std::size_t bucket) {
      return RowSpan<Key>{keys + starts[bucket], weights ? weights + starts[bucket] : nullptr, nullptr,
                          starts[bucket + 1] - starts[bucket], tags ? tags + starts[bucket] : nullptr};
    };
    for (std::size_t segment = 0; segment < count; ++segment) {
      const RowSpan<Key> positives = span_of(2 * segment);
      const RowSpan<Key> negatives = span_of(2 * segment + 1);
      visit(first + segment, Piece<Key>{{&positives, 1}, {&negatives, 1}});
    }
    if (tags == nullptr) return;
    for_each_row([&](std::size_t bucket, const RowSpan<Key>& row_span, std::int64_t i) {
      row_span.tags[i] = tags[starts[bucket]++];
    });
  }

 private:
  Buffer starts_;
  Buffer keys_;
  Buffer weights_;
  Buffer tags_;
};

}  // namespace scoresweep::detail::cpu
