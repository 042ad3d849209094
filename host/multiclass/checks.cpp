// Checks a dataset of classes, and words its errors.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include <scoresweep/error.hpp>

#include "multiclass/evaluate.hpp"
#include "multiclass/names.hpp"
#include "rows/dataset_checks.hpp"
#include "rows/dataset_columns.hpp"
#include "support/sorted.hpp"
#include "support/text.hpp"

namespace scoresweep {

void ClassRequest::validate() const {
  uncertainty.validate();
  Request binary = detail::binary_request(*this);
  if (threshold_rule) binary.at.emplace(at).push_back(*threshold_rule);
  binary.validate();
  if (cost && cost->names_a_column()) throw InputError("for classes, --cost takes only numbers");
  if (int{threshold.has_value()} + int{threshold_rule.has_value()} + int{!thresholds_from.empty()} > 1) {
    throw InputError("--threshold and --thresholds-from each set every label's threshold", "leave one of them out");
  }
  if (top && *top < 1) throw InputError(fmt::format("--top is {}, but must be at least 1", *top));
  if (threshold && std::isnan(*threshold)) throw InputError("--threshold is NaN, but must be a number");
}

namespace detail {
namespace {

bool has_scores(const ClassDataset& dataset) {
  return std::ranges::any_of(dataset.models, [](const ClassModel& model) { return !model.scores.empty(); });
}

void check_count(const std::vector<Column>& columns, std::size_t expected, std::string_view what) {
  if (columns.size() == expected) return;
  throw InputError(fmt::format("the {} have {} columns, but need {}", what, columns.size(), expected),
                   "scores and multilabel data have a column for each class; labels of one class a row have one");
}

void check_labels(const ClassDataset& dataset, const std::vector<Column>& labels, std::string_view what) {
  check_count(labels, dataset.multilabel ? dataset.classes.size() : 1, what);
  if (!dataset.multilabel) check_ids(labels.front(), std::ssize(dataset.classes), "class");
}

void check_model(const ClassDataset& dataset, const ClassModel& model) {
  if (model.scores.empty() == model.predicted.empty()) {
    throw InputError(fmt::format("\"{}\" needs either scores or predictions", model.name));
  }
  if (model.scores.empty()) {
    check_labels(dataset, model.predicted, fmt::format("predictions of \"{}\"", model.name));
  } else {
    check_count(model.scores, dataset.classes.size(), fmt::format("scores of \"{}\"", model.name));
  }
  for (const Column& scores : model.scores) check_score_type(scores, model.name);
  if (model.tie_order.empty()) return;
  std::vector<std::int32_t> order = model.tie_order;
  sort_distinct(order);
  if (model.tie_order.size() != model.scores.size() || order.size() != model.scores.size() || order.front() != 0 ||
      order.back() != std::ssize(order) - 1) {
    throw InputError(
        fmt::format("the tie order of \"{}\" does not hold each of its scores' positions once", model.name));
  }
}

void check_request(const ClassDataset& dataset, const ClassRequest& request) {
  struct Need {
    bool asked;
    std::string_view option;
    bool one_class;
  };
  for (const auto [asked, option, one_class] :
       {Need{request.top.has_value(), "--top", true}, Need{request.ovo, "--ovo", true},
        Need{request.calibration, "--calibration", true}, Need{!request.at.empty(), "--at", false},
        Need{request.threshold || request.threshold_rule, "--threshold", false},
        Need{!request.thresholds_from.empty(), "--thresholds-from", false},
        Need{request.on_curve != nullptr, "--curves", false}}) {
    if (asked && one_class && dataset.multilabel) {
      throw InputError(fmt::format("{} needs one true class in each row, but the labels are multilabel", option));
    }
    if (asked && !has_scores(dataset)) {
      throw InputError(fmt::format("{} needs scores, but there are only predicted labels", option),
                       "give a score for each class, such as --score 'p_*'");
    }
  }
  if ((request.threshold || request.threshold_rule || !request.thresholds_from.empty()) && !dataset.multilabel) {
    throw InputError(
        fmt::format("--{} is for multilabel scores; with one true class in each row, the highest score wins",
                    request.thresholds_from.empty() ? "threshold" : "thresholds-from"),
        "--at threshold=T measures each class against the rest at a threshold");
  }
}

/// A key of the sums holds a slice and two classes.
void check_size(const ClassDataset& dataset) {
  constexpr std::int64_t kMostClasses = 100'000'000;
  const auto classes = static_cast<double>(dataset.classes.size());
  const auto places = static_cast<double>(1 + count_slices(dataset.slicings));
  if (classes > kMostClasses || places * (classes * classes + +kRowSums) > 0x1p62) {
    throw InputError(fmt::format("{:.0f} classes in {:.0f} slices are too many", classes, places - 1),
                     "the limits are 100 million classes, and 2^62 for the slices times the square of the classes");
  }
}

void explain_labels(const ClassDataset& dataset, const std::vector<Column>& labels, std::string_view what) {
  if (!dataset.multilabel) return check_id_values(labels.front(), std::ssize(dataset.classes), what);
  for (std::size_t id = 0; id < labels.size(); ++id) {
    check_label_values(labels[id], fmt::format("{} for \"{}\"", what, dataset.classes[id]));
  }
}

[[noreturn]] void refuse_only(std::string_view name, std::span<const std::string> classes) {
  constexpr std::size_t kShown = 8;
  throw InputError(fmt::format("--only names \"{}\", which is not a class", name),
                   fmt::format("case matters; the classes are {}{}",
                               fmt::join(classes.first(std::min(kShown, classes.size())), ", "),
                               classes.size() > kShown ? " and more" : ""));
}

}  // namespace

void check_shape(const ClassDataset& dataset, const ClassRequest& request) {
  if (dataset.models.empty()) throw InputError("there are no models to evaluate");
  if (dataset.labels.empty() || dataset.labels.front().size < 1) throw InputError("there are no rows to evaluate");
  if (dataset.classes.empty()) throw InputError("there are no classes");
  check_size(dataset);
  check_labels(dataset, dataset.labels, "labels");
  std::vector<std::string_view> names;
  for (const ClassModel& model : dataset.models) {
    check_model(dataset, model);
    if (request.calibration && model.scores.empty()) {
      throw InputError(fmt::format("--calibration needs scores, but \"{}\" has only predicted labels", model.name));
    }
    names.emplace_back(model.name);
  }
  check_distinct(names, "models");
  check_distinct({dataset.classes.begin(), dataset.classes.end()}, "classes");
  for_each_column(dataset, [&](const Column& column) { check_column(column, dataset.labels.front().size); });
  check_id_types(dataset.slicings, dataset.groups);
  check_request(dataset, request);
}

void explain_invalid_rows(const ClassDataset& dataset) {
  explain_labels(dataset, dataset.labels, "the label");
  for (const ClassModel& model : dataset.models) {
    if (model.scores.empty())
      explain_labels(dataset, model.predicted, fmt::format("the prediction of \"{}\"", model.name));
    for (std::size_t id = 0; id < model.scores.size(); ++id) {
      check_score_values(model.scores[id],
                         fmt::format("the score of \"{}\" for \"{}\"", model.name, dataset.classes[id]));
    }
  }
  explain_invalid_rows(Dataset{{}, {}, dataset.weights, dataset.slicings, dataset.groups});
}

void respell_classes(const ClassDataset& dataset, std::vector<Gate>& gates) {
  constexpr std::string_view kClass = "class=";
  if (gates.empty()) return;
  const ClassNames spellings(dataset.classes);
  for (Gate& gate : gates) {
    const std::size_t at = gate.metric.find(kClass);
    if (at == std::string::npos) continue;
    const std::string typed = gate.metric.substr(at + kClass.size());
    if (const auto same = spellings.find(typed); same && std::ranges::count(dataset.classes, typed) == 0) {
      gate.metric.replace(at + kClass.size(), typed.size(), spellings.names()[*same]);
    }
  }
}

std::vector<std::int32_t> find_only(const ClassDataset& dataset, const ClassRequest& request,
                                    std::vector<std::string>& classes) {
  if (request.only.empty()) return {};
  std::unordered_map<std::string_view, std::int32_t> ids;
  for (const std::string& name : dataset.classes) ids.emplace(name, ids.size());
  std::optional<ClassNames> spellings;  // only for a name that is spelled otherwise, since many classes make it slow
  const bool closed = dataset.multilabel || has_scores(dataset);
  std::vector<std::int32_t> only;
  for (const std::string& entry : request.only) {
    for (std::string_view name : ids.contains(entry) ? std::vector<std::string_view>{entry} : split(entry, ',')) {
      if (!ids.contains(name)) {
        if (!spellings) spellings.emplace(dataset.classes);
        if (const auto same = spellings->find(name)) name = spellings->names()[*same];
      }
      const auto [found, is_new] = ids.emplace(name, ids.size());
      only.push_back(found->second);
      if (!is_new) continue;
      const auto mistyped = [&](const std::string& other) { return lower_case(other) == lower_case(name); };
      if (closed || name.empty() || std::ranges::any_of(dataset.classes, mistyped)) refuse_only(name, dataset.classes);
      classes.emplace_back(name);
    }
  }
  sort_distinct(only);
  if (only.front() >= std::ssize(dataset.classes)) refuse_only(classes[only.front()], dataset.classes);
  return only;
}

}  // namespace detail
}  // namespace scoresweep
