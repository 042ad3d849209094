#include "backend/cpu/count_builder.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "backend/host/block_readers.hpp"

namespace scoresweep::detail::cpu {
namespace {

constexpr int kValues = 1 << 16;
constexpr int kSign = 1 << 15;

using ClassCounts = std::array<std::int64_t, 2>;  // by flag

FixedSums sums_of(ClassCounts counts) { return {static_cast<FixedSum>(counts[1]), static_cast<FixedSum>(counts[0])}; }

void fill_histogram(const Batch& batch, const Job& job, RowRange part, ClassCounts* counts) {
  std::fill_n(counts, kValues, ClassCounts{});
  const auto* const bits = static_cast<const std::uint16_t*>(job.scores.data);
  std::array<std::uint8_t, kBlockRows> flags;
  part.for_each_block([&, stride = job.scores.stride](const RowRange rows) {
    read_flags(batch.truths[job.truth], rows, flags.data());
    for (std::int64_t i = 0; i < rows.count; ++i) ++counts[bits[(rows.first + i) * stride]][flags[i]];
  });
}

constexpr int kSlotBits = 15;
constexpr std::size_t kSlots = 1 << kSlotBits;
/// A table this empty has few collisions, each of which costs a mispredicted branch.
constexpr std::size_t kMostDistinct = kSlots / 3;

/// A new key costs about as much as ranking ten rows, so giving up after this many wastes little.
std::size_t most_distinct(std::int64_t rows) { return std::clamp<std::size_t>(rows / 128, 1024, kMostDistinct); }

/// A hash table with linear probing. No score has the key `kFlagNothing`, so that marks an empty slot.
template <class Key>
struct HashTable {
  std::array<Key, kSlots> keys;
  std::array<ClassCounts, kSlots> counts;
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
bool sample_has_many_ties(const Job& job) {
  std::vector<Key> sample = sample_keys<Key>(job, 512);
  return std::ranges::unique(sample).size() > sample.size() / 16;
}

}  // namespace

std::int64_t CountBuilder::by_histogram(const Batch& batch, const Job& job, FixedSums sum, Workers& workers) {
  constexpr std::int64_t kLeastRowsPerPart = 1 << 19;
  const std::int64_t parts = std::clamp<std::int64_t>(batch.rows / kLeastRowsPerPart, 1, workers.count());
  auto* const counts = tables_.reserve<ClassCounts>(parts * kValues);
  workers.run(parts, [&](std::int64_t part, int) {
    fill_histogram(batch, job, RowRange{0, batch.rows}.part(part, parts), counts + part * kValues);
  });

  steps_.reserve(kValues);
  std::int64_t size = 0;
  for (int place = 0; place < kValues; ++place) {
    const int rising = job.lower ? place : kValues - 1 - place;
    const auto bits = static_cast<std::uint16_t>(rising < kSign ? kValues - 1 - rising : rising - kSign);
    FixedSums added;
    for (std::int64_t part = 0; part < parts; ++part) added = added + sums_of(counts[part * kValues + bits]);
    if (added.pos == 0 && added.neg == 0) continue;
    const float score = job.scores.type == Type::float16 ? from_float16(bits) : from_bfloat16(bits);
    const auto key = key_of<std::uint32_t>(score, job.lower);
    if (is_nan_key(key)) throw InvalidRows();
    size = steps_.append(size, key, added, sum);  // the two zeros share a key
  }
  return size;
}

template <class Key>
std::optional<std::int64_t> CountBuilder::by_hash_table(const Batch& batch, const Job& job, FixedSums sum,
                                                        Workers& workers) {
  using Table = HashTable<Key>;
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
      FixedSums& own = merged[table.keys[slot]];
      own = own + sums_of(table.counts[slot]);
    }
  }
  if (merged.size() > most) return std::nullopt;

  steps_.reserve(std::ssize(merged));
  std::int64_t size = 0;
  for (const auto& [key, added] : merged) size = steps_.append(size, key, added, sum);
  return size;
}

std::optional<Sweep> CountBuilder::sweep(const Batch& batch, const Job& job, const RangeCarry& carry, Builder forced,
                                         Workers& workers) {
  constexpr std::int64_t kLeastRows = 1 << 17;  // Below this, visiting every 16-bit value takes longer than ranking.
  const bool worth_it = forced == Builder::automatic && batch.rows >= kLeastRows;
  if (batch.weights || batch.segments || !(worth_it || forced == Builder::count)) return std::nullopt;
  const auto by_hash = [&]<class Key>(Key) {
    return worth_it && !sample_has_many_ties<Key>(job) ? std::nullopt
                                                       : by_hash_table<Key>(batch, job, carry.start, workers);
  };
  const int width = size_of(job.scores.type);
  const std::optional<std::int64_t> size = width == 2   ? by_histogram(batch, job, carry.start, workers)
                                           : width == 4 ? by_hash(std::uint32_t{})
                                                        : by_hash(std::uint64_t{});
  if (!size) return std::nullopt;
  return steps_.sweep(*size, to_counts(carry.start, false), to_counts(carry.total, false));
}

}  // namespace scoresweep::detail::cpu
