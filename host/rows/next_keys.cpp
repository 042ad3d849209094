// Highway compiles this file once for each instruction set, and the compiler vectorises the loops.
#include "rows/next_keys.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rows/next_keys.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace scoresweep::detail::HWY_NAMESPACE {

template <class Key>
void update(std::span<const ScoreOf<Key>> scores, bool lower, std::span<const WideKey> keys, WideKey* next) {
  constexpr std::size_t kBlock = 2048;
  Key block[kBlock];
  for (std::size_t first = 0; first < scores.size(); first += kBlock) {
    const std::size_t count = std::min(kBlock, scores.size() - first);
    for (std::size_t row = 0; row < count; ++row) block[row] = key_of<Key>(scores[first + row], lower);
    for (std::size_t at = 0; at < keys.size(); ++at) {
      // The distance of an earlier key wraps around, and so is larger than that of any later key.
      const auto start = static_cast<Key>(keys[at] + 1);
      Key least = ~Key{0};
      for (std::size_t row = 0; row < count; ++row) least = std::min<Key>(least, block[row] - start);
      if (const Key found = start + least; found >= start) next[at] = std::min<WideKey>(next[at], found);
    }
  }
}

}  // namespace scoresweep::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scoresweep::detail {
namespace {

template <class Key>
void update(const Extent& extent, std::size_t column, bool lower, std::span<const WideKey> keys, Buffer& buffer,
            WideKey* next) {
  const std::span scores(buffer.reserve<ScoreOf<Key>>(extent.rows()), extent.rows());
  extent.read(column, type_of<ScoreOf<Key>>(), scores.data());
  HWY_EXPORT_T(table, update<Key>);
  HWY_DYNAMIC_DISPATCH_T(table)(scores, lower, keys, next);
}

}  // namespace

std::vector<WideKey> next_keys(std::span<const Extents> runs, std::size_t column, ScoreOrder order,
                               std::span<const WideKey> keys, Workers& workers) {
  std::vector<WideKey> next(keys.size(), kNoNextKey);
  std::vector by_worker(workers.count(), next);
  std::vector<Buffer> buffers(workers.count());
  const auto add = order.type == Type::float64 ? update<std::uint64_t> : update<std::uint32_t>;
  workers.run(std::ssize(runs), [&](std::int64_t run, int worker) {
    std::vector<WideKey> own = by_worker[worker];  // a copy, since the workers' lists may share a cache line
    for (const Extent& extent : runs[run]) add(extent, column, order.lower, keys, buffers[worker], own.data());
    by_worker[worker] = std::move(own);
  });
  for (const auto& own : by_worker) std::ranges::transform(next, own, next.begin(), std::ranges::min);
  return next;
}

}  // namespace scoresweep::detail
#endif
