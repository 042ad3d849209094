// Highway compiles this file once for each instruction set, and the compiler vectorises the shared formulas.
#include "backend/host/calibrate.hpp"

#include <hwy/cache_control.h>

#include <array>

#include "backend/host/block_readers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/host/calibrate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace scoresweep::detail::cpu::HWY_NAMESPACE {
namespace {

/// So few that all that is worked out about them stays in the first-level cache.
constexpr int kRunRows = 256;
/// Where cells are few, neighbouring rows add to different copies of them, so that none waits for the one before.
int copy_bits_for(std::int64_t cells) { return cells <= 128 ? 3 : 0; }

/// A bin of one class in one segment.
struct alignas(kCacheLine) Cell {
  std::array<std::uint64_t, kMoments> high;
  std::array<std::uint64_t, kMoments> low;

  HWY_INLINE void add(const std::array<double, kMoments>& moments) {
    for (int k = 0; k < kMoments; ++k) {
      const Limbs limbs = nearest_limbs(moments[k]);
      high[k] += limbs.high;
      low[k] += limbs.low;
    }
  }
};

/// Some rows, worked on in several short loops: the processor overlaps more rounds of those than of one long loop.
struct alignas(kCacheLine) Run {
  template <class T>
  using Values = std::array<T, kRunRows>;

  Values<std::uint8_t> flags;
  Values<std::uint32_t> segments{};
  Values<std::int64_t> classes;  ///< the flags, as wide as the rest so that a vector holds as many
  Values<double> scores, shares, probabilities, misses, losses;
  Values<std::int64_t> cells;
  Values<std::array<double, kMoments>> moments;
  std::int64_t count;
  int copy_bits;

  void read(const Batch& batch, const Job& job, WeightUnits units, RowRange rows) {
    count = rows.count;
    read_flags(batch.truths[job.truth], rows, flags.data());
    if (batch.segments) read_segments(*batch.segments, rows, segments.data());
    with_reader(job.scores.rows(rows.first, rows.count), [&](auto read) HWY_ATTR {
      for (std::int64_t i = 0; i < rows.count; ++i) scores[i] = static_cast<double>(read(i));
    });
    for (std::int64_t i = 0; i < rows.count; ++i) classes[i] = flags[i];
    if (!batch.weights) return;
    read_weights(*batch.weights, rows, shares.data());
    share_weights(units);
  }

  template <class Key>
  void read(const RowSpan<Key>& from, bool positive, bool lower, WeightUnits units, RowRange rows) {
    count = rows.count;
    for (std::int64_t i = 0; i < rows.count; ++i) scores[i] = score_of(from.keys[rows.first + i], lower);
    std::fill_n(classes.begin(), count, positive ? 1 : 0);
    if (from.weights == nullptr) return;
    std::copy_n(from.weights + rows.first, count, shares.begin());
    share_weights(units);
  }

  void share_weights(WeightUnits units) {
    for (std::int64_t i = 0, n = count; i < n; ++i) {
      shares[i] = share_of_unit(shares[i], units.exponent(classes[i] != 0));
      scores[i] = shares[i] > 0 ? scores[i] : 0;
    }
  }

  [[nodiscard]] CalibrationTerms row(std::int64_t i) const { return {probabilities[i], misses[i], losses[i]}; }
  void set(std::int64_t i, CalibrationTerms row) {
    probabilities[i] = row.probability;
    misses[i] = row.miss;
    losses[i] = row.loss;
  }

  HWY_NOINLINE HWY_FLATTEN void from_logits(CalibrationBinner binner) {
    for (std::int64_t i = 0, n = count; i < n; ++i) misses[i] = sigmoid_tail(scores[i]);
    for (std::int64_t i = 0, n = count; i < n; ++i) set(i, binner.from_logit(scores[i], misses[i], classes[i] != 0));
    scores = probabilities;
  }

  HWY_NOINLINE HWY_FLATTEN void from_probabilities(CalibrationBinner binner) {
    for (std::int64_t i = 0, n = count; i < n; ++i) set(i, binner.from_probability(scores[i], classes[i] != 0));
  }

