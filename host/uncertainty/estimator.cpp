#include "uncertainty/estimator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <scoresweep/error.hpp>

#include "support/sorted.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// Reading this many values from replicates' tables takes a core some ten minutes.
constexpr std::int64_t kMostReadings = 3'000'000'000;

/// Equal values that were summed in another order, as on another device, must not count as a win.
double difference(double value, double baseline) {
  constexpr double kRounding = 1e-13;
  return value == baseline || std::abs(value - baseline) < kRounding * std::abs(baseline) ? 0 : value - baseline;
}

/// The rule of a metric, if it takes the best of all thresholds.
std::optional<std::string> maximising_rule(const MetricName& name) {
  const std::string meaning = meaning_of(name.where);
  if (!meaning.starts_with("max-") && !meaning.starts_with("min-")) return std::nullopt;
  return name.where.substr(0, name.where.find('@'));
}

/// A value's bias over what its replicates show of it; 0 if it has none to speak of.
double bias_ratio_of(const MetricName& name) {
  // The bias of a maximum over thresholds grows as the variance to the power 2/3, and a replicate has twice the
  // variance. That makes the ratio 1 / (2^(2/3) - 1), or 1.7, for many rows. It is about 2 for 50 positives.
  constexpr double kOfMaximum = 2;
  // A mean over small classes keeps their bias, while their chance averages out.
  constexpr double kOfAverage = 1;
  // A gap between two noisy rates is all bias where the true gap is zero, and replicates show far less of it.
  constexpr double kOfGap = 6;
  const std::string rule = meaning_of(maximising_rule(name).value_or(""));
  if (rule == "max-" + name.column || rule == "min-" + name.column) return kOfMaximum;
  if (rule == "max-youden" && name.column == "balanced_accuracy") return kOfMaximum;
  if (is_one_of(name.where, {"macro", "weighted"})) return kOfAverage;
  return is_one_of(name.column, {"ece", "mce"}) ? kOfGap : 0;
}

/// Whether an interval is left to the bootstrap, and its value has one to give.
bool is_resampled(const std::optional<Interval>& interval, double value) {
  return interval && interval->method == kNoBootstrapLimits.method && !std::isnan(value);
}

class Estimator {
 public:
  Estimator(EstimateIndex& index, const Uncertainty& asked, std::optional<std::size_t> baseline, IntervalSource& source,
            Workers& workers)
      : index_(index), asked_(asked), baseline_(baseline), source_(source), workers_(workers) {
    for (const auto& metric : index.metrics) bias_ratios_.push_back(bias_ratio_of(metric.name));
  }

  std::vector<Note> run(std::int64_t memory, Settings& settings) {
    if (baseline_) source_.pair_with(*baseline_);
    for (std::size_t model = 0; model < replicates_.size(); ++model) apply_closed_forms(model);
    for (Replicates& own : replicates_) sort_distinct(own.estimates);
    check_size(memory);
    if (baseline_) resample(*baseline_);
    for (std::size_t model = 0; model < replicates_.size(); ++model) {
      if (model != baseline_) resample(model);
      apply_bootstrap(model);
      add_notes(model);
      if (model != baseline_) replicates_[model] = {};
    }
    adjust_p_values();
    add_cautions();
    record_defaults(settings);
    return std::move(notes_);
  }

 private:
  [[nodiscard]] bool is_wanted(const Estimate& estimate, bool paired) const {
    const EstimateIndex::Metric& metric = index_.metrics[estimate.metric];
    return metric.usual || std::ranges::any_of(asked_.require, [&](const Gate& gate) {
             return gate.bound != Gate::Bound::none && gate.delta == paired && gate.metric == metric.text;
           });
  }

  [[nodiscard]] const Estimate* counterpart(std::size_t model, const Estimate& estimate) const {
    return baseline_ && model != baseline_ ? index_.find(*baseline_, estimate) : nullptr;
  }

  template <class Visit>
  void for_each_estimate(std::size_t model, bool in_parallel, Visit visit) {
    std::vector<Estimate>& own = index_.estimates[model];
    (in_parallel ? workers_ : alone_).run(std::ssize(own), [&](std::int64_t i, int) { visit(own[i]); });
  }

  /// Then lists the estimates that are left to the bootstrap.
  void apply_closed_forms(std::size_t model) {
    const auto or_bootstrap = [&](std::optional<Interval> found) {
      return found || asked_.replicates() == 0 ? found : kNoBootstrapLimits;
    };
    for_each_estimate(model, index_.slices.size() > 1, [&](Estimate& estimate) {
      if (is_wanted(estimate, false)) estimate.own = or_bootstrap(source_.interval(model, estimate));
      const Estimate* other = counterpart(model, estimate);
      if (other == nullptr) return;
      estimate.delta = difference(estimate.value, other->value);
      if (is_wanted(estimate, true))
        estimate.paired = or_bootstrap(source_.paired_interval(model, estimate, estimate.delta));
    });
    for (const Estimate& estimate : index_.estimates[model]) {
      const bool paired = baseline_ && is_resampled(estimate.paired, estimate.delta);
      if (paired || is_resampled(estimate.own, estimate.value)) replicates_[model].estimates.push_back(&estimate);
      if (paired) replicates_[*baseline_].estimates.push_back(counterpart(model, estimate));
    }
  }

