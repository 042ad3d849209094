#include "engine/results.hpp"

#include <algorithm>
#include <set>
#include "rows/row_set.hpp"
#include "rows/slice_order.hpp"

namespace scoresweep::detail {

void add_slices(const std::function<std::int64_t(SliceRef)>& rows, std::size_t cut, const std::vector<Slice>& slices,
                std::vector<Results::NamedSlice>& places) {
  for (const std::int32_t segment : table_order(slices)) {
    if (const std::int64_t count = rows({cut, segment}); count > 0)
      places.push_back({slices[segment], {cut, segment}, count});
  }
}

void Results::add(RowSource& source, const Dataset& dataset, const Request& request) {
  const ResultSize size(request);
  memory.models += std::ssize(dataset.models);
  memory.slices = count_slices(dataset.slicings);
  size.check(memory.models, memory.slices, memory.memory);
  memory.used = size.bytes(memory.models, memory.slices);
  const auto measurement = std::make_shared<const Measurement>(source, dataset, request);
  if (models.empty()) {
    slices.push_back({{}, {}, measurement->rows({})});
    for (std::size_t i = 0; i < dataset.slicings.size(); ++i) {
      add_slices([&](SliceRef place) { return measurement->rows(place); }, i + 1, dataset.slicings[i].slices, slices);
    }
  }
  for (std::size_t model = 0; model < measurement->model_count(); ++model) models.push_back({measurement, model});
}

std::vector<Slice> note_lost_slices(const std::vector<Slicing>& slicings, std::span<const Results::NamedSlice> found,
                                    std::vector<Note>& notes) {
  std::set<std::pair<std::size_t, std::int64_t>> with_rows;
  for (const Results::NamedSlice& slice : found) with_rows.emplace(slice.place.cut, slice.place.segment);
  std::vector<Slice> lost;
  for (std::size_t cut = 1; cut <= slicings.size(); ++cut) {
    for (const std::int32_t segment : table_order(slicings[cut - 1].slices)) {
      const Slice& slice = slicings[cut - 1].slices[segment];
      const bool is_named = std::ranges::all_of(slice, [](const auto& part) { return part.second.has_value(); });
      if (is_named && !with_rows.contains({cut, segment})) lost.push_back(slice);
    }
  }
  std::vector<Note> own;
  own.reserve(lost.size());
  for (const Slice& slice : lost)
    own.push_back({.message = "--drop-missing left a slice no rows, so it is in no table", .slice = slice});
  add_input_notes(notes, own);
  return lost;
}

decltype(Report::sketch) sketches_of(const std::shared_ptr<const Results>& results) {
  if (!results->common().plan().request().sketch) return nullptr;
  return [results](std::size_t position) {
    const auto& [measurement, model] = results->models.at(position);
    return measurement->sketch(model);
  };
}

}  // namespace scoresweep::detail
