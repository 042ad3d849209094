#include "multiclass/results.hpp"

#include <algorithm>

namespace scoresweep::detail {
namespace {

double count(FixedSum fixed) { return to_double(fixed, true); }

double stand_in(const ClassResults& results) {
  const ZeroDivision choice = results.request.zero_division;
  return choice == ZeroDivision::skip ? NAN : choice == ZeroDivision::one ? 1 : 0;
}

std::array<double, kRates> rates_of(const Confusion& confusion, const ClassResults& results) {
  std::array rates = {confusion.precision(), confusion.recall(), confusion.f1(),
                      confusion.fbeta(results.request.beta.value_or(1))};
  std::ranges::replace_if(rates, [](double rate) { return std::isnan(rate); }, stand_in(results));
  return rates;
}

Average mean_over_classes(const ClassResults& results, const ModelSlice& model_slice, bool by_support) {
  std::array<DefinedMean, kRates> rates;
  DefinedMean roc_auc;
  DefinedMean average_precision;
  for (const std::int32_t position : model_slice.listed) {
    const ClassSums& sums = model_slice.classes[position];
    const double weight = by_support ? count(sums.support) : 1;
    const auto own = rates_of(results.confusion(model_slice, sums), results);
    for (std::size_t i = 0; i < rates.size(); ++i) rates[i].add(own[i], weight);
    roc_auc.add(sums.areas.roc_auc, weight);
    average_precision.add(sums.areas.average_precision, weight);
  }
  Average average{.areas = {roc_auc.value(), average_precision.value()}};
  std::ranges::transform(rates, average.rates.begin(), &DefinedMean::value);
  return average;
}

/// Where no class that counts has a true row, they weigh the same.
Average weighted(const ClassResults& results, const ModelSlice& model_slice) {
  Average average = mean_over_classes(results, model_slice, true);
  for (std::size_t i = 0; i < average.rates.size(); ++i) {
    if (std::isnan(average.rates[i])) average.rates[i] = mean_over_classes(results, model_slice, false).rates[i];
  }
  return average;
}

Average micro(const ClassResults& results, const ModelSlice& model_slice) {
  FixedSums flagged;
  FixedSum support = 0;
  for (const std::int32_t position : model_slice.listed) {
    flagged = flagged + model_slice.classes[position].flagged;
    support += model_slice.classes[position].support;
  }
  const Confusion pooled(to_counts(flagged, true), to_counts({support, flagged.neg}, true), results.scale);
  return {rates_of(pooled, results), model_slice.micro};
}

Average samples(const ClassResults& results, const ModelSlice& model_slice) {
  Average average;
  for (std::size_t i = 0; i < average.rates.size(); ++i) {
    const FixedSum undefined = model_slice.row_sums[kUndefinedRates + i];
    const ZeroDivision choice = results.request.zero_division;
    average.rates[i] = count(model_slice.row_sums[kRowRates + i] + (choice == ZeroDivision::one ? undefined : 0)) /
                       count(model_slice.total - (choice == ZeroDivision::skip ? undefined : 0));
  }
  return average;
}

}  // namespace

Agreement agreement_of(const ModelSlice& model_slice) {
  Agreement agreement(model_slice.total);
  for (const ClassSums& sums : model_slice.classes) agreement.add_class(sums.flagged, sums.support);
  return agreement;
}

// A row's own precision is undefined if it has no predicted label, its recall if it has no true one, and F1 if neither.
Confusion any_label(const ClassResults& results, const ModelSlice& model_slice) {
  const FixedSum passed = model_slice.row_sums[kUndefinedRates];
  const FixedSum negatives = model_slice.row_sums[kUndefinedRates + 1];
  const FixedSum true_negatives = model_slice.row_sums[kUndefinedRates + 2];
  const FixedSum positives = model_slice.total - negatives;
  return {to_counts({positives - (passed - true_negatives), negatives - true_negatives}, true),
          to_counts({positives, negatives}, true), results.scale};
}

Average average_of(const ClassResults& results, const ModelSlice& model_slice, Averaging averaging) {
  switch (averaging) {
    case Averaging::macro: return mean_over_classes(results, model_slice, false);
    case Averaging::micro: return micro(results, model_slice);
    case Averaging::weighted: return weighted(results, model_slice);
    default: return samples(results, model_slice);
  }
}

const ClassSums* ModelSlice::find(std::int32_t id) const {
  const auto found = std::ranges::lower_bound(classes, id, {}, &ClassSums::id);
  return found != classes.end() && found->id == id ? &*found : nullptr;
}

bool ModelSlice::lists(std::int32_t id) const {
  return std::ranges::binary_search(listed, id, {}, [&](std::int32_t position) { return classes[position].id; });
}

bool ClassResults::has_areas() const { return request.areas && std::ranges::any_of(models, &Model::has_scores); }

Confusion ClassResults::confusion(const ModelSlice& model_slice, const ClassSums& sums) const {
  return {to_counts(sums.flagged, true), to_counts({sums.support, model_slice.total - sums.support}, true), scale};
}

}  // namespace scoresweep::detail
