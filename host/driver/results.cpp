#include "driver/results.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// The empty value comes last.
auto sort_key(const Slice& slice) {
  std::vector<std::pair<bool, NaturalOrder>> key;
  for (const auto& [column, value] : slice) key.emplace_back(!value, value ? natural_order(*value) : NaturalOrder{});
  return key;
}

}  // namespace

void add_slices(const std::function<std::int64_t(Place)>& rows, std::size_t cut, const std::vector<Slice>& slices,
                std::vector<Results::NamedPlace>& places) {
  std::vector<std::pair<decltype(sort_key({})), std::int64_t>> order;
  for (std::int64_t segment = 0; segment < std::ssize(slices); ++segment) {
    if (rows({cut, segment}) > 0) order.emplace_back(sort_key(slices[segment]), segment);
  }
  std::sort(order.begin(), order.end());
  for (const auto& [key, segment] : order) places.push_back({slices[segment], {cut, segment}, rows({cut, segment})});
}

void Results::add(RowSource& source, const Dataset& dataset, const Request& request) {
  const auto measurement = std::make_shared<const Measurement>(source, dataset, request);
  if (models.empty()) {
    slices.push_back({{}, {}, measurement->rows({})});
    for (std::size_t i = 0; i < dataset.slicings.size(); ++i) {
      add_slices([&](Place place) { return measurement->rows(place); }, i + 1, dataset.slicings[i].slices, slices);
    }
  }
  for (std::size_t model = 0; model < measurement->model_count(); ++model) models.push_back({measurement, model});
}

decltype(Report::sketch) sketches_of(const std::shared_ptr<const Results>& results) {
  if (!results->common().plan().request().sketch) return nullptr;
  return [results](std::size_t position) {
    const auto& [measurement, model] = results->models.at(position);
    return measurement->sketch(model);
  };
}

}  // namespace scoresweep::detail
