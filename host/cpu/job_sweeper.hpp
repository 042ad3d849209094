#pragma once

#include <vector>

#include "cpu/bins.hpp"
#include "cpu/dealer.hpp"
#include "cpu/group_sweeper.hpp"
#include "cpu/ranker.hpp"
#include "cpu/unmixer.hpp"

namespace scoresweep::detail::cpu {

/// One call of `measure`, as the builders see it. Jobs write to their own parts of `answers`.
struct Errand {
  const Batch& batch;
  const Census& census;
  const Bins& bins;
  const Questions& questions;
  Answers& answers;

  [[nodiscard]] Surroundings surroundings(std::int64_t job, std::int64_t segment) const;

  /// Answers the probes from `first` to `last` of a job's list, and hands the sweep on if that is asked for.
  void deliver(std::int64_t job, std::int64_t segment, const Sweep& range, std::int64_t first, std::int64_t last) const;
};

/// The way of every job but those of 16-bit scores: deal its rows into pieces, then rank and reduce each in cache.
template <class Key>
class JobSweeper {
 public:
  void sweep(const Errand& errand, std::int64_t job, bool complete, Workers& workers);
  void pool_groups(const Batch& batch, const Job& job, Pools pools, Workers& workers, GroupSums* sums) {
    groups_.pool(dealer_, batch, job, pools, workers, sums);
  }

 private:
  struct alignas(64) Tools {
    Ranker<Key> ranker;
    Unmixer<Key> unmixer;
  };

  /// By bin: what the earlier ranges of its segment hold.
  std::vector<Masses> starts_of_bins(const Errand& errand, Workers& workers) const;

  Dealer<Key> dealer_;
  GroupSweeper<Key> groups_;
  std::vector<Tools> tools_;  // by worker
};

}  // namespace scoresweep::detail::cpu
