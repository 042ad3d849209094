#include "cpu/bins.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <scoresweep/error.hpp>

namespace scoresweep::detail::cpu {
namespace {

/// More bins make dealing slower, and larger ones make sweeping slower; the square root balances the two.
std::int64_t rows_per_bin(std::int64_t rows) {
  constexpr std::int64_t kLeastRows = 100'000;
  constexpr std::int64_t kMostBins = 2048;
  const char* e = getenv("BINK");
  static double k = e ? atof(e) : 32;
  return std::max({kLeastRows * (int)k / 32, static_cast<std::int64_t>(k * std::sqrt(rows)), rows / kMostBins});
}

/// Up to this many segments each get a bin, which saves sorting them out afterwards.
constexpr std::int64_t kMostSeparateSegments = 2048;

}  // namespace

Bins::Bins(const Batch& batch, const Census& census) {
  const std::int64_t segments = batch.segment_count();
  if (segments > std::numeric_limits<std::uint32_t>::max()) throw InputError("there are more than 2^32 - 1 groups");
  const std::int64_t target = rows_per_bin(batch.rows);
  spreads_.reserve(segments);
  std::int64_t room = 0;  // in the last bin
  for (std::uint32_t segment = 0; segment < segments; ++segment) {
    const std::int64_t rows = census.rows[segment];
    if (segments > kMostSeparateSegments && rows <= room && !bins_.empty() && bins_.back().ranges == 1) {
      ++bins_.back().segments;
      any_shared_ = true;
      room -= rows;
      spreads_.push_back(spreads_.back());
      continue;
    }
    const auto ranges = static_cast<std::uint16_t>(std::max<std::int64_t>(rows / target, 1));
    spreads_.push_back({static_cast<std::uint16_t>(bins_.size()), ranges});
    for (std::uint16_t range = 0; range < ranges; ++range) bins_.push_back({segment, 1, range, ranges});
    most_ranges_ = std::max<int>(most_ranges_, ranges);
    room = target - rows;
  }
}

}  // namespace scoresweep::detail::cpu
