#pragma once

#include <array>
#include <utility>
#include <vector>

#include "cpu/dealer.hpp"

namespace scoresweep::detail::cpu {

/// A place for each of a job's rows: by segment, by range of score, positives before negatives, and then as they come.
/// So, unlike in the dealer's piles, no place depends on the threads. A piece is a pile of each class.
template <class Key>
class Piles {
 public:
  Piles(const Batch& batch, const Census& census, const Job& job, Workers& workers)
      : batch_(batch), job_(job), workers_(workers), first_pieces_{0} {
    constexpr std::int64_t kRowsPerRange = 1 << 17;
    constexpr std::int64_t kMostRanges = 1024;
    const auto ranges_for = [&](std::int64_t rows) { return std::min(rows / kRowsPerRange + 1, kMostRanges); };
    for (const std::int64_t rows : census.rows) first_pieces_.push_back(first_pieces_.back() + ranges_for(rows));
    if (pieces() > batch.segment_count()) map_ = fit_to_sample<Key>(job, ranges_for(batch.rows));

    ends_.assign(workers.count(), std::vector<std::uint32_t>(2 * pieces()));
    deal([](RowRange, const Key*, const std::uint32_t*) {});
    std::uint32_t place = 0;
    for (std::int64_t pile = 0; pile < 2 * pieces(); ++pile) {
      starts_.push_back(place);
      for (std::vector<std::uint32_t>& ends : ends_) place += std::exchange(ends[pile], place);
    }
    starts_.push_back(place);
  }

  [[nodiscard]] std::int64_t pieces() const { return first_pieces_.back(); }
  [[nodiscard]] std::int64_t segment_of(std::int64_t piece) const {
    return std::ranges::upper_bound(first_pieces_, piece) - first_pieces_.begin() - 1;
  }
  [[nodiscard]] RowRange places(std::int64_t piece, int side) const {
    return {starts_[2 * piece + side], starts_[2 * piece + side + 1] - starts_[2 * piece + side]};
  }

  /// Threads call `visit(rows, keys, places)` with each block. This uses the places up.
  template <class Visit>
  void deal(Visit visit) {
    workers_.run(std::ssize(ends_), [&](std::int64_t part, int) {
      std::array<Key, kBlockRows> keys;
      std::array<std::uint32_t, kBlockRows> places;
      std::vector<std::uint32_t> ends = ends_[part];  // apart from the other threads' cache lines
      RowRange{0, batch_.rows}.part(part, std::ssize(ends_)).for_each_block([&](const RowRange rows) {
        read_keys(job_, rows, keys.data());
        find_piles(rows, keys.data(), places.data());
#pragma GCC unroll 8
        for (std::int64_t i = 0; i < rows.count; ++i) places[i] = ends[places[i]]++;
        visit(rows, keys.data(), places.data());
      });
      ends_[part] = ends;
    });
  }

 private:
  void find_piles(const RowRange rows, const Key* keys, std::uint32_t* __restrict piles) const {
    std::array<std::uint8_t, kBlockRows> flags;
    read_flags(batch_.truths.front(), rows, flags.data());
    map_.apply(keys, rows.count, piles);
    const std::uint32_t* const firsts = first_pieces_.data();
    const auto find_all = [&, cells = map_.cells](auto segment_of) {
      for (std::int64_t i = 0; i < rows.count; ++i) {
        const std::uint32_t first = firsts[segment_of(i)];
        piles[i] = 2 * (first + Bins::range_of(piles[i], cells, firsts[segment_of(i) + 1] - first)) + 1 - flags[i];
      }
    };
    if (!batch_.segments) return find_all([](std::int64_t) { return 0; });
    std::array<std::uint32_t, kBlockRows> segments;
    read_segments(*batch_.segments, rows, segments.data());
    find_all([&](std::int64_t i) { return segments[i]; });
  }

  const Batch& batch_;
  const Job& job_;
  Workers& workers_;
  std::vector<std::uint32_t> first_pieces_;  // by segment; then the end
  KeyMap<Key> map_;
  std::vector<std::uint32_t> starts_;             // by pile; then the end
  std::vector<std::vector<std::uint32_t>> ends_;  // by part of the rows, then by pile: the next place
};

}  // namespace scoresweep::detail::cpu
