#pragma once

#include <cstdint>
#include <vector>

#include "backend/backend.hpp"

namespace scoresweep::detail::cpu {

/// Where the rows of a job are dealt. A large segment is spread over several bins by range of score, and small ones
/// share a bin. It depends on the census alone, never on the number of threads, so neither do the results.
class Bins {
 public:
  struct Bin {
    std::uint32_t segment = 0;
    std::uint32_t segments = 1;  ///< that share it
    std::uint16_t range = 0;
    std::uint16_t ranges = 1;  ///< of its segment
  };

  struct Spread {
    std::uint16_t first_bin;
    std::uint16_t ranges;

    /// `place` runs from 0 to 2^16 - 1, in the order of the scores.
    [[nodiscard]] std::uint32_t range_at(std::uint32_t place) const { return place * ranges >> 16; }
  };

  Bins() = default;
  Bins(const Batch& batch, const Census& census);

  [[nodiscard]] std::int64_t size() const { return std::ssize(bins_); }
  [[nodiscard]] const Bin& operator[](std::int64_t bin) const { return bins_[bin]; }
  [[nodiscard]] const Spread* spreads() const { return spreads_.data(); }  ///< by segment
  [[nodiscard]] int most_ranges() const { return most_ranges_; }
  [[nodiscard]] bool any_shared() const { return any_shared_; }

 private:
  std::vector<Bin> bins_;
  std::vector<Spread> spreads_;
  int most_ranges_ = 1;
  bool any_shared_ = false;
};

}  // namespace scoresweep::detail::cpu
