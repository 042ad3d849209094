// What a binary evaluation is to measure.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <scoresweep/dataset.hpp>
#include <scoresweep/uncertainty.hpp>

namespace scoresweep {

/// How an operating point is chosen.
struct Rule {
  enum class Kind : std::uint8_t {
    threshold,
    fpr,
    recall,
    precision,
    fpr_high,
    recall_low,
    flag_rate,
    top,
    max_f1,
    max_fbeta,
    max_mcc,
    max_youden,
    min_cost,
    eer,
  };

  /// Parses "fpr=0.01", "max-f1" and the like. Throws InputError.
  Rule(std::string_view typed);
  Rule(const char* typed) : Rule(std::string_view(typed)) {}

  std::string text;
  Kind kind{};
  double value = 0;
};

/// What one error of each kind costs. Where a dataset has `costs`, each row's own multiplies these.
struct Cost {
  double fn = 0;
  double fp = 0;
  /// The columns of a file or frame that are read as those `costs`: one for the positives and one for the negatives.
  std::string fn_column{};
  std::string fp_column{};

  [[nodiscard]] bool names_a_column() const { return !fn_column.empty() || !fp_column.empty(); }
};

/// A threshold that an earlier evaluation chose.
struct ChosenThreshold {
  std::string model;
  std::optional<double> scenario;  ///< none: as observed
  std::string rule;
  std::optional<double> threshold;  ///< none: flag nothing
  std::optional<bool> lower{};      ///< if set, the model must be the same way round
  /// The type of the scores that it was chosen on. If that is narrower than a model's float64, as when float32 scores
  /// are read back from text, the threshold flags every score that rounds to it.
  std::optional<Type> score_type{};
  std::string label{};  ///< in a ClassRequest, which has no use for `scenario` and `rule`
};

/// Neighbouring points of one curve, most positive score first. Counts are cumulative, and in weight.
struct CurvePiece {
  std::string_view model;
  const Slice& slice;
  double positives;  ///< of the whole curve
  double negatives;
  std::span<const double> threshold;
  std::span<const double> tp;
  std::span<const double> fp;
  std::span<const std::string> slice_columns{};  ///< every column that any slice of this evaluation has, each once

  /// A rate of a class that is absent is NaN.
  [[nodiscard]] double fpr(std::int64_t point) const { return fp[point] / negatives; }
  [[nodiscard]] double recall(std::int64_t point) const { return tp[point] / positives; }
  [[nodiscard]] double precision(std::int64_t point) const { return tp[point] / (tp[point] + fp[point]); }
};

/// What to work out, beyond the areas. The members are the command's options of the same names.
struct Request {
  /// Unset: fpr=0.01, recall=0.9, max-f1, and min-cost if there is a `cost`. Empty: no operating points.
  std::optional<std::vector<Rule>> at{};
  std::vector<double> grid{};
  std::vector<double> prevalence{};
  std::optional<double> volume{};
  std::optional<Cost> cost{};
  std::optional<double> beta{};
  std::vector<double> max_fpr{};
  std::vector<double> min_recall{};
  bool hull = false;
  bool calibration = false;
  int bins = 10;
  bool logits = false;
  bool pr_auc_interpolated = true;
  double negative_rate = 1;
  bool per_slice_thresholds = false;
  /// Adds these rules, each model at its own threshold. With no `at`, they replace the default rules.
  std::vector<ChosenThreshold> thresholds_from{};
  Uncertainty uncertainty{};
  /// Receives a point for every distinct score of every model and slice. Calls may come from any of the evaluator's
  /// threads, but never overlap, and the pieces of one curve come in order.
  std::function<void(const CurvePiece&)> on_curve{};

  /// Lets `Report::sketch` give each model's curve for drawing. That takes a few hundred searches, and no more passes.
  bool sketch = false;

  static constexpr int kMostBins = 10'000;

  /// ROC-AUC and average precision, and nothing else.
  static Request areas_only() { return {.at = std::vector<Rule>{}, .pr_auc_interpolated = false}; }

  /// Throws InputError if a value is out of range or a rule lacks what it needs. Evaluation checks this too.
  void validate() const;
};

/// A setting as users type it, so that every interface parses it alike.
template <class Target>
struct Option {
  std::string_view name;   ///< without dashes in front
  std::string_view value;  ///< a placeholder for help texts; empty for a flag
  std::string_view help;
  bool repeatable;
  void (*apply)(Target& target, std::string_view typed);  ///< throws InputError
};

/// The options for every member of a request but `thresholds_from`, `on_curve` and `sketch`.
std::span<const Option<Request>> request_options();

}  // namespace scoresweep
