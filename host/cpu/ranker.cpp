#include "cpu/ranker.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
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

/// A key's cell gives the first pivot that it may follow, and one vector comparison nearly always does the rest.
template <class Key, class Sum>
HWY_INLINE void count_into(const Key* HWY_RESTRICT pivots, const std::uint32_t* HWY_RESTRICT first_pivot,
                           Stretch<Key> rows, const std::uint32_t* HWY_RESTRICT cells, int unit_exponent,
                           Sum* HWY_RESTRICT slots) {
  const hn::CappedTag<Key, 8> d;
  constexpr bool kWeighted = std::is_same_v<Sum, Mass>;
  std::array<std::int64_t, kWeighted ? kBlockRows : 1> high;
  std::array<std::int64_t, kWeighted ? kBlockRows : 1> low;
  for (std::int64_t i = 0; kWeighted && i < rows.size; ++i) {
    const Limbs limbs = limbs_of(rows.weights[i], unit_exponent);
    high[i] = limbs.high;
    low[i] = limbs.low;
  }
  for (std::int64_t i = 0; i < rows.size; ++i) {
    const Key key = rows.keys[i];
    std::size_t rank = first_pivot[cells[i]];
    const std::size_t passed = hn::CountTrue(d, hn::Lt(hn::LoadU(d, pivots + rank), hn::Set(d, key)));
    rank += passed;
    if (HWY_UNLIKELY(passed == hn::Lanes(d))) {
      rank = std::lower_bound(pivots + rank, pivots + first_pivot[cells[i] + 1], key) - pivots;
    }
    Sum& slot = slots[2 * rank + (pivots[rank] == key ? 1 : 0)];
    if constexpr (kWeighted) {
      slot += Limbs{high[i], low[i]}.mass();
    } else {
      ++slot;
    }
  }
}

/// `slots` are masses where the rows have weights, and else 64-bit counts.
template <class Key>
void count_keys(const Key* pivots, const std::uint32_t* first_pivot, Stretch<Key> rows, const std::uint32_t* cells,
                int unit_exponent, void* slots) {
  if (rows.weights != nullptr)
    return count_into(pivots, first_pivot, rows, cells, unit_exponent, static_cast<Mass*>(slots));
  count_into(pivots, first_pivot, rows, cells, unit_exponent, static_cast<std::int64_t*>(slots));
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
  Key* const pivots = pivots_.reserve<Key>(most + kPadding);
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

  // Without a branch, which ties would defeat.
  std::int64_t distinct = 0;
  for (Key previous = std::numeric_limits<Key>::max(); const Key key : std::span(pivots, end)) {
    pivots[distinct] = key;
    distinct += key != previous ? 1 : 0;
    previous = key;
  }
  size_ = distinct;
  std::fill_n(pivots + size_, kPadding / 8 + 1, std::numeric_limits<Key>::max());
}

template <class Key>
void Ranker<Key>::index_pivots(std::int64_t rows) {
  constexpr std::int64_t kMostZones = 2048;
  const std::span pivots(pivots_.data<const Key>(), size_);
  map_.fit(pivots, std::min(rows / 8, kMostZones));
  auto* const first_pivot = first_pivot_.reserve<std::uint32_t>(map_.cells + 1);
  std::fill_n(first_pivot, map_.cells + 1, 0);
  std::array<std::uint32_t, kBlockRows> cells;
  RowRange{0, size_}.for_each_block([&](RowRange block) {
    map_.apply(&pivots[block.first], block.count, cells.data());
    for (std::int64_t i = 0; i < block.count; ++i) first_pivot[cells[i] + 1] = block.first + i + 1;
  });
  std::inclusive_scan(first_pivot, first_pivot + map_.cells + 1, first_pivot, std::ranges::max);
}

template <class Key>
template <class Sum>
Sum* Ranker<Key>::count(std::span<const Stretch<Key>> stretches, int unit_exponent, Buffer& memory) {
  HWY_EXPORT_T(table, count_keys<Key>);
  Sum* const slots = memory.reserve<Sum>(2 * size_ + 1);
  std::fill_n(slots, 2 * size_ + 1, 0);
  std::array<std::uint32_t, kBlockRows> cells;
  for (const Stretch<Key>& stretch : stretches) {
    if (&stretch != &stretches.back()) (&stretch)[1].prefetch();
    RowRange{0, stretch.size}.for_each_block([&](RowRange block) {
      const Stretch<Key> rows{stretch.keys + block.first, stretch.weights ? stretch.weights + block.first : nullptr,
                              nullptr, block.count};
      map_.apply(rows.keys, rows.size, cells.data());
      HWY_DYNAMIC_DISPATCH_T(table)(pivots_.data<Key>(), first_pivot_.data<std::uint32_t>(), rows, cells.data(),
                                    unit_exponent, slots);
    });
  }
  return slots;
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
