// Highway compiles this file once for each instruction set. Most loops are plain, and the compiler vectorises them.
#include "backend/host/block_readers.hpp"

#include <hwy/cache_control.h>
#include <hwy/contrib/sort/vqsort.h>

#include <array>
#include <limits>

#include "support/sampling.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/host/block_readers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace scoresweep::detail::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Asks for the next block of a narrow column, which the hardware's prefetcher leaves between one block and the next.
HWY_INLINE void prefetch_after(const Column& column, RowRange rows) {
  if (column.stride != 1 || size_of(column.type) != 1) return;
  const Column next = column.rows(rows.first + rows.count, std::min(rows.count, column.size - rows.first - rows.count));
  for (std::int64_t i = 0; i < next.size; i += kCacheLine) hwy::Prefetch(static_cast<const char*>(next.data) + i);
}

template <class Key>
bool read_keys(const Job& job, RowRange rows, Key* HWY_RESTRICT keys) {
  return with_reader(job.scores.rows(rows.first, rows.count), [&](auto read) HWY_ATTR {
    Key nan = 0;
    if constexpr (std::is_same_v<decltype(read(0)), ScoreOf<Key>>) {
      const bool lower = job.lower;
      for (std::int64_t i = 0, count = rows.count; i < count; ++i) {
        keys[i] = key_of<Key>(read(i), lower);
        nan |= is_nan_key(keys[i]) ? 1 : 0;
      }
    }
    return nan == 0;
  });
}

/// Negative if a label is invalid.
std::int64_t read_flags(const Truth& truth, RowRange rows, std::uint8_t* flags) {
  prefetch_after(truth.labels, rows);
  return with_reader(truth.labels.rows(rows.first, rows.count), [&](auto read) HWY_ATTR -> std::int64_t {
    using Label = decltype(read(0));
    const auto positive = static_cast<Label>(truth.positive_class.value_or(1));
    const bool can_occur = static_cast<std::int64_t>(positive) == truth.positive_class.value_or(1);
    std::uint8_t* HWY_RESTRICT out = flags;
    std::uint16_t positives = 0;
    std::uint8_t other = 0;
    for (std::int64_t i = 0, count = rows.count; i < count; ++i) {
      const Label label = read(i);
      const std::uint8_t flag = (label == positive) & can_occur;
      out[i] = flag;
      positives += flag;
      other |= (label != 0) & (label != 1);
    }
    return other != 0 && !truth.positive_class ? -1 : positives;
  });
}

bool read_weights(const Column& column, RowRange rows, double* HWY_RESTRICT weights) {
  return with_reader(column.rows(rows.first, rows.count), [&](auto read) HWY_ATTR {
    std::int64_t invalid = 0;
    for (std::int64_t i = 0, count = rows.count; i < count; ++i) {
      weights[i] = static_cast<double>(read(i));
      invalid |= ((weights[i] >= 0) & (weights[i] <= std::numeric_limits<double>::max())) ? 0 : 1;
    }
    return invalid == 0;
  });
}

bool read_segments(const Segments& segments, RowRange rows, std::uint32_t* HWY_RESTRICT ids) {
  return with_reader(segments.ids.rows(rows.first, rows.count), [&](auto read) HWY_ATTR {
    using Id = std::common_type_t<decltype(read(0)), std::int32_t>;
    Id least = 0;
    Id greatest = 0;
    if constexpr (std::is_integral_v<Id>) {
      for (std::int64_t i = 0, count = rows.count; i < count; ++i) {
        const Id id = read(i);  // NOLINT(bugprone-signed-char-misuse): int8 holds numbers here
        ids[i] = static_cast<std::uint32_t>(id);
        least = std::min(least, id);
        greatest = std::max(greatest, id);
      }
    }
    return least >= 0 && greatest < segments.count;
  });
}

