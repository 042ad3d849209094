// All that an evaluation of classes found. Counts are in the unit of `ClassResults::scale`.
#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <scoresweep/classes.hpp>
#include <scoresweep/report.hpp>

#include "binary/tables.hpp"
#include "metrics/agreement.hpp"
#include "metrics/class_rows.hpp"

namespace scoresweep::detail {

/// NaN where undefined.
struct AreaPair {
  double roc_auc = NAN;
  double average_precision = NAN;
};

struct ClassPoint {
  double threshold = NAN;  ///< NaN: flag nothing
  std::optional<Confusion> confusion{};
  bool is_fixed = false;  ///< typed, and not chosen on these rows
};

/// One class against the rest.
struct ClassSums {
  std::int32_t id = 0;
  FixedSums flagged{};
  FixedSum support = 0;
  AreaPair areas{};
  Counts squared_losses{NAN, NAN};   ///< for DeLong's variance, if intervals are asked for
  std::vector<ClassPoint> points{};  ///< by rule
  std::vector<WideKey> edges{};      ///< for a bootstrap
};

struct ConfusionCell {
  std::int32_t actual = 0;
  std::int32_t predicted = 0;
  double count = 0;
};

/// One model in one slice.
struct ModelSlice {
  std::size_t model = 0;
  std::size_t slice = 0;
  FixedSum total = 0;
  std::array<FixedSum, kRowSums> row_sums{};
  std::vector<ClassSums> classes{};    ///< in order of id: those that occur here, and those that are listed
  std::vector<std::int32_t> listed{};  ///< the positions in `classes` of those that are listed and averaged
  std::vector<ConfusionCell> cells{};
  AreaPair micro{};
  std::vector<WideKey> micro_edges{};  ///< for a bootstrap
  double roc_auc_ovo = NAN;

  /// Null if the class neither occurs nor is listed.
  [[nodiscard]] const ClassSums* find(std::int32_t id) const;
  [[nodiscard]] bool lists(std::int32_t id) const;
};

struct ClassResults {
  struct Model {
    std::string name;
    bool has_scores;
    ScoreOrder order;
    bool undefined;                    ///< its model slices then have no classes
    std::vector<double> thresholds{};  ///< by label, for multilabel scores; NaN flags nothing
  };

  ClassRequest request;
  bool multilabel = false;
  std::vector<std::string> classes{};  ///< the dataset's, then any others that `only` names
  std::vector<std::int32_t> only{};    ///< ascending; empty for no limit
  std::vector<Model> models{};
  std::vector<Results::NamedSlice> slices{};
  std::vector<std::string> rules{};
  Scale scale{};
  std::vector<ModelSlice> model_slices{};  ///< by model, then by slice
  std::vector<Note> point_notes{};
  Results top_class{};  ///< has the same models and slices, if calibration was asked for
  ResultMemory memory{};

  [[nodiscard]] std::span<ModelSlice> model_slices_of(std::size_t model) {
    return std::span(model_slices).subspan(model * slices.size(), slices.size());
  }
  [[nodiscard]] bool has_areas() const;
  [[nodiscard]] Confusion confusion(const ModelSlice& model_slice, const ClassSums& sums) const;
};

std::vector<Table> tables_of(const std::shared_ptr<const ClassResults>& results);
std::vector<Note> notes_on(const ClassResults& results);

Agreement agreement_of(const ModelSlice& model_slice);

/// For multilabel data: a row is positive if any listed label is true, and flagged if any is predicted.
Confusion any_label(const ClassResults& results, const ModelSlice& model_slice);

enum class Averaging : std::uint8_t { macro, micro, weighted, samples };

struct Average {
  std::array<double, kRates> rates{};
  AreaPair areas{};
};

Average average_of(const ClassResults& results, const ModelSlice& model_slice, Averaging averaging);

}  // namespace scoresweep::detail
