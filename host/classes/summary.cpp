#include "classes/summary.hpp"

#include <algorithm>

namespace scoresweep::detail {
namespace {

double count(Mass mass) { return to_double(mass, true); }

/// A weighted mean of the values that are not NaN.
class DefinedMean {
 public:
  void add(double value, double weight = 1) {
    if (std::isnan(value)) return;
    sum_ += value * weight;
    weight_ += weight;
  }
  [[nodiscard]] double value() const { return static_cast<double>(sum_ / weight_); }
  [[nodiscard]] double weight() const { return static_cast<double>(weight_); }

 private:
  long double sum_ = 0;
  long double weight_ = 0;
};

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

Average mean_over_classes(const ClassResults& results, const Subject& subject, bool by_support) {
  std::array<DefinedMean, kRates> rates;
  DefinedMean roc_auc;
  DefinedMean average_precision;
  for (const std::int32_t position : subject.listed) {
    const ClassSums& sums = subject.classes[position];
    const double weight = by_support ? count(sums.support) : 1;
    const auto own = rates_of(results.confusion(subject, sums), results);
    for (std::size_t i = 0; i < rates.size(); ++i) rates[i].add(own[i], weight);
    roc_auc.add(sums.areas.roc_auc, weight);
    average_precision.add(sums.areas.average_precision, weight);
  }
  Average average{.areas = {roc_auc.value(), average_precision.value()}};
  std::ranges::transform(rates, average.rates.begin(), &DefinedMean::value);
  return average;
}

/// Where no class that counts has a true row, they weigh the same.
Average weighted(const ClassResults& results, const Subject& subject) {
  Average average = mean_over_classes(results, subject, true);
  for (std::size_t i = 0; i < average.rates.size(); ++i) {
    if (std::isnan(average.rates[i])) average.rates[i] = mean_over_classes(results, subject, false).rates[i];
  }
  return average;
}

Average micro(const ClassResults& results, const Subject& subject) {
  Masses flagged;
  Mass support = 0;
  for (const std::int32_t position : subject.listed) {
    flagged = flagged + subject.classes[position].flagged;
    support += subject.classes[position].support;
  }
  const Confusion pooled(to_counts(flagged, true), to_counts({support, flagged.fp}, true), results.scale);
  return {rates_of(pooled, results), subject.micro};
}

Average samples(const ClassResults& results, const Subject& subject) {
  Average average;
  for (std::size_t i = 0; i < average.rates.size(); ++i) {
    const Mass undefined = subject.row_sums[kUndefinedRates + i];
    const ZeroDivision choice = results.request.zero_division;
    average.rates[i] = count(subject.row_sums[kRowRates + i] + (choice == ZeroDivision::one ? undefined : 0)) /
                       count(subject.total - (choice == ZeroDivision::skip ? undefined : 0));
  }
  return average;
}

Agreement multilabel_agreement(const ClassResults& results, const Subject& subject) {
  Mass wrong = 0;
  for (const ClassSums& sums : subject.classes) wrong += sums.flagged.fp + (sums.support - sums.flagged.tp);
  return {.accuracy = count(subject.row_sums[kAllRight]) / count(subject.total),
          .hamming_loss = count(wrong) / (count(subject.total) * static_cast<double>(results.classes.size()))};
}

}  // namespace

Agreement agreement_of(const ClassResults& results, const Subject& subject) {
  if (results.multilabel) return multilabel_agreement(results, subject);
  Mass right = 0;
  DefinedMean recall;
  // MCC and kappa as sums over the classes of products of exact margins, where nothing large cancels.
  double covariance = 0;
  double actual_spread = 0;
  double predicted_spread = 0;
  double chance_errors = 0;
  for (const ClassSums& sums : subject.classes) {
    const auto [tp, fp] = sums.flagged;
    const Mass negatives = subject.total - sums.support;
    const Mass passed = subject.total - tp - fp;
    right += tp;
    recall.add(results.confusion(subject, sums).recall());
    covariance += difference_of_products(count(tp), count(negatives - fp), count(fp), count(sums.support - tp));
    actual_spread += count(sums.support) * count(negatives);
    predicted_spread += count(tp + fp) * count(passed);
    chance_errors += count(sums.support) * count(passed);
  }
  const double classes = recall.weight();
  return {.accuracy = count(right) / count(subject.total),
          .top_accuracy = count(subject.row_sums[kTopHits]) / count(subject.total),
          .balanced_accuracy = recall.value(),
          .balanced_accuracy_adjusted = classes > 1 ? (recall.value() * classes - 1) / (classes - 1) : NAN,
          .mcc = std::clamp(covariance / std::sqrt(actual_spread * predicted_spread), -1.0, 1.0),
          .kappa = covariance / chance_errors};
}

Average average_of(const ClassResults& results, const Subject& subject, Averaging averaging) {
  switch (averaging) {
    case Averaging::macro: return mean_over_classes(results, subject, false);
    case Averaging::micro: return micro(results, subject);
    case Averaging::weighted: return weighted(results, subject);
    default: return samples(results, subject);
  }
}

const ClassSums* Subject::find(std::int32_t id) const {
  const auto found = std::ranges::lower_bound(classes, id, {}, &ClassSums::id);
  return found != classes.end() && found->id == id ? &*found : nullptr;
}

bool Subject::lists(std::int32_t id) const {
  return std::ranges::binary_search(listed, id, {}, [&](std::int32_t position) { return classes[position].id; });
}

bool ClassResults::has_areas() const { return request.areas && std::ranges::any_of(models, &Model::has_scores); }

Confusion ClassResults::confusion(const Subject& subject, const ClassSums& sums) const {
  return {to_counts(sums.flagged, true), to_counts({sums.support, subject.total - sums.support}, true), scale};
}

}  // namespace scoresweep::detail
