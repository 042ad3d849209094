// Reading a block of rows into plain arrays. Every type and stride of a column is handled here, in SIMD.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <vector>

#include "backend/backend.hpp"

namespace scoresweep::detail::cpu {

/// The rows of a block stay in the first-level cache between the steps that work on them.
constexpr int kBlockRows = 1024;

/// The rows of a part stay in the second-level cache.
constexpr std::int64_t kPartRows = std::int64_t{64} * kBlockRows;

constexpr int kCacheLine = 64;

/// A vector store may write this many elements past the end of what it is asked to.
constexpr int kPadding = 64;

struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = 0;

  /// One of `parts` nearly equal parts.
  [[nodiscard]] RowRange part(std::int64_t index, std::int64_t parts) const {
    const std::int64_t size = (count + parts - 1) / parts;
    const std::int64_t skipped = std::min(index * size, count);
    return {first + skipped, std::min(size, count - skipped)};
  }

  [[nodiscard]] auto each() const { return std::views::iota(first, first + count); }

  template <class Visit>
  void for_each_block(Visit visit) const {
    for (std::int64_t done = 0; done < count; done += kBlockRows) {
      visit(RowRange{first + done, std::min<std::int64_t>(kBlockRows, count - done)});
    }
  }
};

/// Calls `visit` with parts of the rows, side by side if they are many.
template <class Visit>
void share_rows(Workers& workers, std::int64_t rows, Visit visit) {
  const std::int64_t parts = rows / kPartRows + 1;
  workers.run(parts, [&](std::int64_t part, int) { visit(RowRange{0, rows}.part(part, parts)); });
}

/// Fetches a column's next block, so that reading it overlaps the work on this one. `Widest` is its widest likely type.
template <class Widest>
struct Upcoming {
  const char* next;
  std::int64_t row_bytes;

  Upcoming(const Column& source, RowRange rows)
      : next(
            static_cast<const char*>(source.rows(std::min(rows.first + rows.count, source.size - rows.count), 0).data)),
        row_bytes(source.stride * size_of(source.type)) {}

  void fetch(std::int64_t first, int count) const {
    for (int i = 0; i < count; i += kCacheLine / sizeof(Widest)) __builtin_prefetch(next + (first + i) * row_bytes);
  }
  void store(std::int64_t /*row*/, std::int64_t /*slot*/) const {}
};

/// Hands each row of a block to the payloads with its slot, in an unrolled loop that lets them prefetch as it goes.
template <class NextSlot, class... Payloads>
void scatter(std::int64_t count, NextSlot next_slot, const Payloads... payloads) {
  constexpr int kTogether = 16;
  const auto store = [&](std::int64_t row) {
    const std::int64_t slot = next_slot(row);
    (payloads.store(row, slot), ...);
  };
  std::int64_t row = 0;
  for (; row + kTogether <= count; row += kTogether) {
    (payloads.fetch(row, kTogether), ...);
#pragma GCC unroll 16
    for (int i = 0; i < kTogether; ++i) store(row + i);
  }
  for (; row < count; ++row) store(row);
}

// These four throw InvalidRows at a value that is out of range.
template <class Key>
void read_keys(const Job& job, RowRange rows, Key* keys);
/// Writes 1 for a positive and 0 for a negative, and returns how many are positive.
std::int64_t read_flags(const Truth& truth, RowRange rows, std::uint8_t* flags);
void read_weights(const Column& column, RowRange rows, double* weights);
void read_segments(const Segments& segments, RowRange rows, std::uint32_t* ids);

/// The keys of a deterministic sample of the rows, in order.
template <class Key>
std::vector<Key> sample_keys(const Job& job, std::size_t size);

/// Appends each key to its class, and returns how many are positive.
template <class Key>
std::int64_t split_keys(const Key* keys, const std::uint8_t* flags, std::int64_t count, Key* positives, Key* negatives);

struct WeightSummary {
  double largest_positive = 0;
  double largest_negative = 0;
  std::int64_t above_zero = 0;
};

// These take up to 2^24 rows.
WeightSummary summarise_weights(const double* weights, const std::uint8_t* flags, std::int64_t count);
FixedSums sum_by_class(const double* weights, const std::uint8_t* flags, std::int64_t count, WeightUnits units);

// These take up to a block of rows, and meanwhile fetch as many weights from `upcoming`.
FixedSum sum_fixed(const double* weights, std::int64_t count, int unit_exponent, const double* upcoming);
void add_fixed_sums(const double* weights, const std::uint32_t* slots, std::int64_t count, int unit_exponent,
                    const double* upcoming, FixedSum* sums);

}  // namespace scoresweep::detail::cpu