template <class Key>
std::int64_t split_keys(const Key* keys, const std::uint8_t* flags, std::int64_t count, Key* positives,
                        Key* negatives) {
  const hn::ScalableTag<Key> d;
  const hn::Rebind<std::uint8_t, decltype(d)> bytes;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  std::int64_t found = 0;
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto some = hn::LoadU(d, keys + i);
    const auto negative = hn::Eq(hn::PromoteTo(d, hn::LoadU(bytes, flags + i)), hn::Zero(d));
    hn::StoreU(hn::Compress(some, negative), d, negatives + (i - found));
    hn::StoreU(hn::CompressNot(some, negative), d, positives + found);
    found += lanes - static_cast<std::int64_t>(hn::CountTrue(d, negative));
  }
  for (; i < count; ++i) {
    positives[found] = negatives[i - found] = keys[i];
    found += flags[i];
  }
  return found;
}

WeightSummary summarise_weights(const double* weights, const std::uint8_t* flags, std::int64_t count) {
  // The bits of weights are in the order of the weights, and an integer maximum vectorises. -0.0 is below them all.
  std::int64_t positive = 0;
  std::int64_t negative = 0;
  std::int64_t above_zero = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto bits = bits_as<std::int64_t>(weights[i]);
    const std::int64_t if_positive = -static_cast<std::int64_t>(flags[i]);
    positive = std::max(positive, bits & if_positive);
    negative = std::max(negative, bits & ~if_positive);
    above_zero += bits > 0 ? 1 : 0;
  }
  return {bits_as<double>(positive), bits_as<double>(negative), above_zero};
}

FixedSums sum_by_class(const double* weights, const std::uint8_t* flags, std::int64_t count, WeightUnits units) {
  Limbs all;
  Limbs positive;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t if_positive = -static_cast<std::int64_t>(flags[i]);
    const Limbs limbs = limbs_of(weights[i], flags[i] != 0 ? units.positive_exponent : units.negative_exponent);
    all = {all.high + limbs.high, all.low + limbs.low};
    positive = {positive.high + (limbs.high & if_positive), positive.low + (limbs.low & if_positive)};
  }
  return {positive.fixed(), all.fixed() - positive.fixed()};
}

FixedSum sum_fixed(const double* weights, std::int64_t count, int unit_exponent, const double* upcoming) {
  constexpr std::int64_t kTogether = 64;  // more prefetches at once would stall
  Limbs sum;
  for (std::int64_t first = 0; first < count; first += kTogether) {
    for (std::int64_t i = first; i < first + kTogether; i += kCacheLine / sizeof(double)) hwy::Prefetch(upcoming + i);
    for (std::int64_t i = first, last = std::min(first + kTogether, count); i < last; ++i) {
      const Limbs limbs = limbs_of(weights[i], unit_exponent);
      sum = {sum.high + limbs.high, sum.low + limbs.low};
    }
  }
  return sum.fixed();
}

void add_fixed_sums(const double* weights, const std::uint32_t* slots, std::int64_t count, int unit_exponent,
                    const double* upcoming, FixedSum* sums) {
  std::array<std::uint64_t, kBlockRows> high;
  std::array<std::uint64_t, kBlockRows> low;
  for (std::int64_t i = 0; i < count; ++i) {
    const Limbs limbs = limbs_of(weights[i], unit_exponent);
    high[i] = limbs.high >> (64 - Limbs::kLowBits);
    low[i] = static_cast<std::uint64_t>(limbs.high) << Limbs::kLowBits | limbs.low;
  }
  for (std::int64_t i = 0; i < count; ++i) {
    hwy::Prefetch(upcoming + i);
    sums[slots[i]] += FixedSum{high[i]} << 64 | low[i];
  }
}

