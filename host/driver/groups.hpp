#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "driver/measurement.hpp"

namespace scoresweep::detail {

/// Sums over the groups of one model in one slice. They keep the classes apart, so any scenario can weigh them.
struct GroupSums {
  std::int64_t used = 0;
  std::int64_t skipped = 0;  ///< for lack of a class
  long double areas = 0;
  long double positives = 0;
  long double negatives = 0;
  long double areas_by_positives = 0;
  long double areas_by_negatives = 0;

  /// NaN without a group that has both classes.
  [[nodiscard]] double mean() const { return static_cast<double>(areas / used); }
  [[nodiscard]] double weighted_mean(const Scale& scale) const;
};

/// The ROC-AUC within groups, for every model and slice.
class GroupAreas {
 public:
  /// To be `redrawn`, it must keep what each group added.
  explicit GroupAreas(const Dataset& dataset, bool keep_terms = false);

  /// Adds whole groups: all of the dataset, or a part of it. With slices, the ids must be in host memory.
  void add(Backend& backend, const Dataset& part, Units units, CUstream_st* stream);

  [[nodiscard]] const GroupSums& of(std::size_t model, Place place) const {
    return sums_[place.cut][place.segment * models_ + model];
  }

  /// The sums with each group taken so many times.
  [[nodiscard]] GroupAreas redrawn(const std::function<std::int64_t(std::int64_t group)>& times) const;

 private:
  /// One group under one model.
  struct Term {
    std::uint32_t cut;
    std::uint32_t place;  // among the sums of its cut
    std::int64_t group;
    double area;
    Counts total;
  };

  GroupAreas() = default;
  void add_term(const Term& term, std::int64_t times);

  std::size_t models_ = 0;
  bool keeps_terms_ = false;
  std::vector<Term> terms_;
  std::vector<std::vector<GroupSums>> sums_;  // by cut, then by slice and model
};

}  // namespace scoresweep::detail