  void check_size(std::int64_t memory) const {
    std::int64_t all = 0;
    std::int64_t most = 0;
    for (const Replicates& own : replicates_) {
      all += std::ssize(own.estimates);
      most = std::max(most, std::ssize(own.estimates) * (baseline_ ? 2 : 1));
    }
    const bool fits = most * asked_.replicates() <= memory / Replicates::kBytesPerValue;
    if (fits && all * asked_.replicates() <= kMostReadings) return;
    throw InputError(fmt::format("{} replicates of {} values {}", with_commas(asked_.replicates()), with_commas(all),
                                 fits ? "would take too long" : "need more memory than --memory-limit allows"),
                     "ask for fewer replicates with --bootstrap, or for fewer slices, models or rules");
  }

  void resample(std::size_t model) {
    if (replicates_[model].estimates.empty()) return;
    has_resampled_ = true;
    source_.resample(model, replicates_[model]);
  }

  void apply_bootstrap(std::size_t model) {
    const Replicates& own = replicates_[model];
    for_each_estimate(model, !own.estimates.empty(), [&](Estimate& estimate) {
      if (is_resampled(estimate.own, estimate.value)) {
        estimate.own =
            bootstrap_interval(estimate.value, own.of(estimate), bias_ratios_[estimate.metric], asked_.level());
      }
      if (!baseline_ || !is_resampled(estimate.paired, estimate.delta)) return;
      const Replicates& other = replicates_[*baseline_];
      const bool is_copy = estimate.delta == 0 && own.fingerprint == other.fingerprint;
      estimate.paired = is_copy ? Interval{0, 0, kNoBootstrapLimits.method, 1}
                                : bootstrap_difference(estimate.delta, own.of(estimate),
                                                       other.of(*counterpart(model, estimate)), asked_.level());
    });
  }

  /// For each slice, the first metric that has a value and no interval, and the one that most replicates lack.
  void add_notes(std::size_t model) {
    const auto say = [&](const Estimate& estimate, std::string_view what) {
      notes_.push_back({fmt::format("{} {}", estimate.name->text(), what), std::string(index_.models[model]),
                        *index_.slices[estimate.slice], index_.scenarios[estimate.scenario]});
    };
    std::set<std::uint32_t> without_interval;                                     // slices
    std::map<std::uint32_t, std::pair<std::int64_t, const Estimate*>> undefined;  // by slice
    for (const Estimate& estimate : index_.estimates[model]) {
      const bool resampled =
          is_resampled(estimate.own, estimate.value) || is_resampled(estimate.paired, estimate.delta);
      const Deviations own = resampled ? replicates_[model].of(estimate) : Deviations{};
      const std::int64_t count = std::ranges::count_if(own.drawn, [](float value) { return std::isnan(value); });
      if (count > undefined[estimate.slice].first) undefined[estimate.slice] = {count, &estimate};
      const bool lacks = estimate.own && std::isnan(estimate.own->low) && !std::isnan(estimate.value);
      if (!lacks || !without_interval.insert(estimate.slice).second) continue;
      say(estimate, resampled && own.size.is_too_small()
                        ? fmt::format("has no interval: the rows are worth fewer than {} groups of one size",
                                      SampleSize::kFewestGroups)
                        : "rests on too few rows or replicates to have an interval");
    }
    for (const auto& [count, estimate] : std::views::values(undefined)) {
      if (count == 0) continue;
      say(*estimate, fmt::format("is undefined in {} of {} replicates; intervals leave such replicates out",
                                 with_commas(count), with_commas(asked_.replicates())));
    }
  }

  void add_cautions() {
    std::set<std::string> rules;
    for (const EstimateIndex::Metric& metric : index_.metrics) {
      const auto rule = has_resampled_ ? maximising_rule(metric.name) : std::nullopt;
      if (!rule || !rules.insert(*rule).second) continue;
      notes_.push_back({.message =
                            "the best value over all thresholds flatters a model, and its limits allow for that; to "
                            "measure the threshold itself, carry it to other rows",
                        .rule = rule});
    }
    const auto is_compared = [](const Estimate& estimate) { return estimate.paired.has_value(); };
    if (baseline_ && asked_.replicates() == 0 &&
        std::ranges::none_of(index_.estimates | std::views::join, is_compared)) {
      notes_.push_back({"there are no comparisons: for these rows only the bootstrap gives any"});
    }
  }

  /// Typing the level or the replicates asks for every interval, so those are left out where only gates asked for any.
  void record_defaults(Settings& settings) const {
    const auto record = [&](const char* name, auto value) {
      settings.options.push_back({name, {fmt::to_string(value)}});
    };
    if (asked_.for_all_metrics()) {
      record("ci", asked_.level());
      record("bootstrap", has_resampled_ ? asked_.replicates() : 0);
    }
    if (has_resampled_) record("seed", asked_.seed);
  }

  void adjust_p_values() {
    std::map<decltype(Estimate().key()), std::vector<double*>> families;
    for (Estimate& estimate : index_.estimates | std::views::join) {
      if (!estimate.paired || std::isnan(estimate.paired->p)) continue;
      estimate.p_holm = estimate.paired->p;
      families[estimate.key()].push_back(&estimate.p_holm);
    }
    for (auto& [key, family] : families) adjust_by_holm(family);
  }

  EstimateIndex& index_;
  const Uncertainty& asked_;
  std::optional<std::size_t> baseline_;
  IntervalSource& source_;
  Workers& workers_;
  Workers alone_{1};
  std::vector<double> bias_ratios_;  // by metric
  std::vector<Replicates> replicates_{index_.models.size()};
  bool has_resampled_ = false;
  std::vector<Note> notes_;
};

}  // namespace

std::vector<Note> estimate_all(EstimateIndex& index, const Uncertainty& asked, std::optional<std::size_t> baseline,
                               IntervalSource& source, Workers& workers, std::int64_t memory, Settings& settings) {
  return Estimator(index, asked, baseline, source, workers).run(memory, settings);
}

}  // namespace scoresweep::detail
