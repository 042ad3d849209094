#include "cpu/ranker.hpp"

#include <hwy/cache_control.h>
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <numeric>

#include "cpu/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/ranker.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace scoresweep::detail::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int kWindow = 8;

/// Turns each key's cell into its slot. The cell gives the first bound that the key may reach, and one look at a
/// window of bounds nearly always does the rest. Meanwhile the keys at `upcoming` are fetched.
template <class Key>
void find_slots(const Key* HWY_RESTRICT bounds, const std::uint32_t* HWY_RESTRICT first_bound,
                const Key* HWY_RESTRICT keys, std::int64_t count, const Key* upcoming,
                std::uint32_t* HWY_RESTRICT cells) {
  const hn::CappedTag<Key, kWindow> d;
  const auto find_slot = [&](std::int64_t i) HWY_ATTR {
    const std::uint32_t first = first_bound[cells[i]];
    std::size_t reached = 0;
    for (std::size_t lane = 0; lane < kWindow; lane += hn::Lanes(d)) {
      reached += hn::CountTrue(d, hn::Le(hn::LoadU(d, bounds + first + lane), hn::Set(d, keys[i])));
    }
    if (HWY_LIKELY(reached < kWindow)) {
      cells[i] = first + reached;
    } else {
      cells[i] = std::upper_bound(bounds + first + kWindow, bounds + first_bound[cells[i] + 1], keys[i]) - bounds;
    }
  };
  constexpr std::int64_t kPerLine = kCacheLine / sizeof(Key);
  std::int64_t i = 0;
  for (; i + kPerLine <= count; i += kPerLine) {
    hwy::Prefetch(upcoming + i);
    HWY_UNROLL(16)
    for (std::int64_t k = 0; k < kPerLine; ++k) find_slot(i + k);
  }
  for (; i < count; ++i) find_slot(i);
}

}  // namespace scoresweep::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scoresweep::detail::cpu {

template <class Key>
Sweep Ranker<Key>::sweep(Piece<Key> piece, std::span<const WideKey> probes, bool complete,
                         const Surroundings& surroundings, std::optional<Units> units) {
  choose_pivots(piece, probes, complete);
  steps_.reserve(size_);
  if (size_ > 0) {
    index_pivots(rows_in(piece.positives) + rows_in(piece.negatives));
    if (units) {
      count_steps<Mass>(piece, surroundings.start, *units);
    } else {
      count_steps<std::int64_t>(piece, surroundings.start, {});
    }
  }
  const bool weighted = units.has_value();
  return steps_.sweep(size_, to_counts(surroundings.start, weighted), to_counts(surroundings.total, weighted));
}

template <class Key>
void Ranker<Key>::choose_pivots(Piece<Key> piece, std::span<const WideKey> probes, bool complete) {
  const std::int64_t most = rows_in(piece.positives) + (complete ? rows_in(piece.negatives) : std::ssize(probes));
  Key* const pivots = pivots_.reserve<Key>(most);
  Key* end = pivots;
  const auto append = [&](std::span<const Stretch<Key>> stretches) {
    for (const Stretch<Key>& stretch : stretches) end = std::copy_n(stretch.keys, stretch.size, end);
  };
  append(piece.positives);
  if (complete) {
    append(piece.negatives);
  } else {
    end = std::ranges::copy(probes, end).out;
  }
  if (most > 1) hwy::VQSort(pivots, most, hwy::SortAscending());

  // Drops repeats without a branch, which ties would defeat.
  std::int64_t distinct = 0;
  for (Key previous = std::numeric_limits<Key>::max(); const Key key : std::span(pivots, end)) {
    pivots[distinct] = key;
    distinct += key != previous ? 1 : 0;
    previous = key;
  }
  if (distinct > std::numeric_limits<std::int32_t>::max()) throw std::bad_alloc();  // slots have 32-bit numbers
  size_ = distinct;
}

