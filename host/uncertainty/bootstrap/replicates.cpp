#include "uncertainty/bootstrap/replicates.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/sorted.hpp"

namespace scoresweep::detail {
namespace {

/// So many replicates are summed side by side, in registers.
constexpr int kBatch = 16;
using Lanes = std::array<double, kBatch>;

double exponential(std::uint64_t bits) {
  constexpr int kQuantiles = 4096;
  static const auto kTable = [] {
    std::array<double, kQuantiles> table{};
    for (int i = 0; i < kQuantiles; ++i) table[i] = -std::log((i + 0.5) / kQuantiles);
    return table;
  }();
  return kTable[bits % kQuantiles];
}

/// By bucket. Each replicate's weights have the mean 1, so that it has about as many rows as were observed.
std::vector<Lanes> draw_weights(std::uint64_t seed, int first, int buckets) {
  std::vector<Lanes> weights(buckets);
  for (int lane = 0; lane < kBatch; ++lane) {
    const std::uint64_t own = random_bits(seed, 1 + first + lane);
    double sum = 0;
    for (int bucket = 0; bucket < buckets; ++bucket)
      sum += weights[bucket][lane] = exponential(random_bits(own, bucket));
    for (Lanes& lanes : weights) lanes[lane] *= buckets / sum;
  }
  return weights;
}

/// Gamma(1/2) draws. Multiples of irrational numbers cover the quantiles more evenly than random ones do.
Counts draw_unseen_rows(int number) {
  constexpr double kPlastic = 1.324717957244746;
  const auto draw = [&](double step) { return gamma_quantile(0.5, std::fmod(0.5 + number * step, 1)); };
  return {draw(1 / kPlastic), draw(1 / (kPlastic * kPlastic))};
}

/// Writes the cells of one replicate after those of another.
void sum_buckets(const BucketSums& sums, const std::vector<Lanes>& weights, double* cells) {
  for (std::int64_t cell = 0, size = sums.cells(); cell < size; ++cell) {
    Lanes sum{};
    sums.for_each_in(cell, [&](int bucket, double quanta) {
#pragma GCC unroll 16
      for (int lane = 0; lane < kBatch; ++lane) sum[lane] += quanta * weights[bucket][lane];
    });
#pragma GCC unroll 16
    for (int lane = 0; lane < kBatch; ++lane) cells[lane * size + cell] = sum[lane];
  }
}

}  // namespace

void Replicates::draw(const BucketSums& sums, const Uncertainty& asked, Workers& workers,
                      const std::function<SampleSize(const Estimate&)>& size_of,
                      const std::function<void(std::span<const Replicate>)>& read) {
  const int count = asked.replicates();
  fingerprint = sums.fingerprint();
  slots_ = std::size_t{Replicate::kReadings} * count;
  const float* next = values_.reserve<float>(static_cast<std::int64_t>(estimates.size() * slots_));
  const auto take = [&] { return std::span(std::exchange(next, next + count), count); };
  for (const Estimate* estimate : estimates) deviations_.push_back({0, take(), take(), take(), size_of(*estimate)});

  const std::int64_t size = sums.cells();
  std::vector<double> observed(size);
  for (std::int64_t cell = 0; cell < size; ++cell) {
    sums.for_each_in(cell, [&](int, double quanta) { observed[cell] += quanta; });
  }
  read(std::array{Replicate{.cells = observed}});

  std::vector<Buffer> by_thread(workers.count());
  workers.run((count + kBatch - 1) / kBatch, [&](std::int64_t number, int thread) {
    const int first = static_cast<int>(number) * kBatch;
    auto* const cells = by_thread[thread].reserve<double>(kBatch * size);
    sum_buckets(sums, draw_weights(asked.seed, first, sums.buckets()), cells);
    std::vector<Replicate> batch;
    for (int slot = first; slot < std::min(first + kBatch, count); ++slot) {
      const std::span own(cells + (slot - first) * size, size);
      const Counts unseen = draw_unseen_rows(slot);
      batch.insert(batch.end(), {{slot, own}, {count + slot, own, unseen}, {2 * count + slot, own, {}, unseen}});
    }
    read(batch);
  });
}

const Deviations& Replicates::of(const Estimate& estimate) const {
  return deviations_[position_in(estimates, &estimate)];
}

}  // namespace scoresweep::detail
