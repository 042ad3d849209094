// Counting rows among pivots. Each pivot makes two bounds, its key and the next, and a row's slot is the position of
// the first bound that its key does not reach: even just above a pivot, and odd tied with it.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/piece.hpp"
#include "cpu/rows.hpp"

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

  /// The rows in each slot, or with `Mass` their weight. `find_cells(stretch, block, cells)` writes some rows' cells.
  template <class Sum, class FindCells>
  Sum* count(std::span<const Stretch<Key>> stretches, int unit_exponent, Buffer& memory, FindCells find_cells) const {
    Sum* const sums = memory.reserve<Sum>(size + 1);
    std::fill_n(sums, size + 1, 0);
    std::array<std::uint32_t, kBlockRows> slots;
    for (const Stretch<Key>& stretch : stretches) {
      const Stretch<Key>& next = &stretch == &stretches.back() ? stretch : (&stretch)[1];
      RowRange{0, stretch.size}.for_each_block([&](const RowRange block) {
        find_cells(stretch, block, slots.data());
        find_slots(stretch.keys + block.first, block.count, next.keys, slots.data());
        if (stretch.tags != nullptr) {
          std::memcpy(stretch.slots() + block.first, slots.data(), block.count * sizeof slots[0]);
        }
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
};

inline double as_count(std::int64_t rows) { return static_cast<double>(rows); }
inline double as_count(Mass weight) { return to_double(weight, true); }

}  // namespace scoresweep::detail::cpu
