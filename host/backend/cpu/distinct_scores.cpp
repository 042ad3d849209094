#include "backend/cpu/distinct_scores.hpp"

#include <algorithm>
#include <map>

#include "backend/host/block_readers.hpp"

namespace scoresweep::detail::cpu {
namespace {

constexpr int kSlotBits = 15;
constexpr std::size_t kSlots = 1 << kSlotBits;
/// A table this empty has few collisions, each of which costs a mispredicted branch.
constexpr std::size_t kMostDistinct = kSlots / 3;

/// A new key costs about as much as ranking ten rows, so giving up after this many wastes little.
std::size_t most_distinct(std::int64_t rows) { return std::clamp<std::size_t>(rows / 128, 1024, kMostDistinct); }

}  // namespace

/// A hash table with linear probing. No score has the key `kFlagNothing`, so that marks an empty slot.
template <class Key>
struct DistinctScores<Key>::Table {
  std::array<Key, kSlots> keys;
  std::array<std::array<std::int64_t, 2>, kSlots> counts;  ///< by flag
  std::array<std::uint16_t, kMostDistinct + kBlockRows> used;
  std::size_t size;

  /// Stops once there are too many keys.
  void count(const Batch& batch, const Job& job, RowRange part) {
    keys.fill(kFlagNothing);
    size = 0;
    std::array<Key, kBlockRows> block;
    std::array<std::uint8_t, kBlockRows> flags;
    part.for_each_block([&](const RowRange rows) {
      if (size > most_distinct(batch.rows)) return;
      read_keys(job, rows, block.data());
      read_flags(batch.truths[job.truth], rows, flags.data());
#pragma GCC unroll 8
      for (std::int64_t i = 0; i < rows.count; ++i) {
        constexpr std::uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;
        std::size_t slot = block[i] * kGoldenRatio >> (64 - kSlotBits);
        if (keys[slot] != block[i]) [[unlikely]] {
          slot = find_or_add(block[i], slot);
        }
        ++counts[slot][flags[i]];
      }
    });
  }

  std::size_t find_or_add(Key key, std::size_t slot) {
    while (keys[slot] != key && keys[slot] != kFlagNothing) slot = (slot + 1) % kSlots;
    if (keys[slot] == kFlagNothing) {
      keys[slot] = key;
      counts[slot] = {};
      used[size++] = static_cast<std::uint16_t>(slot);
    }
    return slot;
  }
};

template <class Key>
bool DistinctScores<Key>::look_few(const Job& job) {
  std::vector<Key> sample = sample_keys<Key>(job, 512);
  return std::ranges::unique(sample).size() > sample.size() / 16;
}

template <class Key>
std::optional<Sweep> DistinctScores<Key>::sweep(const Batch& batch, const Job& job, const RangeCarry& carry,
                                                Workers& workers) {
  constexpr std::int64_t kLeastRowsPerPart = 1 << 18;
  const std::int64_t parts = std::clamp<std::int64_t>(batch.rows / kLeastRowsPerPart, 1, workers.count());
  const std::span tables(tables_.reserve<Table>(parts), parts);
  workers.run(parts, [&](std::int64_t part, int) {
    tables[part].count(batch, job, RowRange{0, batch.rows}.part(part, parts));
  });
  const std::size_t most = most_distinct(batch.rows);
  if (std::ranges::any_of(tables, [&](const Table& table) { return table.size > most; })) return std::nullopt;

  std::map<Key, FixedSums> merged;
  for (const Table& table : tables) {
    for (const std::uint16_t slot : std::span(table.used).first(table.size)) {
      FixedSums& sum = merged[table.keys[slot]];
      sum = sum + FixedSums{static_cast<FixedSum>(table.counts[slot][1]), static_cast<FixedSum>(table.counts[slot][0])};
    }
  }
  if (merged.size() > most) return std::nullopt;

  steps_.reserve(std::ssize(merged));
  FixedSums sum = carry.start;
  std::int64_t size = 0;
  for (const auto& [key, added] : merged) size = steps_.append(size, key, added, sum);
  return steps_.sweep(size, to_counts(carry.start, false), to_counts(carry.total, false));
}

template class DistinctScores<std::uint32_t>;
template class DistinctScores<std::uint64_t>;

}  // namespace scoresweep::detail::cpu
