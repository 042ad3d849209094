// The notes that explain each null of the tables of classes, and the results that deserve a second look.
#include <fmt/format.h>

#include <algorithm>

#include "multiclass/results.hpp"

namespace scoresweep::detail {
namespace {

/// The notes on one model in one slice.
class ClassNoteWriter {
 public:
  ClassNoteWriter(const ClassResults& results, const ModelSlice& model_slice, std::vector<Note>& notes)
      : results_(results),
        model_slice_(model_slice),
        notes_(notes),
        has_scores_(results.models[model_slice.model].has_scores),
        has_areas_(has_scores_ && results.request.areas) {}

  void check_model() {
    const ClassRequest& request = results_.request;
    if (model_slice_.slice == 0 && !has_scores_ && (results_.has_areas() || request.top || request.ovo)) {
      add("this model has no scores, so it has no areas, top accuracy or operating points");
    }
    if (results_.multilabel) return check_samples();
    const Agreement agreement = agreement_of(model_slice_);
    if (std::isnan(agreement.balanced_accuracy_adjusted())) {
      add(fmt::format("all rows are of one class, so adjusted balanced accuracy{}{} undefined; MCC is given as 0",
                      request.ovo ? ", the one-against-one area" : "",
                      std::isnan(agreement.kappa()) ? " and kappa are" : " is"));
      return;
    }
    if (agreement.has_empty_margin()) add("only one class is ever predicted, so MCC is given as 0");
    if (model_slice_.slice == 0) compare_with_guessing();
  }

  void check_calibration() {
    if (!results_.request.calibration) return;
    if (model_slice_.row_sums[kNotProbabilities] > 0) {
      add("some scores are outside 0 to 1, so the log loss and Brier score over all classes are undefined");
    }
    const Measurement& measured = *results_.top_class.models[model_slice_.model].measurement;
    for (const std::string& message : measured.calibration(0, results_.slices[model_slice_.slice].place).notes()) {
      add("calibration, where a right top class is a positive: " + message);
    }
  }

  void check_class(const ClassSums& sums, bool listed) {
    const bool predicted = sums.flagged.pos + sums.flagged.neg > 0;
    if (sums.support == 0 && !listed) return add("no true rows, so balanced accuracy leaves it out", &sums);
    if (!listed) return;
    if (sums.support == 0) {
      std::string message = predicted ? "no true rows, so recall is undefined"
                                      : "neither true nor predicted, so precision, recall and F1 are undefined";
      message += in_averages();
      if (!results_.multilabel) message += "; balanced accuracy leaves it out";
      if (has_areas_) message += "; it has no areas, and their macro and weighted averages leave it out";
      return add(std::move(message), &sums);
    }
    if (!predicted) add("never predicted, so precision is undefined" + in_averages(), &sums);
    if (sums.support == model_slice_.total) {
      add(has_areas_ ? "true in every row, so specificity and ROC-AUC are undefined, and averages leave them out"
                     : "true in every row, so specificity is undefined",
          &sums);
    }
  }

 private:
  void compare_with_guessing() {
    FixedSum right = 0;
    for (const ClassSums& sums : model_slice_.classes) right += sums.flagged.pos;
    const ClassSums& largest = *std::ranges::max_element(model_slice_.classes, {}, &ClassSums::support);
    if (right <= largest.support) add("accuracy is no better than always guessing the largest class", &largest);
  }

  void check_samples() {
    if (model_slice_.row_sums[kUndefinedRates] + model_slice_.row_sums[kUndefinedRates + 1] > 0) {
      add("some rows have no true or no predicted label, so their own recall or precision is undefined" +
          in_averages("the samples average"));
    }
    if (model_slice_.slice == 0 && has_areas_) add("the samples average has no areas");
  }

  [[nodiscard]] std::string in_averages(std::string_view averages = "averages") const {
    const ZeroDivision choice = results_.request.zero_division;
    if (choice == ZeroDivision::skip) return fmt::format(" (left out of {})", averages);
    return fmt::format(" ({} in {})", choice == ZeroDivision::one ? 1 : 0, averages);
  }

  void add(std::string message, const ClassSums* sums = nullptr) {
    notes_.push_back({.message = std::move(message),
                      .model = results_.models[model_slice_.model].name,
                      .slice = results_.slices[model_slice_.slice].slice,
                      .class_name = sums != nullptr ? std::optional(results_.classes[sums->id]) : std::nullopt});
  }

  const ClassResults& results_;
  const ModelSlice& model_slice_;
  std::vector<Note>& notes_;
  bool has_scores_;
  bool has_areas_;
};

}  // namespace

std::vector<Note> notes_on(const ClassResults& results) {
  std::vector<Note> notes;
  ResultMemory memory = results.memory;
  memory.add(results.top_class.memory.used);
  for (const ModelSlice& model_slice : results.model_slices) {
    if (const ClassResults::Model& model = results.models[model_slice.model]; model.undefined) {
      if (model_slice.slice == 0) notes.push_back(note_on_undefined(model.name));
      continue;
    }
    const std::size_t before = notes.size();
    ClassNoteWriter annotator(results, model_slice, notes);
    annotator.check_model();
    annotator.check_calibration();
    for (const ClassSums& sums : model_slice.classes) {
      const bool listed = model_slice.lists(sums.id);
      if (listed || !results.multilabel) annotator.check_class(sums, listed);
    }
    memory.add(std::span(notes).subspan(before));
  }
  notes.insert(notes.end(), results.point_notes.begin(), results.point_notes.end());
  return notes;
}

}  // namespace scoresweep::detail
