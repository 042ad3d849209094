// Counting rows among pivots. Each pivot makes two bounds, its key and the next, and a row's slot is the position of
// the first bound that its key does not reach: even just above a pivot, and odd tied with it.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "backend/host/block_readers.hpp"
#include "backend/host/piece.hpp"

namespace scoresweep::detail::cpu {

/// So many bounds are compared at once, and must be readable from the start of any cell.
constexpr int kWindow = 8;

template <class Key>
struct Bounds {
  const Key* keys = nullptr;
  std::int64_t size = 0;
  /// By cell, and one more. A row's slot is from that of its cell to that of the next, and the bounds ascend up to it.
  const std::uint32_t* first = nullptr;

  /// Turns each row's cell into its slot. Meanwhile the keys at `upcoming` are fetched.
  void find_slots(const Key* rows, std::int64_t count, const Key* upcoming, std::uint32_t* cells) const;

  /// The rows in each slot, or with `FixedSum` their weight. `find_cells(row_span, block, cells)` writes some rows'
  /// cells.
  template <class Sum, class FindCells>
  Sum* count(std::span<const RowSpan<Key>> row_spans, int unit_exponent, Buffer& memory, FindCells find_cells) const {
    Sum* const sums = memory.reserve<Sum>(size + 1);
    std::fill_n(sums, size + 1, 0);
    std::array<std::uint32_t, kBlockRows> slots;
    for (const RowSpan<Key>& row_span : row_spans) {
      const RowSpan<Key> next = after(row_span, row_spans);
      RowRange{0, row_span.size}.for_each_block([&](const RowRange block) {
        find_cells(row_span, block, slots.data());
        find_slots(row_span.keys + block.first, block.count, next.keys, slots.data());
        if (row_span.tags != nullptr) {
          std::memcpy(row_span.slots() + block.first, slots.data(), block.count * sizeof slots[0]);
        }
        if constexpr (std::is_same_v<Sum, FixedSum>) {
          add_fixed_sums(row_span.weights + block.first, slots.data(), block.count, unit_exponent, next.weights, sums);
        } else {
#pragma GCC unroll 8
          for (std::int64_t i = 0; i < block.count; ++i) ++sums[slots[i]];
        }
      });
    }
    return sums;
  }
};

inline double as_count(std::int64_t rows) { return static_cast<double>(rows); }
inline double as_count(FixedSum weight) { return to_double(weight, true); }

}  // namespace scoresweep::detail::cpu
