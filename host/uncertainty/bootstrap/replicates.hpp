// Replicates of the Bayesian bootstrap (Rubin, 1981): the sums of the buckets, each with an exponential weight.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "uncertainty/bootstrap/buckets.hpp"
#include "uncertainty/bootstrap/limits.hpp"
#include "uncertainty/estimates.hpp"

namespace scoresweep::detail {

/// Resampling cannot show a mistake that no row made. So each replicate is read three times: as drawn, with about half
/// an unseen mistake of each class, and with as much of an unseen success.
struct Replicate {
  static constexpr int kReadings = 3;
  /// The slot of the replicate that weighs all buckets alike. It comes first, and alone.
  static constexpr int kAsObserved = -1;

  int slot = kAsObserved;           ///< among the values of an estimate
  std::span<const double> cells{};  ///< in quanta
  Counts mistakes{};                ///< unseen rows: a missed positive and a flagged negative
  Counts successes{};               ///< a flagged positive and a passed negative
};

/// Some of one model's estimates, in every replicate.
class Replicates {
 public:
  static constexpr std::int64_t kBytesPerValue = Replicate::kReadings * sizeof(float);

  std::vector<const Estimate*> estimates;  ///< ascending, and each with a value
  std::uint64_t fingerprint = 0;           ///< of the model's table, which only its copy shares

  /// Threads call `read` at once, each with a batch of replicates in which to `set` every estimate. Tables with the
  /// same buckets get the same draws.
  void draw(const BucketSums& sums, const Uncertainty& asked, Workers& workers,
            const std::function<SampleSize(const Estimate&)>& size_of,
            const std::function<void(std::span<const Replicate>)>& read);

  /// Keeps `value_of(estimate)`, unless that is an empty optional.
  template <class ValueOf>
  void set(const Replicate& replicate, ValueOf value_of) {
    for (std::size_t i = 0; i < estimates.size(); ++i) {
      const std::optional<double> value = value_of(*estimates[i]);
      double& centre = deviations_[i].centre;
      if (value && replicate.slot == Replicate::kAsObserved) {
        centre = *value;
      } else if (value) {
        values_.data<float>()[i * slots_ + replicate.slot] = static_cast<float>(*value - centre);
      }
    }
  }

  [[nodiscard]] const Deviations& of(const Estimate& estimate) const;

 private:
  std::size_t slots_ = 0;
  Buffer values_;                       // by estimate, reading and replicate
  std::vector<Deviations> deviations_;  // by estimate; they view `values_`
};

}  // namespace scoresweep::detail
