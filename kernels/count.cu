// The builder for 16-bit scores: a histogram of all their values for each class, and no sort.
#include <bit>

#include "part.cuh"

namespace scoresweep::detail::gpu {
namespace {

constexpr int kBins = 1 << 16;
constexpr int kHistogramThreads = 1024;
constexpr int kPacksInFlight = 4;
constexpr int kRowsPerPack = 8;
constexpr int kRowsPerRound = kHistogramThreads * kPacksInFlight * kRowsPerPack;

/// Bins are in order of key. Both 16-bit types are a sign and a magnitude, so bfloat16's order serves for either.
__device__ Count bin_of(std::uint16_t bits, bool lower) { return key_of<Count>(from_bfloat16(bits), lower) >> 16; }

__device__ std::uint32_t key_of_bin(const DeviceJob& job, Count bin) {
  const auto bits = static_cast<std::uint16_t>(bits_as<std::uint32_t>(score_of(bin << 16, job.lower)) >> 16);
  return key_of<std::uint32_t>(job.scores.type == Type::float16 ? from_float16(bits) : from_bfloat16(bits), job.lower);
}

/// A job's histograms, behind a cache in shared memory, which is too small for all bins. A slot belongs to the first
/// value that comes to it. That is nearly always a common one, and the rest are counted in global memory.
class CachedBins {
 public:
  /// A slot holds its owner above a count this wide, which bounds the rows of a block.
  static constexpr int kCountBits = 20;
  /// A value's lowest bits are those of its slot, so the owner leaves them out.
  static constexpr int kImpliedBits = 6;

  /// `size` is a power of two, at least 2^(kImpliedBits + 2).
  __device__ CachedBins(Count* slots, Count size, Count* bins, bool lower)
      : slots_(slots), size_(size), bins_(bins), lower_(lower) {
    for (Count slot = threadIdx.x; slot < size; slot += kHistogramThreads) slots[slot] = 0;
    __syncthreads();
  }

  __device__ void add(std::uint16_t bits, Count label) const {
    const Count value = label << 16 | bits;
    // Each sign and class starts a quarter of the way on, since all have the same common magnitudes.
    Count* slot = slots_ + ((value % (1 << 15) + (value >> 15) * (size_ / 4)) & (size_ - 1));
    const Count owner = (value >> kImpliedBits) + 1;
    Count held = *static_cast<volatile Count*>(slot);
    if (held == 0) held = atomicCAS(slot, 0U, owner << kCountBits);
    if (held == 0 || held >> kCountBits == owner) {
      atomicAdd(slot, 1U);
    } else {
      add_to_bin(value, 1);
    }
  }

  __device__ void flush() const {
    __syncthreads();
    for (Count slot = threadIdx.x; slot < size_; slot += kHistogramThreads) {
      const Count held = slots_[slot];
      if (held == 0) continue;
      add_to_bin(((held >> kCountBits) - 1) << kImpliedBits | slot % (1 << kImpliedBits), held % (1 << kCountBits));
    }
  }

 private:
  __device__ void add_to_bin(Count value, Count rows) const {
    atomicAdd(bins_ + 2 * bin_of(static_cast<std::uint16_t>(value), lower_) + (value >> 16), rows);
  }

