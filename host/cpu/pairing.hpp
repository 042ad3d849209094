#pragma once

#include <array>
#include <deque>
#include <vector>

#include "cpu/ranker.hpp"

namespace scoresweep::detail::cpu {

/// Finds every row's placement under each job, and compares it with that under the first.
class Pairing {
 public:
  /// The `disagreements` of Answers.
  std::vector<Counts> compare(const Batch& batch, const Census& census, Workers& workers);

 private:
  template <class Key>
  class Round;

  struct alignas(64) Tools {
    std::tuple<Ranker<std::uint32_t>, Ranker<std::uint64_t>> rankers;
    Buffer placements;
  };

  // Under the first job, a row's placement is at its entry in the table of its class.
  std::array<Buffer, 2> tables_;
  Buffer entries_;  // by row

  // The rows of the job at hand, by pile.
  Buffer dealt_keys_;
  Buffer dealt_weights_;
  Buffer dealt_entries_;
  std::deque<Tools> tools_;  // by worker
};

}  // namespace scoresweep::detail::cpu
