// Made-up labels and scores for `demo` and `bench`: the same on every run, whatever the number of threads.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <scoresweep/dataset.hpp>

#include "support/buffer.hpp"

namespace scoresweep::detail {

enum class Shape : std::uint8_t { probability, logits, useless, saturated, rounded, sorted, constant };

/// In the order of `Shape`.
constexpr std::array<std::string_view, 7> kShapeNames{"probability", "logits", "useless", "saturated",
                                                      "rounded",     "sorted", "constant"};

struct SyntheticModel {
  std::string name;
  double separation = 2;  ///< between the classes' logits, in standard deviations
};

struct Recipe {
  std::int64_t rows = 0;
  double prevalence = 0.05;
  std::vector<SyntheticModel> models{};
  Type type = Type::float32;
  Shape shape = Shape::probability;
};

class SyntheticData {
 public:
  /// The positives are the given share of the rows, as nearly as can be with at least one row of each class.
  SyntheticData(const Recipe& recipe, int threads);

  [[nodiscard]] const Dataset& dataset() const { return dataset_; }

 private:
  Buffer labels_;
  Buffer scores_;
  Dataset dataset_;
};

}  // namespace scoresweep::detail
