#include "rows/unit_weights.hpp"

#include <algorithm>

#include "metrics/values.hpp"
#include "rows/downloads.hpp"

namespace scoresweep::detail {

bool are_zeros_and_ones(const Column& weights, CUstream_st* stream) {
  constexpr std::int64_t kPartRows = 1 << 20;
  bool found = true;
  for (std::int64_t first = 0; found && first < weights.size; first += kPartRows) {
    Column part = weights.rows(first, std::min(kPartRows, weights.size - first));
    Downloads downloads(stream);
    downloads.fetch(part);
    with_reader(part, [&](auto read) {
      for (std::int64_t row = 0; found && row < part.size; ++row) found = read(row) == 1 || read(row) == 0;
    });
  }
  return found;
}

}  // namespace scoresweep::detail