template <class Key>
void Ranker<Key>::index_pivots(std::int64_t rows) {
  constexpr std::int64_t kMostZones = 2048;
  constexpr std::int64_t kMostRowsWithoutIndex = 64;
  const std::span pivots(pivots_.data<const Key>(), size_);
  Key* const bounds = bounds_.reserve<Key>(2 * size_ + HWY_NAMESPACE::kWindow);
  for (std::size_t i = 0; i < pivots.size(); ++i) {
    bounds[2 * i] = pivots[i];
    bounds[2 * i + 1] = pivots[i] + 1;
  }
  std::fill_n(bounds + 2 * size_, HWY_NAMESPACE::kWindow, std::numeric_limits<Key>::max());

  // A group often has only a few rows. One window then holds all its bounds, and an index would cost more than it
  // saves.
  indexed_ = 2 * size_ > HWY_NAMESPACE::kWindow || rows > kMostRowsWithoutIndex;
  if (!indexed_) return;

  // Finer cells take longer to set up, which pays where there are many rows to each pivot.
  map_.fit(pivots, std::min(rows / 8, kMostZones), rows > 8 * size_ ? 2 : 1);
  auto* const first_bound = first_bound_.reserve<std::uint32_t>(map_.cells + 1);
  std::fill_n(first_bound, map_.cells + 1, 0);
  std::array<std::uint32_t, kBlockRows> cells;
  RowRange{0, size_}.for_each_block([&](const RowRange block) {
    map_.apply(&pivots[block.first], block.count, cells.data());
    for (std::int64_t i = 0; i < block.count; ++i) first_bound[cells[i] + 1] = 2 * (block.first + i + 1);
  });
  std::inclusive_scan(first_bound, first_bound + map_.cells + 1, first_bound, std::ranges::max);
}

template <class Key>
template <class Sum>
Sum* Ranker<Key>::count(std::span<const Stretch<Key>> stretches, int unit_exponent, Buffer& memory) {
  constexpr std::int64_t kMostPivotsInCache = 1 << 17;  // only a piece that was not dealt has more
  HWY_EXPORT_T(table, find_slots<Key>);
  const Key* const bounds = bounds_.data<Key>();
  Sum* const sums = memory.reserve<Sum>(2 * size_ + 1);
  std::fill_n(sums, 2 * size_ + 1, 0);
  std::array<std::uint32_t, kBlockRows> slots;
  for (const Stretch<Key>& stretch : stretches) {
    const Stretch<Key>& next = &stretch == &stretches.back() ? stretch : (&stretch)[1];
    RowRange{0, stretch.size}.for_each_block([&](const RowRange block) {
      const Key* keys = stretch.keys + block.first;
      if (indexed_) {
        map_.apply(keys, block.count, slots.data());
        for (std::int64_t i = 0; size_ > kMostPivotsInCache && i < block.count; ++i) {
          hwy::Prefetch(bounds + first_bound_.data<std::uint32_t>()[slots[i]]);
        }
        HWY_DYNAMIC_DISPATCH_T(table)(bounds, first_bound_.data<std::uint32_t>(), keys, block.count, next.keys,
                                      slots.data());
      } else {
        for (std::int64_t i = 0; i < block.count; ++i) {
          std::uint32_t reached = 0;
          for (int k = 0; k < HWY_NAMESPACE::kWindow; ++k) reached += bounds[k] <= keys[i] ? 1 : 0;
          slots[i] = reached;
        }
      }
      if (stretch.slots != nullptr)
        std::memcpy(stretch.slots + block.first, slots.data(), block.count * sizeof slots[0]);
      if constexpr (std::is_same_v<Sum, Mass>) {
        add_masses(stretch.weights + block.first, slots.data(), block.count, unit_exponent, next.weights, sums);
      } else {
#pragma GCC unroll 8
        for (std::int64_t i = 0; i < block.count; ++i) ++sums[slots[i]];
      }
    });
  }
  return sums;
}

template <class Key>
template <class Sum>
void Ranker<Key>::count_steps(Piece<Key> piece, Masses start, Units units) {
  const Sum* positives = count<Sum>(piece.positives, units.positive_exponent, positive_slots_);
  const Sum* negatives = count<Sum>(piece.negatives, units.negative_exponent, negative_slots_);
  const auto as_count = [](Sum sum) {
    if constexpr (std::is_same_v<Sum, Mass>) return to_double(sum, true);
    return static_cast<double>(sum);
  };
  std::copy_n(pivots_.data<Key>(), size_, steps_.key);
  auto tp = static_cast<Sum>(start.tp);
  auto fp = static_cast<Sum>(start.fp);
  for (std::int64_t i = 0; i < size_; ++i) {
    steps_.tp[i] = as_count(tp += positives[2 * i + 1]);
    steps_.fp_above[i] = as_count(fp += negatives[2 * i]);
    steps_.fp[i] = as_count(fp += negatives[2 * i + 1]);
  }
}

template class Ranker<std::uint32_t>;
template class Ranker<std::uint64_t>;

}  // namespace scoresweep::detail::cpu
#endif
