#include "backend/host/label_totals.hpp"

#include <array>
#include <mutex>

#include "backend/host/block_readers.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// Calls `count(truth, rows)` for parts of the rows under each truth. Every part keeps sums for all segments, so
/// many segments get few parts.
template <class Count>
void for_each_part(const Batch& batch, Workers& workers, Count count) {
  constexpr std::int64_t kLeastRows = 1 << 19;
  constexpr std::int64_t kMostRows = 1LL << 31;  // for 32-bit counters
  const std::int64_t worthwhile = batch.rows / std::max(kLeastRows, 4 * batch.segment_count());
  const std::int64_t parts = std::clamp<std::int64_t>(worthwhile, 1, workers.count()) + batch.rows / kMostRows;
  workers.run(std::ssize(batch.truths) * parts,
              [&](std::int64_t task, int) { count(task / parts, RowRange{0, batch.rows}.part(task % parts, parts)); });
}

struct Block {
  std::array<std::uint8_t, kBlockRows> flags;
  std::array<double, kBlockRows> weights;
  std::array<std::uint32_t, kBlockRows> segments;

  void read(const Batch& batch, std::int64_t truth, RowRange rows, bool with_segments) {
    read_flags(batch.truths[truth], rows, flags.data());
    if (batch.weights) read_weights(*batch.weights, rows, weights.data());
    if (batch.segments && with_segments) read_segments(*batch.segments, rows, segments.data());
  }
};

class LabelCounter {
 public:
  explicit LabelCounter(const Batch& batch) : batch_(batch), segments_(batch.segment_count()) {
    counted_.totals.resize(batch.truths.size() * segments_);
    counted_.rows.resize(segments_);
  }

  LabelTotals take(Workers& workers) && {
    if (batch_.weights) survey_weights(workers);
    if (batch_.weights && !batch_.segments) return std::move(counted_);
    for_each_part(batch_, workers, [&](std::int64_t truth, RowRange rows) {
      if (!batch_.segments) return count_all(truth, rows);
      batch_.weights ? weigh_segments(truth, rows) : count_segments(truth, rows);
    });
    return std::move(counted_);
  }

 private:
  /// Finds the units, and without segments the totals too. Each part is summed while it is in cache, in the units of
  /// the weights seen so far. Only a part whose units turn out too small is read again.
  void survey_weights(Workers& workers) {
    const std::int64_t parts = batch_.rows / kPartRows + 1;
    const auto rows_of = [&](std::int64_t task) { return RowRange{0, batch_.rows}.part(task % parts, parts); };
    std::vector<std::pair<WeightUnits, FixedSums>> sums(batch_.truths.size() * parts);
    workers.run(std::ssize(sums), [&](std::int64_t task, int) {
      const WeightUnits units = widen_units(task / parts, rows_of(task));
      if (!batch_.segments) sums[task] = {units, weigh_all(task / parts, rows_of(task), units)};
    });
    if (batch_.segments) return;
    workers.run(std::ssize(sums), [&](std::int64_t task, int) {
      auto& [units, sum] = sums[task];
      if (units.exponent(true) != counted_.units.exponent(true) ||
          units.exponent(false) != counted_.units.exponent(false)) {
        sum = weigh_all(task / parts, rows_of(task), counted_.units);
      }
    });
    for (std::int64_t task = 0; task < std::ssize(sums); ++task) add(task / parts, 0, sums[task].second, 0);
    counted_.rows.front() = weights_.above_zero;
  }

  /// Returns the units of these rows and all that came before.
  WeightUnits widen_units(std::int64_t truth, RowRange part) {
    const auto merge = [&](WeightSummary& into, WeightSummary more) {
      into = {std::max(into.largest_positive, more.largest_positive),
              std::max(into.largest_negative, more.largest_negative),
              into.above_zero + (truth == 0 ? more.above_zero : 0)};
    };
    Block block;
    WeightSummary summary;
    part.for_each_block([&](RowRange rows) {
      block.read(batch_, truth, rows, false);
      merge(summary, summarise_weights(block.weights.data(), block.flags.data(), rows.count));
    });
    const std::scoped_lock lock(mutex_);
    merge(weights_, summary);
    counted_.units = batch_.units.value_or(
        WeightUnits{unit_exponent(weights_.largest_positive), unit_exponent(weights_.largest_negative)});
    return counted_.units;
  }

  [[nodiscard]] FixedSums weigh_all(std::int64_t truth, RowRange part, WeightUnits units) const {
    Block block;
    FixedSums sum;
    part.for_each_block([&](RowRange rows) {
      block.read(batch_, truth, rows, false);
      sum = sum + sum_by_class(block.weights.data(), block.flags.data(), rows.count, units);
    });
    return sum;
  }

  void count_all(std::int64_t truth, RowRange part) {
    std::array<std::uint8_t, kBlockRows> flags;
    FixedSum positives = 0;
    part.for_each_block([&](RowRange rows) { positives += read_flags(batch_.truths[truth], rows, flags.data()); });
    const std::scoped_lock lock(mutex_);
    add(truth, 0, {positives, part.count - positives}, part.count);
  }

  void count_segments(std::int64_t truth, RowRange part) {
    Block block;
    Buffer memory;
    auto* counts = memory.reserve<std::array<std::uint32_t, 2>>(segments_);
    part.for_each_block([&](RowRange rows) {
      block.read(batch_, truth, rows, true);
      const auto count = [&](std::int64_t row) { return ++counts[block.segments[row]][block.flags[row]]; };
      scatter(rows.count, count, Upcoming<std::int64_t>(batch_.segments->ids, rows));
    });
    const std::scoped_lock lock(mutex_);
    for (std::int64_t segment = 0; segment < segments_; ++segment) {
      const auto [negatives, positives] = counts[segment];
      add(truth, segment, {positives, negatives}, std::int64_t{positives} + negatives);
    }
  }

  void weigh_segments(std::int64_t truth, RowRange part) {
    struct Sums {
      std::array<FixedSum, 2> by_flag;
      std::int64_t rows;
    };
    Block block;
    Buffer memory;
    auto* sums = memory.reserve<Sums>(segments_);
    const std::array exponents = {counted_.units.negative_exponent, counted_.units.positive_exponent};
    part.for_each_block([&](RowRange rows) {
      block.read(batch_, truth, rows, true);
      for (std::int64_t i = 0; i < rows.count; ++i) {
        sums[block.segments[i]].by_flag[block.flags[i]] += to_fixed(block.weights[i], exponents[block.flags[i]]);
        sums[block.segments[i]].rows += block.weights[i] > 0 ? 1 : 0;
      }
    });
    const std::scoped_lock lock(mutex_);
    for (std::int64_t segment = 0; segment < segments_; ++segment) {
      add(truth, segment, {sums[segment].by_flag[1], sums[segment].by_flag[0]}, sums[segment].rows);
    }
  }

  void add(std::int64_t truth, std::int64_t segment, FixedSums fixed_sums, std::int64_t rows) {
    FixedSums& total = counted_.totals[truth * segments_ + segment];
    total = total + fixed_sums;
    if (truth == 0) counted_.rows[segment] += rows;
  }

  const Batch& batch_;
  std::int64_t segments_;
  std::mutex mutex_;
  WeightSummary weights_;
  LabelTotals counted_;
};

}  // namespace

LabelTotals count_labels(const Batch& batch, Workers& workers) { return LabelCounter(batch).take(workers); }

}  // namespace scoresweep::detail::cpu