  Count* slots_;
  Count size_;
  Count* bins_;
  bool lower_;
};

__device__ void add_round(const Rows& rows, const DeviceJob& job, std::int64_t start, const CachedBins& bins) {
  Pack<std::uint32_t> pairs[kPacksInFlight];
  Marks marks[kPacksInFlight];
  SCORESWEEP_UNROLL
  for (int k = 0; k < kPacksInFlight; ++k) {
    const std::int64_t pack = start / kRowsPerPack + k * kHistogramThreads + threadIdx.x;
    pairs[k] = static_cast<const Pack<std::uint32_t>*>(job.scores.data)[pack];
    marks[k] = marks_from(rows, job.truth, pack * kRowsPerPack);
  }
  SCORESWEEP_UNROLL
  for (int k = 0; k < kPacksInFlight; ++k) {
    SCORESWEEP_UNROLL
    for (int i = 0; i < kRowsPerPack; ++i) {
      bins.add(static_cast<std::uint16_t>(pairs[k].values[i / 2] >> 16 * (i % 2)), marks[k] >> i & 1);
    }
  }
}

/// `blockIdx.y` is the job, and the blocks along x share its rounds. A bin holds its negatives, then its positives.
__global__ void __launch_bounds__(kHistogramThreads) histogram(Part part, Count slots, Count* all_bins) {
  const DeviceJob job = part.jobs[blockIdx.y];
  const CachedBins bins(&shared_memory<Count>(), slots, all_bins + std::int64_t{blockIdx.y} * 2 * kBins, job.lower);
  const std::int64_t stride = std::int64_t{gridDim.x} * kRowsPerRound;
  for (std::int64_t start = std::int64_t{blockIdx.x} * kRowsPerRound; start < part.rows.count; start += stride) {
    const std::int64_t end = start + kRowsPerRound;
    if (end <= part.rows.count && has_packs(job.scores)) {
      add_round(part.rows, job, start, bins);
      continue;
    }
    for (std::int64_t row = start + threadIdx.x; row < end && row < part.rows.count; row += kHistogramThreads) {
      bins.add(static_cast<const std::uint16_t*>(job.scores.data)[row * job.scores.stride],
               marks_from(part.rows, job.truth, row) & 1);
    }
  }
  bins.flush();
}

const Count* count_values(Context& context, const Part& part) {
  constexpr std::int64_t kMostRoundsPerBlock = (1 << CachedBins::kCountBits) / kRowsPerRound - 1;
  constexpr Count kMostSlots = 1 << 15;
  const Count slots = std::min(std::bit_floor<Count>(context.limits.shared_per_block / sizeof(Count)), kMostSlots);
  const std::int64_t rounds = divide_up(part.rows.count, kRowsPerRound);
  const std::int64_t wave = std::max<std::int64_t>(context.limits.multiprocessors / part.job_count, 1);
  const std::int64_t blocks = std::min(rounds, round_up(divide_up(rounds, kMostRoundsPerBlock), wave));
  auto* bins = context.zeros<Count>(part.job_count * 2 * kBins);
  launch(context, histogram, dim3(blocks, part.job_count), kHistogramThreads, slots * sizeof(Count), part, slots, bins);
  return bins;
}

struct BinTotals {
  Count negatives = 0;
  Count positives = 0;
  Count steps = 0;

  __host__ __device__ friend BinTotals operator+(BinTotals a, BinTotals b) {
    return {a.negatives + b.negatives, a.positives + b.positives, a.steps + b.steps};
  }
};

/// Every bin that holds a row is a step, so the sweeps are complete.
void build_count(Context& context, const Part& part, const Sweeps& sweeps) {
  const Count* bins = count_values(context, part);
  const std::int64_t count = part.job_count * kBins;
  const BinTotals* before = prefix_sums<BinTotals>(context, count, [=] __device__(std::int64_t i) -> BinTotals {
    return {bins[2 * i], bins[2 * i + 1], bins[2 * i] + bins[2 * i + 1] != 0};
  });
  const auto steps_before = [=] __device__(std::int64_t job) { return before[job * kBins].steps; };
  write_sweeps(context, part, sweeps, steps_before, count, [=] __device__(std::int64_t i) {
    if (before[i + 1].steps == before[i].steps) return;
    const std::int64_t job = i / kBins;
    const std::uint32_t key = key_of_bin(part.jobs[job], i % kBins);
    if (is_nan_key(key)) set_flag(part.invalid);
    const BinTotals first = before[job * kBins];
    const Masses at{before[i + 1].positives - first.positives, before[i + 1].negatives - first.negatives};
    write_step(part, sweeps, job, before[i].steps, key, at, before[i].negatives - first.negatives);
  });
}

}  // namespace

std::optional<Method> count_method(const Workload& workload) {
  if (workload.score_bytes != 2 || !workload.is_plain() || workload.rows == 0) return {};
  return Method{build_count, std::min<std::int64_t>(workload.rows, kBins),
                kBins * (2 * sizeof(Count) + sizeof(BinTotals) + 1)};
}

}  // namespace scoresweep::detail::gpu
