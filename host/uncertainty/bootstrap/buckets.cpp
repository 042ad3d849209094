#include "uncertainty/bootstrap/buckets.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "rows/memory_budget.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kRunRows = 1 << 17;

/// Calls `visit(thread, dataset, range, position)` with blocks of rows that were neighbours in the input.
template <class Visit>
void for_each_block(const RowSet& rows, std::int64_t threads, Workers& workers, Visit visit) {
  const std::int64_t size = rows.schema.labels.size;
  const std::vector<Extents> runs = runs_of(rows.extents, kRunRows);
  const std::vector<InputRun> in_order(1);
  const std::vector<InputRun>& order = rows.order.empty() ? in_order : rows.order;
  std::atomic<std::int64_t> next = 0;
  workers.run(std::min(threads, size / kRunRows + 1), [&](std::int64_t thread, int) {
    RowSet own{runs.empty() ? Dataset{} : rows.schema};
    Loader loader;
    Workers alone(1);
    for (std::int64_t run = next++; run * kRunRows < size; run = next++) {
      Checkpoint::pass();
      const Dataset& dataset = runs.empty() ? rows.schema : own.load(runs[run], loader, alone);
      const std::int64_t not_loaded = runs.empty() ? 0 : run * kRunRows;
      for (std::int64_t row = run * kRunRows, end = std::min(row + kRunRows, size); row < end;) {
        const auto after = std::ranges::upper_bound(order, row, {}, &InputRun::first_row);
        const std::int64_t last = std::min({row + cpu::kBlockRows, end, after == order.end() ? end : after->first_row});
        visit(thread, dataset, cpu::RowRange{row - not_loaded, last - row},
              after[-1].position + row - after[-1].first_row);
        row = last;
      }
    }
  });
}

}  // namespace

Buckets assign_buckets(const RowSet& rows, std::uint64_t seed, Workers& workers) {
  // The width of an interval varies with the seed by 3% with 512 buckets, and by 6% with 128. Time grows with them.
  constexpr std::int64_t kFewSlices = 32;
  Buckets buckets{count_slices(rows.schema.slicings) <= kFewSlices ? 512 : 128, random_bits(seed, 0)};
  if (!rows.schema.groups) return buckets;

  // The ids of groups depend on which thread read them first, so their first rows stand for them.
  std::vector<std::int64_t> firsts(rows.schema.groups->count, std::numeric_limits<std::int64_t>::max());
  for_each_block(rows, 1, workers, [&](std::int64_t, const Dataset& part, cpu::RowRange range, std::int64_t position) {
    const Column ids = part.groups.value_or(Groups{}).ids;
    for (const std::int64_t row : range.each()) {
      std::int64_t& first = firsts[value_at<std::int64_t>(ids, row)];
      first = std::min(first, position++);
    }
  });
  buckets.of_group.reserve(firsts.size());
  for (const std::int64_t first : firsts) buckets.of_group.push_back(buckets.of(random_bits(buckets.seed, first)));
  return buckets;
}

double quanta_for(double total) {
  constexpr int kTotalBits = 55;
  return total > 0 ? std::ldexp(1.0, kTotalBits - std::ilogb(total)) : 0;
}

void RowBlock::read(const Dataset& dataset, Cut cut, cpu::RowRange range, std::int64_t position) {
  dataset_ = &dataset;
  range_ = range;
  are_counts_ = dataset.weights && dataset.weights->are_counts && !dataset.groups;
  if (dataset.groups) {
    cpu::read_segments({dataset.groups->ids, dataset.groups->count}, range, segments_.data());
    for (std::int64_t i = 0; i < range.count; ++i) bits_[i] = buckets_.of_group[segments_[i]];
  } else {
    for (std::int64_t i = 0; i < range.count; ++i) bits_[i] = random_bits(buckets_.seed, position + i);
  }
  if (cut == kOverall) {
    segments_.fill(0);
  } else {
    const Slicing& slicing = dataset.slicings[cut - 1];
    cpu::read_segments({slicing.ids, std::ssize(slicing.slices)}, range, segments_.data());
  }
  dataset.weights ? cpu::read_weights(dataset.weights->values, range, weights_.data()) : weights_.fill(1);
}

