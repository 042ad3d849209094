#include "driver/groups.hpp"

#include <numeric>

namespace scoresweep::detail {
namespace {

/// Within a slice, a group is the rows that it has there.
struct GroupsInSlices {
  std::vector<std::int64_t> ids;       // by row
  std::vector<std::int64_t> slice_of;  // by id
  std::vector<std::int64_t> group_of;  // by id
};

GroupsInSlices cross(const Groups& groups, const Slicing& slicing) {
  const std::int64_t rows = groups.ids.size;
  const auto slice_at = [&](std::int64_t row) { return value_at<std::int64_t>(slicing.ids, row); };
  std::vector<std::int64_t> next(slicing.slices.size() + 1);
  for (std::int64_t row = 0; row < rows; ++row) ++next[slice_at(row) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  struct Member {
    std::int64_t row;
    std::int64_t group;
  };
  std::vector<Member> by_slice(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    by_slice[next[slice_at(row)]++] = {row, value_at<std::int64_t>(groups.ids, row)};
  }

  GroupsInSlices crossed{std::vector<std::int64_t>(rows), {}, {}};
  std::vector<std::int64_t> latest_id(groups.count, -1);
  for (std::int64_t slice = 0, i = 0; slice < std::ssize(slicing.slices); ++slice) {
    for (const std::int64_t first_id = std::ssize(crossed.slice_of); i < next[slice]; ++i) {
      std::int64_t& id = latest_id[by_slice[i].group];
      if (id < first_id) {
        id = std::ssize(crossed.slice_of);
        crossed.slice_of.push_back(slice);
        crossed.group_of.push_back(by_slice[i].group);
      }
      crossed.ids[by_slice[i].row] = id;
    }
  }
  return crossed;
}

}  // namespace

double GroupSums::weighted_mean(const Scale& scale) const {
  const auto [positive, negative] = scale.ratio();
  return static_cast<double>((positive * areas_by_positives + negative * areas_by_negatives) /
                             (positive * positives + negative * negatives));
}

GroupAreas::GroupAreas(const Dataset& dataset, bool keep_terms)
    : models_(dataset.models.size()), keeps_terms_(keep_terms) {
  sums_.emplace_back(models_);
  for (const Slicing& slicing : dataset.slicings) sums_.emplace_back(slicing.slices.size() * models_);
}

void GroupAreas::add(Backend& backend, const Dataset& part, Units units, CUstream_st* stream) {
  const Groups groups = part.groups.value_or(Groups{});
  for (std::size_t cut = 0; cut < sums_.size(); ++cut) {
    const GroupsInSlices crossed = cut == 0 ? GroupsInSlices{} : cross(groups, part.slicings[cut - 1]);
    Batch batch = batch_of(part, std::nullopt, stream);
    batch.units = units;
    batch.segments =
        cut == 0 ? Segments{groups.ids, groups.count} : Segments{column(crossed.ids), std::ssize(crossed.slice_of)};
    const Census census = backend.load(batch);
    // One model at a time would need less memory, but would sort the rows into groups for each.
    const Answers answers = backend.measure({.areas = {Area{}}});
    const std::int64_t count = batch.segment_count();
    for (std::size_t model = 0; model < models_; ++model) {
      for (std::int64_t group = 0; group < count; ++group) {
        const Mean pairs = answers.areas[model * count + group];
        const Term term{static_cast<std::uint32_t>(cut),
                        static_cast<std::uint32_t>((cut == 0 ? 0 : crossed.slice_of[group]) * models_ + model),
                        cut == 0 ? group : crossed.group_of[group], pairs.sum / pairs.weight,
                        to_counts(census.totals[group], part.weights.has_value())};
        add_term(term, 1);
        if (keeps_terms_) terms_.push_back(term);
      }
    }
  }
}

void GroupAreas::add_term(const Term& term, std::int64_t times) {
  GroupSums& sums = sums_[term.cut][term.place];
  if (term.total.tp == 0 || term.total.fp == 0) {
    sums.skipped += term.total.tp > 0 || term.total.fp > 0 ? times : 0;
    return;
  }
  const Counts total{term.total.tp * times, term.total.fp * times};
  sums.used += times;
  sums.areas += term.area * times;
  sums.positives += total.tp;
  sums.negatives += total.fp;
  sums.areas_by_positives += term.area * total.tp;
  sums.areas_by_negatives += term.area * total.fp;
}

GroupAreas GroupAreas::redrawn(const std::function<std::int64_t(std::int64_t)>& times) const {
  GroupAreas areas;
  areas.models_ = models_;
  for (const auto& sums : sums_) areas.sums_.emplace_back(sums.size());
  for (const Term& term : terms_) areas.add_term(term, times(term.group));
  return areas;
}

}  // namespace scoresweep::detail
