// From the back end's pass over the rows to the sums of each class.
#include <algorithm>

#include "classes/measure.hpp"

namespace scoresweep::detail {
namespace {

std::vector<ClassOutput> outputs_of(const ClassErrand& errand) {
  const ClassModel& model = errand.model;
  const std::vector<std::int32_t>& only = errand.results.only;
  const std::vector<Column>& columns = model.scores.empty() ? model.predicted : model.scores;
  std::vector<ClassOutput> outputs;
  for (std::int32_t i = 0; i < std::ssize(columns); ++i) {
    const std::int32_t id = model.tie_order.empty() ? i : model.tie_order[i];
    ClassOutput& output = outputs.emplace_back(columns[id], id);
    if (!errand.dataset.multilabel) continue;
    output.truth = errand.dataset.labels[id];
    output.averaged = only.empty() || std::ranges::binary_search(only, id);
    if (const ScoreOrder order{output.values.type}; !model.scores.empty()) {
      output.threshold = order.threshold(order.key(errand.results.request.threshold.value_or(0.5)));
    }
  }
  return outputs;
}

ClassBatch class_batch_of(const ClassErrand& errand, int unit_exponent) {
  const ClassDataset& dataset = errand.dataset;
  const std::int64_t classes = std::ssize(dataset.classes);
  ClassBatch batch{.form = {.labels = dataset.labels.front(),
                            .weights = dataset.weights ? dataset.weights->values : Column{},
                            .classes = static_cast<std::int32_t>(classes),
                            .multilabel = dataset.multilabel,
                            .has_scores = !errand.model.scores.empty(),
                            .lower = errand.model.lower && !errand.model.scores.empty(),
                            .top = static_cast<std::int32_t>(std::min(errand.results.request.top.value_or(0), classes)),
                            .beta = errand.results.request.beta.value_or(0)},
                   .outputs = outputs_of(errand),
                   .unit_exponent = unit_exponent,
                   .stream = errand.stream};
  for (const Slicing& slicing : dataset.slicings) {
    batch.slicings.push_back({slicing.ids, batch.places});
    batch.places += std::ssize(slicing.slices);
  }
  return batch;
}

/// Gathers the classes of one subject after another, in time that depends only on how many each has.
class ClassGatherer {
 public:
  explicit ClassGatherer(const ClassResults& results) : results_(results), positions_(results.classes.size(), -1) {}

  void fill(Subject& subject, std::span<const KeyedMass> sums, const ClassRows& form) {
    if (results_.request.confusion && !form.multilabel) subject.cells.reserve(sums.size());
    const std::int64_t first_cell = sums.front().key - sums.front().key % form.keys_per_place() + kRowSums;
    for (const auto& [key, mass] : sums) {
      const std::int64_t cell = key - first_cell;
      if (cell < 0) {
        subject.row_sums[cell + kRowSums] = mass;
      } else if (form.multilabel) {
        ClassSums& label = of(subject, cell / kLabelCells);
        if ((cell & kActual) != 0) label.support += mass;
        if ((cell & kPredicted) != 0) ((cell & kActual) != 0 ? label.flagged.tp : label.flagged.fp) += mass;
      } else {
        add_cell(subject, static_cast<std::int32_t>(cell / form.classes),
                 static_cast<std::int32_t>(cell % form.classes), mass);
      }
    }
    list(subject);
  }

 private:
  ClassSums& of(Subject& subject, std::int64_t id) {
    if (positions_[id] < 0) {
      positions_[id] = std::ssize(subject.classes);
      subject.classes.push_back({static_cast<std::int32_t>(id)});
    }
    return subject.classes[positions_[id]];
  }

  void add_cell(Subject& subject, std::int32_t actual, std::int32_t predicted, Mass mass) {
    of(subject, actual).support += mass;
    Masses& flagged = of(subject, predicted).flagged;
    (actual == predicted ? flagged.tp : flagged.fp) += mass;
    if (results_.request.confusion) subject.cells.push_back({actual, predicted, to_double(mass, true)});
  }

  void list(Subject& subject) {
    const std::vector<std::int32_t>& only = results_.only;
    for (const std::int32_t id : only) of(subject, id);
    if (results_.multilabel && only.empty()) {
      for (std::int64_t id = 0; id < std::ssize(positions_); ++id) of(subject, id);
    }
    std::ranges::sort(subject.classes, {}, &ClassSums::id);
    for (std::int32_t position = 0; position < std::ssize(subject.classes); ++position) {
      const std::int32_t id = subject.classes[position].id;
      positions_[id] = -1;
      if (only.empty() || std::ranges::binary_search(only, id)) subject.listed.push_back(position);
    }
  }

  const ClassResults& results_;
  std::vector<std::int64_t> positions_;  // by id, in the classes of the subject at hand
};

}  // namespace

void count_classes(const ClassErrand& errand, int unit_exponent, std::span<TopClass> tops) {
  ClassBatch batch = class_batch_of(errand, unit_exponent);
  if (!tops.empty()) batch.form.tops = tops.data();
  batch.form.logits = errand.results.request.logits;
  const KeyedMasses sums = errand.backend.judge(batch);
  const auto start_of = [&](std::int64_t place) {
    return std::ranges::lower_bound(sums, place * batch.form.keys_per_place(), {}, &KeyedMass::key);
  };
  ClassGatherer gatherer(errand.results);
  for (Subject& subject : errand.subjects) {
    const Place place = errand.results.slices[subject.slice].place;
    const std::int64_t number = place.cut == 0 ? 0 : batch.slicings[place.cut - 1].first_place + place.segment;
    gatherer.fill(subject, {start_of(number), start_of(number + 1)}, batch.form);
  }
}

}  // namespace scoresweep::detail
