#include "support/parallel_sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

namespace scoresweep::detail {

/// Halves the values at their median until every thread has a part.
void parallel_sort(std::span<hwy::uint128_t> values, Workers& workers) {
  constexpr std::size_t kLeastToHalve = 1 << 16;
  const auto part = [&](std::size_t index, std::size_t parts) {
    const std::size_t first = values.size() * index / parts;
    return values.subspan(first, values.size() * (index + 1) / parts - first);
  };
  std::int64_t parts = 1;
  for (; parts < workers.count() && values.size() / parts >= kLeastToHalve; parts *= 2) {
    workers.run(parts, [&](std::int64_t index, int) {
      const auto whole = part(index, parts);
      hwy::VQSelect(whole.data(), whole.size(), part(2 * index, 2 * parts).size(), hwy::SortAscending());
    });
  }
  workers.run(parts, [&](std::int64_t index, int) {
    hwy::VQSort(part(index, parts).data(), part(index, parts).size(), hwy::SortAscending());
  });
}

}  // namespace scoresweep::detail
