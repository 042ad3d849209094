#include "cpu/pairing.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "metrics/placements.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// Splitting such rows by class puts them in their runs.
bool is_plain(const Batch& batch) { return !batch.segments && !batch.weights; }

}  // namespace

void Pairing::arrange(const Batch& batch, const Census& census) {
  weights_ = nullptr;
  if (is_plain(batch)) {
    starts_ = {0, static_cast<std::int64_t>(census.totals.front().tp), batch.rows};
    return;
  }
  auto* const positions = positions_.reserve<std::uint32_t>(batch.rows);
  starts_.assign(2 * batch.segment_count() + 1, 0);
  RowRange{0, batch.rows}.for_each_block([&](RowRange block) {
    read_runs(batch, 0, block, positions + block.first);
    for (const std::int64_t row : block.each()) ++starts_[positions[row] + 1];
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::int64_t> next = starts_;
  for (std::int64_t row = 0; row < batch.rows; ++row) positions[row] = next[positions[row]]++;

  if (!batch.weights) return;
  weights_ = weight_memory_.reserve<double>(batch.rows);
  for (std::int64_t row = 0; row < batch.rows; ++row) weights_[positions[row]] = value_at(*batch.weights, row);
}

template <class Key>
void Pairing::read_by_run(const Batch& batch, const Job& job, Key* positives, Key* negatives) const {
  const auto* const positions = positions_.data<const std::uint32_t>();
  std::array<Key, kBlockRows> keys;
  std::array<std::uint8_t, kBlockRows> flags;
  RowRange{0, batch.rows}.for_each_block([&](RowRange block) {
    read_keys(job, block, keys.data());
    if (is_plain(batch)) {
      read_flags(batch.truths.front(), block, flags.data());
      const std::int64_t found = split_keys(keys.data(), flags.data(), block.count, positives, negatives);
      positives += found;
      negatives += block.count - found;
    } else {
      for (std::int64_t i = 0; i < block.count; ++i) positives[positions[block.first + i]] = keys[i];
    }
  });
}

template <class Key>
void Pairing::place(const Batch& batch, const Census& census, const Job& job, Bench& bench) const {
  Key* const keys = bench.rows.reserve<Key>(batch.rows + 2 * kPadding);
  auto* const slots = bench.rows.data<std::uint32_t>();
  const std::int64_t gap = is_plain(batch) ? kPadding : 0;  // between the classes' keys
  read_by_run(batch, job, keys, keys + starts_[1] + gap);

  const auto stretch = [&](std::int64_t run) {
    const std::int64_t first = starts_[run];
    return std::array{Stretch<Key>{keys + first + run * gap, weights_ ? weights_ + first : nullptr, nullptr,
                                   starts_[run + 1] - first, slots + first}};
  };
  bench.placements.clear();
  bench.tables.resize(starts_.size());
  for (std::int64_t segment = 0; segment < batch.segment_count(); ++segment) {
    const Masses total = census.totals[segment];
    if (total.tp == 0 || total.fp == 0) continue;
    const auto positives = stretch(2 * segment);
    const auto negatives = stretch(2 * segment + 1);
    const Sweep sweep = std::get<Ranker<Key>>(bench.rankers)
                            .sweep({positives, negatives}, {}, false, {{}, total},
                                   weights_ ? std::optional(census.units) : std::nullopt);
    for (const bool positive : {true, false}) {
      const std::size_t table = bench.tables[2 * segment + (positive ? 0 : 1)] = bench.placements.size();
      const std::int64_t size = 2 * sweep.size + (positive ? 0 : 1);
      bench.placements.resize(table + size);
      for (std::int64_t slot = 0; slot < size; ++slot)
        bench.placements[table + slot] = placement(sweep, slot, positive);
    }
  }
}

/// They do not depend on the number of threads, so neither does a sum.
std::vector<Pairing::Share> Pairing::shares(const Census& census) const {
  constexpr std::int64_t kShareRows = 16 * kBlockRows;
  std::vector<Share> all;
  for (std::int64_t run = 0; run + 1 < std::ssize(starts_); ++run) {
    if (census.totals[run / 2].tp == 0 || census.totals[run / 2].fp == 0) continue;
    for (std::int64_t first = starts_[run]; first < starts_[run + 1]; first += kShareRows) {
      all.push_back({run, {first, std::min(kShareRows, starts_[run + 1] - first)}});
    }
  }
  return all;
}

double Pairing::disagreement(const Bench& bench, Share share) const {
  const auto placer = [&](const Bench& of) {
    return [table = &of.placements[of.tables[share.run]], slots = of.rows.data<const std::uint32_t>()](std::int64_t i) {
      return table[slots[i]];
    };
  };
  const auto own = placer(bench);
  const auto first = placer(benches_.front());
  double sum = 0;
  for (const std::int64_t i : share.rows.each()) {
    const double difference = own(i) - first(i);
    sum += difference * difference * (weights_ ? weights_[i] : 1);
  }
  return sum;
}

std::vector<Counts> Pairing::compare(const Batch& batch, const Census& census, Workers& workers) {
  constexpr int kMostAtOnce = 8;  // each holds a key for every row
  arrange(batch, census);
  const std::vector<Share> all = shares(census);
  std::vector<double> sums(all.size());
  std::vector<Counts> found(batch.sweep_count());
  benches_.resize(std::clamp(workers.count(), 2, kMostAtOnce));
  for (std::int64_t done = 0, wave = 0; done < std::ssize(batch.jobs); done += wave) {
    const std::int64_t taken = done == 0 ? 0 : 1;
    wave = std::min(std::ssize(batch.jobs) - done, std::ssize(benches_) - taken);
    workers.run(wave, [&](std::int64_t i, int) {
      const Job& job = batch.jobs[done + i];
      job.scores.type == Type::float64 ? place<std::uint64_t>(batch, census, job, benches_[taken + i])
                                       : place<std::uint32_t>(batch, census, job, benches_[taken + i]);
    });
    for (std::int64_t i = 1 - taken; i < wave; ++i) {
      workers.run(std::ssize(all), [&](std::int64_t k, int) { sums[k] = disagreement(benches_[taken + i], all[k]); });
      for (std::size_t k = 0; k < all.size(); ++k) {
        Counts& sum = found[(done + i) * batch.segment_count() + all[k].run / 2];
        all[k].run % 2 == 0 ? sum.tp += std::ldexp(sums[k], -census.units.positive_exponent)
                            : sum.fp += std::ldexp(sums[k], -census.units.negative_exponent);
      }
    }
  }
  return found;
}

}  // namespace scoresweep::detail::cpu
