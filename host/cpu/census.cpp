#include "cpu/census.hpp"

#include <array>
#include <mutex>

#include "cpu/rows.hpp"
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
  std::int64_t positives;

  void read(const Batch& batch, std::int64_t truth, RowRange rows, bool with_segments) {
    positives = read_flags(batch.truths[truth], rows, flags.data());
    if (batch.weights) read_weights(*batch.weights, rows, weights.data());
    if (batch.segments && with_segments) read_segments(*batch.segments, rows, segments.data());
  }
};

class CensusTaker {
 public:
  explicit CensusTaker(const Batch& batch) : batch_(batch), segments_(batch.segment_count()) {
    census_.totals.resize(batch.truths.size() * segments_);
    census_.rows.resize(segments_);
  }

  Census take(Workers& workers) && {
    if (batch_.weights) {
      for_each_part(batch_, workers, [&](std::int64_t truth, RowRange rows) { survey_weights(truth, rows); });
      census_.units = batch_.units.value_or(
          Units{unit_exponent(weights_.largest_positive), unit_exponent(weights_.largest_negative)});
      if (!batch_.segments) census_.rows.front() = weights_.above_zero;
    }
    for_each_part(batch_, workers, [&](std::int64_t truth, RowRange rows) {
      if (!batch_.segments) return count_all(truth, rows);
      batch_.weights ? weigh_segments(truth, rows) : count_segments(truth, rows);
    });
    return std::move(census_);
  }

 private:
  void survey_weights(std::int64_t truth, RowRange part) {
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
  }

  void count_all(std::int64_t truth, RowRange part) {
    Block block;
    Masses sum;
    part.for_each_block([&](RowRange rows) {
      block.read(batch_, truth, rows, false);
      sum = sum + (batch_.weights
                       ? sum_masses(block.weights.data(), block.flags.data(), rows.count, census_.units)
                       : Masses{static_cast<Mass>(block.positives), static_cast<Mass>(rows.count - block.positives)});
    });
    const std::scoped_lock lock(mutex_);
    add(truth, 0, sum, batch_.weights ? 0 : part.count);
  }

  void count_segments(std::int64_t truth, RowRange part) {
    Block block;
    Buffer memory;
    auto* counts = memory.reserve<std::array<std::uint32_t, 2>>(segments_);
    part.for_each_block([&](RowRange rows) {
      block.read(batch_, truth, rows, true);
      for (std::int64_t i = 0; i < rows.count; ++i) ++counts[block.segments[i]][block.flags[i]];
    });
    const std::scoped_lock lock(mutex_);
    for (std::int64_t segment = 0; segment < segments_; ++segment) {
      const auto [negatives, positives] = counts[segment];
      add(truth, segment, {positives, negatives}, std::int64_t{positives} + negatives);
    }
  }

  void weigh_segments(std::int64_t truth, RowRange part) {
    struct Sums {
      std::array<Mass, 2> by_flag;
      std::int64_t rows;
    };
    Block block;
    Buffer memory;
    auto* sums = memory.reserve<Sums>(segments_);
    const std::array exponents = {census_.units.negative_exponent, census_.units.positive_exponent};
    part.for_each_block([&](RowRange rows) {
      block.read(batch_, truth, rows, true);
      for (std::int64_t i = 0; i < rows.count; ++i) {
        sums[block.segments[i]].by_flag[block.flags[i]] += mass_of(block.weights[i], exponents[block.flags[i]]);
        sums[block.segments[i]].rows += block.weights[i] > 0 ? 1 : 0;
      }
    });
    const std::scoped_lock lock(mutex_);
    for (std::int64_t segment = 0; segment < segments_; ++segment) {
      add(truth, segment, {sums[segment].by_flag[1], sums[segment].by_flag[0]}, sums[segment].rows);
    }
  }

  void add(std::int64_t truth, std::int64_t segment, Masses masses, std::int64_t rows) {
    Masses& total = census_.totals[truth * segments_ + segment];
    total = total + masses;
    if (truth == 0) census_.rows[segment] += rows;
  }

  const Batch& batch_;
  std::int64_t segments_;
  std::mutex mutex_;
  WeightSummary weights_;
  Census census_;
};

}  // namespace

Census take_census(const Batch& batch, Workers& workers) { return CensusTaker(batch).take(workers); }

}  // namespace scoresweep::detail::cpu
