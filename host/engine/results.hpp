// The measurements of all models of an evaluation, and its slices in the order of the tables.
#pragma once

#include <memory>
#include <vector>

#include <scoresweep/report.hpp>

#include "engine/groups.hpp"
#include "engine/measurement.hpp"
#include "rows/memory_budget.hpp"

namespace scoresweep::detail {

/// All that an evaluation found. Its tables keep it alive, and read it cell by cell.
struct Results {
  struct Model {
    std::shared_ptr<const Measurement> measurement;
    std::size_t index;  ///< among the models that were measured together
  };
  struct NamedSlice {
    Slice slice;
    SliceRef place;
    std::int64_t rows;
  };

  std::vector<Model> models{};
  std::vector<NamedSlice> slices{};  ///< overall first; then those with rows, by slicing and value
  std::optional<GroupAreas> groups{};
  ResultMemory memory{};

  /// Measures more models. Every dataset has the same labels and slices, in any order. Throws InputError if the results
  /// would not fit in memory.
  void add(RowSource& source, const Dataset& dataset, const Request& request);

  /// What all models share: the request, the scenarios, and the totals of each slice.
  [[nodiscard]] const Measurement& common() const { return *models.front().measurement; }
};

/// Appends the slices of a cut that have rows, in the order of the tables.
void add_slices(const std::function<std::int64_t(SliceRef)>& rows, std::size_t cut, const std::vector<Slice>& slices,
                std::vector<Results::NamedSlice>& places);

/// The slices that have no rows, for rows that were read under --drop-missing: all of theirs lacked a score. Each gets
/// a note. A missing value is no slice in that sense, since a row that lacks its score often lacks more.
std::vector<Slice> note_lost_slices(const std::vector<Slicing>& slicings, std::span<const Results::NamedSlice> found,
                                    std::vector<Note>& notes);

decltype(Report::sketch) sketches_of(const std::shared_ptr<const Results>& results);

}  // namespace scoresweep::detail
