#include "metrics/registry.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "metrics/calibration.hpp"
#include "metrics/confusion.hpp"

namespace scoresweep::detail {
namespace {

using enum Metric::Format;
using enum Metric::Better;
using enum Metric::Role;

template <double (Confusion::*kFormula)() const>
double of(const Confusion& point, const PointOptions&) {
  return (point.*kFormula)();
}

double cost(const Confusion& point, const PointOptions& options) {
  const Cost price = options.cost.value_or(Cost{});
  return point.cost(price.fn, price.fp);
}

double fbeta(const Confusion& point, const PointOptions& options) { return point.fbeta(options.beta.value_or(1)); }

constexpr Tables kByClass = kClasses | kAverages;
constexpr Tables kUnnamed = 0;

constexpr auto kMetrics = std::to_array<Metric>({
    // The rows.
    {"rows", kSummary | kOverallTable, "rows", amount, neither, sample},
    {"unlabelled", kUnnamed, "unlabelled", amount, neither, sample},
    {"positives", kSummary, "positives", amount, neither, sample},
    {"negatives", kSummary, "negatives", amount, neither, sample},
    {"prevalence", kSummary, "prevalence", percent, neither, sample},
    {"support", kClasses, "support", amount, neither, sample},
    {"groups_used", kSummary, "groups used", amount, neither, sample, {}, kNeedsGroups},
    {"groups_skipped", kSummary, "groups skipped", amount, neither, sample, {}, kNeedsGroups},

    // Areas: areas.hpp has their terms, area_metrics.hpp finishes them, and group_sums.hpp has group AUC.
    {"roc_auc", kSummary | kByClass, "ROC-AUC", decimal, higher, leading, {}, kNeedsAreas},
    {"average_precision", kSummary | kByClass, "average precision", decimal, higher, leading, {}, kNeedsAreas},
    {"ap_lift", kSummary, "lift", times, higher, detail},
    {"pr_auc_interpolated", kSummary, "interpolated PR-AUC", decimal, higher, detail, {}, kNeedsInterpolation},
    {"roc_auc_hull", kSummary, "hull ROC-AUC", decimal, higher, detail, {}, kNeedsHull},
    {"pr_auc_achievable", kSummary, "achievable PR-AUC", decimal, higher, detail, {}, kNeedsHull},
    {"group_auc", kSummary, "group AUC", decimal, higher, leading, {}, kNeedsGroups},
    {"group_auc_unweighted", kSummary, "unweighted group AUC", decimal, higher, detail, {}, kNeedsGroups},
    {"roc_auc_ovo", kOverallTable, "one-against-one ROC-AUC", decimal, higher, detail, {}, kNeedsOvo},
    {"raw", kPartialRoc, "area", decimal, higher, detail},
    {"normalized", kPartialRoc | kPartialPr, "normalized", decimal, higher, detail},
    {"mcclish", kPartialRoc, "McClish", decimal, higher, headline},
    {"step", kPartialPr, "step", decimal, higher, headline},
    {"interpolated", kPartialPr, "interpolated", decimal, higher, detail},
    {"trapezoid", kPartialPr, "trapezoid", decimal, higher, detail},

    // At a threshold: confusion.hpp.
    {"threshold", kPoints | kClasses, "threshold", decimal, neither, count},
    {"tp", kPoints | kClasses, "caught", amount, higher, count, of<&Confusion::tp>},
    {"fp", kPoints | kClasses, "false alarms", amount, lower, count, of<&Confusion::fp>},
    {"fn", kPoints | kClasses, "missed", amount, lower, count, of<&Confusion::fn>},
    {"tn", kPoints, "rightly passed", amount, higher, count, of<&Confusion::tn>},
    {"precision", kPoints | kByClass, "precision", percent, higher, detail, of<&Confusion::precision>},
    {"recall", kPoints | kByClass, "recall", percent, higher, detail, of<&Confusion::recall>},
    {"fpr", kPoints, "FPR", percent, lower, detail, of<&Confusion::fpr>},
    {"specificity", kPoints | kClasses, "specificity", percent, higher, detail, of<&Confusion::specificity>},
    {"npv", kPoints, "NPV", percent, higher, detail, of<&Confusion::npv>},
    {"f1", kPoints | kByClass, "F1", decimal, higher, leading, of<&Confusion::f1>},
    {"accuracy", kPoints | kOverallTable, "accuracy", percent, higher, leading, of<&Confusion::accuracy>},
    {"balanced_accuracy", kPoints | kOverallTable, "balanced accuracy", percent, higher, headline,
     of<&Confusion::balanced_accuracy>},
    {"mcc", kPoints | kOverallTable, "MCC", decimal, higher, detail, of<&Confusion::mcc>},
    {"fnr", kPoints, "FNR", percent, lower, detail, of<&Confusion::fnr>},
    {"flag_rate", kPoints, "flag rate", percent, neither, detail, of<&Confusion::flag_rate>},
    {"cost", kPoints, "cost", amount, lower, detail, cost, kNeedsCost},
    {"fbeta", kPoints | kByClass, "F-beta", decimal, higher, detail, fbeta, kNeedsBeta},

    // Over all classes: agreement.hpp, which also has their accuracy, balanced accuracy and MCC.
    {"balanced_accuracy_adjusted", kOverallTable, "adjusted balanced accuracy", decimal, higher, detail},
    {"kappa", kOverallTable, "kappa", decimal, higher, detail},
    {"hamming_loss", kOverallTable, "Hamming loss", decimal, lower, headline},
    {"any_recall", kOverallTable, "any label: recall", percent, higher, headline},
    {"any_precision", kOverallTable, "any label: precision", percent, higher, detail},
    {"any_fpr", kOverallTable, "any label: FPR", percent, lower, headline},
    {"top_accuracy", kOverallTable, "top accuracy", percent, higher, detail, {}, kNeedsTop},

    // Of probabilities: calibration.hpp.
    {"brier", kCalibration | kOverallTable, "Brier", decimal, lower, headline, &Calibration::brier, kNeedsCalibration},
    {"log_loss", kCalibration | kOverallTable, "log loss", decimal, lower, detail, &Calibration::log_loss,
     kNeedsCalibration},
    {"normalized_entropy", kCalibration, "normalized entropy", decimal, lower, detail, &Calibration::normalized_entropy,
     kNeedsCalibration},
    {"ece", kCalibration, "ECE", decimal, lower, headline, &Calibration::ece, kNeedsCalibration},
    {"mce", kCalibration, "MCE", decimal, lower, detail, &Calibration::mce, kNeedsCalibration},
    {"predicted_over_observed", kCalibration, "predicted / observed", decimal, nearer_one, detail,
     &Calibration::predicted_over_observed, kNeedsCalibration},

    // The cells of `flips`.
    {"gained", kUnnamed, "newly caught", amount, higher, count},
    {"lost", kUnnamed, "no longer caught", amount, lower, count},
    {"new_alarms", kUnnamed, "new false alarms", amount, lower, count},
    {"cleared", kUnnamed, "false alarms cleared", amount, higher, count},

    // The cells of `reliability` and `confusion`.
    {"weight", kUnnamed, "rows", amount, neither, count},
    {"mean_score", kUnnamed, "predicted", percent, neither, count},
    {"positive_rate", kUnnamed, "observed", percent, neither, count},
    {"count", kUnnamed, "count", amount, neither, count},
    {"share_of_actual", kUnnamed, "share of actual", percent, neither, count},
});

constexpr auto kTableNames = std::to_array<std::pair<std::string_view, Tables>>({
    {"summary", kSummary},
    {"points", kPoints},
    {"partial_roc", kPartialRoc},
    {"partial_pr", kPartialPr},
    {"calibration", kCalibration},
    {"overall", kOverallTable},
    {"classes", kClasses},
    {"averages", kAverages},
});

}  // namespace

Tables table_named(std::string_view name) {
  const auto* found = std::ranges::find(kTableNames, name, &std::pair<std::string_view, Tables>::first);
  return found == kTableNames.end() ? kUnnamed : found->second;
}

std::span<const Metric> all_metrics() { return kMetrics; }

const Metric* find_metric(std::string_view name) {
  const auto* found = std::ranges::find(kMetrics, name, &Metric::name);
  return found == kMetrics.end() ? nullptr : found;
}

bool is_named_in(std::string_view table, std::string_view column) {
  const Metric* metric = find_metric(column);
  return (table_named(table) & (metric != nullptr && metric->tables != kUnnamed ? metric->tables : ~Tables{0})) != 0;
}

const Metric& metric_named(std::string_view name) {
  if (const Metric* found = find_metric(name)) return *found;
  throw std::logic_error("the metric " + std::string(name) + " is not in the registry");
}

}  // namespace scoresweep::detail
