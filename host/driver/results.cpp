#include "driver/results.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// Numbers by value, then text, then the empty value.
auto sort_key(const Slice& slice) {
  std::vector<std::tuple<int, double, std::string_view>> key;
  for (const auto& [column, value] : slice) {
    const double number = value ? parse_number(*value).value_or(NAN) : NAN;
    if (!value) {
      key.emplace_back(2, 0, "");
    } else {
      key.emplace_back(std::isnan(number) ? 1 : 0, std::isnan(number) ? 0 : number, *value);
    }
  }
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

}  // namespace scoresweep::detail
