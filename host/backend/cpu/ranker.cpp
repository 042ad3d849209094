#include "backend/cpu/ranker.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "backend/cpu/slots.hpp"

namespace scoresweep::detail::cpu {

template <class Key>
Sweep Ranker<Key>::sweep(Piece<Key> piece, std::span<const WideKey> probes, bool complete, const RangeCarry& carry,
                         std::optional<WeightUnits> units) {
  choose_pivots(piece, probes, complete);
  steps_.reserve(size_);
  if (size_ > 0) {
    index_pivots(rows_in(piece.positives) + rows_in(piece.negatives));
    if (units) {
      count_steps<FixedSum>(piece, carry.start, *units);
    } else {
      count_steps<std::int64_t>(piece, carry.start, {});
    }
  }
  const bool weighted = units.has_value();
  return steps_.sweep(size_, to_counts(carry.start, weighted), to_counts(carry.total, weighted));
}

template <class Key>
void Ranker<Key>::choose_pivots(Piece<Key> piece, std::span<const WideKey> probes, bool complete) {
  const std::int64_t most = rows_in(piece.positives) + (complete ? rows_in(piece.negatives) : std::ssize(probes));
  Key* const pivots = pivots_.reserve<Key>(most);
  Key* end = pivots;
  const auto append = [&](std::span<const RowSpan<Key>> row_spans) {
    for (const RowSpan<Key>& row_span : row_spans) end = std::copy_n(row_span.keys, row_span.size, end);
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
  const std::span pivots(pivots_.data<const Key>(), size_);
  Key* const bounds = bounds_.reserve<Key>(2 * size_ + kWindow);
  for (std::size_t i = 0; i < pivots.size(); ++i) {
    bounds[2 * i] = pivots[i];
    bounds[2 * i + 1] = pivots[i] + 1;
  }
  std::fill_n(bounds + 2 * size_, kWindow, std::numeric_limits<Key>::max());

  // Finer cells take longer to set up, which pays where there are many rows to each pivot.
  map_.fit(pivots, std::min(rows / 32, kMostZones), rows > 8 * size_ ? 2 : 1);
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
void Ranker<Key>::count_steps(Piece<Key> piece, FixedSums start, WeightUnits units) {
  const Bounds<Key> bounds{bounds_.data<Key>(), 2 * size_, first_bound_.data<std::uint32_t>()};
  const auto find_cells = [this](const RowSpan<Key>& row_span, RowRange block, std::uint32_t* cells) {
    map_.apply(row_span.keys + block.first, block.count, cells);
  };
  const Sum* positives =
      bounds.template count<Sum>(piece.positives, units.positive_exponent, positive_slots_, find_cells);
  const Sum* negatives =
      bounds.template count<Sum>(piece.negatives, units.negative_exponent, negative_slots_, find_cells);
  std::copy_n(pivots_.data<Key>(), size_, steps_.key);
  auto tp = static_cast<Sum>(start.pos);
  auto fp = static_cast<Sum>(start.neg);
  for (std::int64_t i = 0; i < size_; ++i) {
    steps_.tp[i] = as_count(tp += positives[2 * i + 1]);
    steps_.fp_above[i] = as_count(fp += negatives[2 * i]);
    steps_.fp[i] = as_count(fp += negatives[2 * i + 1]);
  }
}

template class Ranker<std::uint32_t>;
template class Ranker<std::uint64_t>;

}  // namespace scoresweep::detail::cpu
