#pragma once

#include <deque>
#include <vector>

#include "cpu/ranker.hpp"
#include "cpu/rows.hpp"

namespace scoresweep::detail::cpu {

/// Finds every row's placement under each job, and compares it with that under the first.
class Pairing {
 public:
  /// The `disagreements` of Answers.
  std::vector<Counts> compare(const Batch& batch, const Census& census, Workers& workers);

 private:
  /// The memory for one job. Its rows lie by run: by segment, and there the positives first.
  struct Bench {
    Buffer rows;                      ///< their keys, and then in the same memory their slots
    std::vector<double> placements;   ///< by run, then by slot
    std::vector<std::size_t> tables;  ///< by run: where its placements begin
    std::tuple<Ranker<std::uint32_t>, Ranker<std::uint64_t>> rankers;
  };

  /// Some rows of one run.
  struct Share {
    std::int64_t run;
    RowRange rows;
  };

  void arrange(const Batch& batch, const Census& census);
  template <class Key>
  void read_by_run(const Batch& batch, const Job& job, Key* positives, Key* negatives) const;
  template <class Key>
  void place(const Batch& batch, const Census& census, const Job& job, Bench& bench) const;
  [[nodiscard]] std::vector<Share> shares(const Census& census) const;
  [[nodiscard]] double disagreement(const Bench& bench, Share share) const;

  std::vector<std::int64_t> starts_;  // by run; then the end
  Buffer positions_;                  // by row
  Buffer weight_memory_;
  double* weights_ = nullptr;  // by position
  std::deque<Bench> benches_;  // the first job keeps the first
};

}  // namespace scoresweep::detail::cpu