  /// The bin of all the rows, if they share one and neither a score nor a loss needs more care.
  [[nodiscard]] HWY_NOINLINE HWY_FLATTEN std::optional<std::int64_t> only_bin(CalibrationBinner binner) const {
    std::uint64_t least = UINT64_MAX;
    std::uint64_t greatest = 0;
    std::int64_t largest_loss = 0;
    for (std::int64_t i = 0, n = count; i < n; ++i) {
      least = std::min(least, CalibrationBinner::range_bits(scores[i]));
      greatest = std::max(greatest, CalibrationBinner::range_bits(scores[i]));
      largest_loss = std::max(largest_loss, bits_as<std::int64_t>(losses[i]));
    }
    const bool plain =
        greatest <= CalibrationBinner::range_bits(1) && bits_as<double>(largest_loss) < Binning::kLargeLoss;
    const std::int64_t bin = binner.bin(bits_as<double>(least));
    return plain && bin == binner.bin(bits_as<double>(greatest)) ? std::optional(bin) : std::nullopt;
  }

  HWY_NOINLINE HWY_FLATTEN void add_all_to(Cell& cell) const {
    Cell sum = cell;
    for (std::int64_t i = 0, n = count; i < n; ++i) sum.add(row(i).moments(shares[i]));
    cell = sum;
  }

  /// Returns the greatest `range_bits`.
  HWY_NOINLINE HWY_FLATTEN std::uint64_t find_cells(CalibrationBinner binner, std::uint32_t bins, bool segmented) {
    const int shift = copy_bits;
    std::uint64_t range_bits = 0;
    for (std::int64_t i = 0, n = count; i < n; ++i) {
      cells[i] = (2 * binner.bin(scores[i]) + classes[i]) << shift | (i & ((1 << shift) - 1));
      range_bits = std::max(range_bits, CalibrationBinner::range_bits(scores[i]));
    }
    for (std::int64_t i = 0, n = segmented ? count : 0; i < n; ++i)
      cells[i] += std::int64_t{segments[i]} * 2 * bins << shift;
    return range_bits;
  }

  /// Returns whether a loss is large.
  HWY_NOINLINE HWY_FLATTEN bool weigh() {
    std::int64_t largest = 0;
    for (std::int64_t i = 0, n = count; i < n; ++i) {
      const auto terms = row(i).moments(shares[i]);
      for (int k = 0; k < kMoments; ++k) moments[i][k] = terms[k];
      largest = std::max(largest, bits_as<std::int64_t>(losses[i]));
    }
    return bits_as<double>(largest) >= Binning::kLargeLoss;
  }

  /// Meanwhile fetches the `upcoming` scores.
  HWY_NOINLINE HWY_FLATTEN void add_to(Cell* HWY_RESTRICT copies, Column upcoming) const {
    const auto* next = static_cast<const char*>(upcoming.data);
    const std::int64_t step = upcoming.stride * size_of(upcoming.type);
    for (std::int64_t i = 0, n = count; i < n; ++i) {
      hwy::Prefetch(next + i * step);
      copies[cells[i]].add(moments[i]);
    }
  }
};

/// Adds the runs of one task to some of a job's segments. It has sums of its own, where there are many more rows than
/// cells.
class Task {
 public:
  Task(CalibrationJob& job, RowRange segments, std::int64_t rows)
      : job_(job),
        binning_(job.sums.binning),
        binner_(binning_, job.batch.jobs[job.index].scores.type, job.batch.jobs[job.index].lower),
        segments_(segments),
        first_sweep_(job.index * job.batch.segment_count() + segments.first),
        moments_(&job.sums.moments[first_sweep_ * binning_.bins * 2 * kMoments]) {
    const std::int64_t cells = segments.count * binning_.bins * 2;
    run.copy_bits = copy_bits_for(cells);
    own_.resize(4 * (cells << run.copy_bits) <= rows ? cells << run.copy_bits : 0);
    run.shares.fill(1);
  }

  Run run;

  void add_run(bool is_one_class, Column upcoming) {
    constexpr std::int64_t kMostRuns = (1 << 18) / kRunRows;  // whose sums of limbs cannot overflow
    if (++runs_ % kMostRuns == 0) flush();
    binning_.logits ? run.from_logits(binner_) : run.from_probabilities(binner_);
    if (const auto bin = is_one_class && !own_.empty() ? run.only_bin(binner_) : std::nullopt) {
      return run.add_all_to(own_[(2 * *bin + run.classes[0]) << run.copy_bits]);
    }
    range_bits_ = std::max(range_bits_, run.find_cells(binner_, binning_.bins, segments_.count > 1));
    if (run.weigh()) add_large_losses();
    own_.empty() ? add_to_shared() : run.add_to(own_.data(), upcoming);
  }