std::int64_t target() { return HWY_TARGET; }

}  // namespace scoresweep::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scoresweep::detail {
namespace cpu {
namespace {

void require_valid(bool valid) {
  if (!valid) throw InvalidRows();
}

}  // namespace

HWY_EXPORT(read_flags);
HWY_EXPORT(read_weights);
HWY_EXPORT(read_segments);
HWY_EXPORT(summarise_weights);
HWY_EXPORT(sum_by_class);
HWY_EXPORT(sum_fixed);
HWY_EXPORT(add_fixed_sums);
HWY_EXPORT(target);

template <class Key>
void read_keys(const Job& job, RowRange rows, Key* keys) {
  HWY_EXPORT_T(table, read_keys<Key>);
  require_valid(HWY_DYNAMIC_DISPATCH_T(table)(job, rows, keys));
}
template void read_keys(const Job&, RowRange, std::uint32_t*);
template void read_keys(const Job&, RowRange, std::uint64_t*);

template <class Key>
std::vector<Key> sample_keys(const Job& job, std::size_t size) {
  std::vector<Key> sample(size);
  for (std::size_t i = 0; i < size; ++i) {
    sample[i] = key_of<Key>(value_at<ScoreOf<Key>>(job.scores, sampled_row(i, job.scores.size)), job.lower);
  }
  hwy::VQSort(sample.data(), size, hwy::SortAscending());
  return sample;
}
template std::vector<std::uint32_t> sample_keys(const Job&, std::size_t);
template std::vector<std::uint64_t> sample_keys(const Job&, std::size_t);

std::int64_t read_flags(const Truth& truth, RowRange rows, std::uint8_t* flags) {
  const std::int64_t positives = HWY_DYNAMIC_DISPATCH(read_flags)(truth, rows, flags);
  require_valid(positives >= 0);
  return positives;
}

void read_weights(const Column& column, RowRange rows, double* weights) {
  require_valid(HWY_DYNAMIC_DISPATCH(read_weights)(column, rows, weights));
}

void read_segments(const Segments& segments, RowRange rows, std::uint32_t* ids) {
  require_valid(HWY_DYNAMIC_DISPATCH(read_segments)(segments, rows, ids));
}

template <class Key>
std::int64_t split_keys(const Key* keys, const std::uint8_t* flags, std::int64_t count, Key* positives,
                        Key* negatives) {
  HWY_EXPORT_T(table, split_keys<Key>);
  return HWY_DYNAMIC_DISPATCH_T(table)(keys, flags, count, positives, negatives);
}
template std::int64_t split_keys(const std::uint32_t*, const std::uint8_t*, std::int64_t, std::uint32_t*,
                                 std::uint32_t*);
template std::int64_t split_keys(const std::uint64_t*, const std::uint8_t*, std::int64_t, std::uint64_t*,
                                 std::uint64_t*);

WeightSummary summarise_weights(const double* weights, const std::uint8_t* flags, std::int64_t count) {
  return HWY_DYNAMIC_DISPATCH(summarise_weights)(weights, flags, count);
}

FixedSums sum_by_class(const double* weights, const std::uint8_t* flags, std::int64_t count, WeightUnits units) {
  return HWY_DYNAMIC_DISPATCH(sum_by_class)(weights, flags, count, units);
}

FixedSum sum_fixed(const double* weights, std::int64_t count, int unit_exponent, const double* upcoming) {
  return HWY_DYNAMIC_DISPATCH(sum_fixed)(weights, count, unit_exponent, upcoming);
}

void add_fixed_sums(const double* weights, const std::uint32_t* slots, std::int64_t count, int unit_exponent,
                    const double* upcoming, FixedSum* sums) {
  HWY_DYNAMIC_DISPATCH(add_fixed_sums)(weights, slots, count, unit_exponent, upcoming, sums);
}

}  // namespace cpu

std::string_view cpu_instruction_set() {
  using namespace cpu;
  const std::int64_t target = HWY_DYNAMIC_DISPATCH(target)();
  return target == HWY_AVX3 ? "AVX-512" : hwy::TargetName(target);
}

}  // namespace scoresweep::detail
#endif