/// A row that stands for n rows is shared out as they would be. If they are many, each bucket gets the mean of its
/// Poisson count, give or take one standard deviation.
void RowBlock::spread(std::int64_t row, std::int64_t* sums, double quanta) const {
  const double each = weights_[row] / buckets_.count;
  if (each < 1) {
    for (int copy = 0; copy < static_cast<int>(weights_[row]); ++copy) {
      sums[buckets_.of(random_bits(bits_[row], copy))] += static_cast<std::int64_t>(quanta);
    }
    return;
  }
  const auto mean = static_cast<std::int64_t>(each * quanta);
  const auto deviation = static_cast<std::int64_t>(std::sqrt(each) * quanta);
  for (int bucket = 0; bucket < buckets_.count; bucket += 2) {
    const std::uint32_t heads = random_bits(bits_[row], bucket) & 1;
    sums[bucket + heads] += mean + deviation;
    sums[bucket + 1 - heads] += mean - deviation;
  }
}

void count_cells(const RowSet& rows, const Buckets& buckets, Cut cut, const std::function<void(RowBlock&)>& add,
                 CellWindow window, Workers& workers) {
  // Every thread but the first counts in a copy of the window, so a large one has few threads.
  constexpr std::int64_t kCopiedSums = 1 << 22;
  const std::int64_t size = std::ssize(window.sums);
  const std::int64_t copied = std::min(kCopiedSums / size, rows.schema.labels.size / kRunRows);
  std::vector<Buffer> copies(std::min<std::int64_t>(workers.count() - 1, copied));
  std::vector<RowBlock> blocks = {{buckets, window}};
  for (Buffer& copy : copies) {
    blocks.emplace_back(buckets, CellWindow{window.first, {copy.reserve<std::int64_t>(size), window.sums.size()}});
  }
  for_each_block(rows, std::ssize(blocks), workers,
                 [&](std::int64_t thread, const Dataset& part, cpu::RowRange range, std::int64_t position) {
                   blocks[thread].read(part, cut, range, position);
                   add(blocks[thread]);
                 });
  for (const Buffer& copy : copies) {
    for (std::int64_t i = 0; i < size; ++i) window.sums[i] += copy.data<std::int64_t>()[i];
  }
}

std::int64_t BucketSums::append(std::int64_t cells, const std::function<void(CellWindow)>& count) {
  constexpr std::int64_t kLeastSums = 1 << 20;
  constexpr std::int64_t kMostSums = 1 << 24;
  constexpr std::int64_t kShareOfMemory = 8;
  const std::int64_t fit = memory_ / kShareOfMemory / static_cast<std::int64_t>(sizeof(std::int64_t));
  const std::int64_t at_once = std::clamp(fit, kLeastSums, kMostSums) / buckets_;
  const std::int64_t start = this->cells();
  for (std::int64_t first = 0; first < cells; first += at_once) {
    const std::size_t size = std::min(at_once, cells - first) * buckets_;
    Buffer memory;
    const std::span sums(memory.reserve<std::int64_t>(static_cast<std::int64_t>(size)), size);
    count({first, sums});
    for (std::size_t row = 0; row < size; row += buckets_) {
      for (int bucket = 0; bucket < buckets_; ++bucket) {
        if (sums[row + bucket] == 0) continue;
        owners_.push_back(bucket);
        quanta_.push_back(static_cast<double>(sums[row + bucket]));
        fingerprint_ += random_bits(sums[row + bucket], starts_.size() * buckets_ + bucket);
      }
      starts_.push_back(std::ssize(quanta_));
    }
  }
  return start;
}

BucketShares& BucketShares::add(std::int64_t cell, double factor) {
  sums_.for_each_in(cell, [&](int bucket, double quanta) {
    quanta *= factor;
    occupied_ += shares_[bucket] == 0 ? 1 : 0;
    squares_ += quanta * (quanta + 2 * shares_[bucket]);
    shares_[bucket] += quanta;
    total_ += quanta;
  });
  return *this;
}

}  // namespace scoresweep::detail