  void flush() {
    const std::scoped_lock lock(job_.mutex);
    for (std::size_t i = 0; i < own_.size(); ++i) {
      for (int k = 0; k < kMoments; ++k) {
        const Limbs sum{static_cast<std::int64_t>(own_[i].high[k]), static_cast<std::int64_t>(own_[i].low[k])};
        moments_[(i >> run.copy_bits) * kMoments + k] += sum.fixed();
      }
      own_[i] = {};
    }
    if (binning_.logits || range_bits_ <= CalibrationBinner::range_bits(1)) return;
    job_.sums.range_bits[job_.index] = std::max(job_.sums.range_bits[job_.index], range_bits_);
  }

 private:
  void add_to_shared() {
    const auto moments_of = [&](std::int64_t i) { return moments_ + (run.cells[i] >> run.copy_bits) * kMoments; };
    for (std::int64_t i = 0; i < run.count; ++i) hwy::Prefetch(moments_of(i));
    const std::scoped_lock lock(job_.mutex);
    for (std::int64_t i = 0; i < run.count; ++i) {
      for (int k = 0; k < kMoments; ++k) moments_of(i)[k] += nearest_limbs(run.moments[i][k]).fixed();
    }
  }

  void add_large_losses() {
    const std::scoped_lock lock(job_.mutex);
    for (std::int64_t i = 0; i < run.count; ++i) {
      if (const CalibrationTerms row = run.row(i); row.loss >= Binning::kLargeLoss) {
        const std::int64_t tier = (first_sweep_ + run.segments[i]) * binning_.tiers() + row.tier();
        job_.sums.large_losses[tier * 2 + run.classes[i]] += row.large_loss(run.shares[i]);
      }
    }
  }

  CalibrationJob& job_;
  Binning binning_;
  CalibrationBinner binner_;
  RowRange segments_;
  std::int64_t first_sweep_;
  FixedSum* moments_;
  std::vector<Cell> own_;
  std::uint64_t range_bits_ = 0;
  std::int64_t runs_ = 0;
};

}  // namespace

void calibrate_rows(CalibrationJob& job, RowRange part) {
  const Job& own = job.batch.jobs[job.index];
  Task task(job, {0, job.batch.segment_count()}, part.count);
  for (std::int64_t first = part.first, last = first + part.count; first < last; first += kRunRows) {
    task.run.read(job.batch, own, job.units, {first, std::min<std::int64_t>(kRunRows, last - first)});
    task.add_run(false, own.scores.rows(first + task.run.count, 0));
  }
  task.flush();
}

template <class Key>
void calibrate_spans(CalibrationJob& job, std::span<const RowSpan<Key>> row_spans, bool positive,
                     std::int64_t segment) {
  const std::int64_t size = rows_in(row_spans);
  if (size == 0) return;
  Task task(job, {segment, 1}, size);
  for (const RowSpan<Key>& row_span : row_spans) {
    for (std::int64_t first = 0; first < row_span.size; first += kRunRows) {
      const RowRange rows{first, std::min<std::int64_t>(kRunRows, row_span.size - first)};
      for (std::int64_t row = first; row < first + rows.count; row += kCacheLine / sizeof(Key)) {
        hwy::Prefetch(after(row_span, row_spans).keys + row);
      }
      task.run.read(row_span, positive, job.batch.jobs[job.index].lower, job.units, rows);
      task.add_run(true, {.data = row_span.keys, .stride = 0});
    }
  }
  task.flush();
}

}  // namespace scoresweep::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scoresweep::detail::cpu {

HWY_EXPORT(calibrate_rows);

void calibrate(CalibrationJob& job, Workers& workers) {
  constexpr std::int64_t kTaskRows = 1 << 18;
  const std::int64_t parts = job.batch.rows / kTaskRows + 1;
  workers.run(parts, [&](std::int64_t part, int) {
    HWY_DYNAMIC_DISPATCH(calibrate_rows)(job, RowRange{0, job.batch.rows}.part(part, parts));
  });
}

template <class Key>
void calibrate(CalibrationJob& job, Piece<Key> piece, std::int64_t segment) {
  HWY_EXPORT_T(table, calibrate_spans<Key>);
  HWY_DYNAMIC_DISPATCH_T(table)(job, piece.positives, true, segment);
  HWY_DYNAMIC_DISPATCH_T(table)(job, piece.negatives, false, segment);
}
template void calibrate(CalibrationJob&, Piece<std::uint32_t>, std::int64_t);
template void calibrate(CalibrationJob&, Piece<std::uint64_t>, std::int64_t);

}  // namespace scoresweep::detail::cpu
#endif
