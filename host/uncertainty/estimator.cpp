#include "uncertainty/estimator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include <scoresweep/error.hpp>

#include "support/sorted.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// Reading this many values from replicates' tables takes a core some ten minutes.
constexpr std::int64_t kMostReadings = 10'000'000'000;

/// Equal values that were summed in another order, as on another device, must not count as a win.
double difference(double value, double baseline) {
  constexpr double kRounding = 1e-13;
  return value == baseline || std::abs(value - baseline) < kRounding * std::abs(baseline) ? 0 : value - baseline;
}

/// Some of one model's estimates in every replicate.
struct Redrawings {
  std::vector<const Estimate*> estimates;  ///< ascending
  std::vector<double> values{};            ///< by replicate, then by estimate

  [[nodiscard]] std::vector<double> of(const Estimate& estimate) const {
    std::vector<double> own;
    own.reserve(values.size() / estimates.size());
    for (std::size_t i = position_in(estimates, &estimate); i < values.size(); i += estimates.size()) {
      own.push_back(values[i]);
    }
    return own;
  }
};

class Estimator {
 public:
  Estimator(const Catalogue& catalogue, const Uncertainty& asked, std::optional<std::size_t> baseline,
            Evidence& evidence, Workers& workers)
      : catalogue_(catalogue), asked_(asked), baseline_(baseline), evidence_(evidence), workers_(workers) {
    for (const auto& estimates : catalogue.estimates) findings_.by_model.emplace_back(estimates.size());
  }

  Findings run(std::int64_t memory) {
    const std::size_t models = catalogue_.models.size();
    std::vector<Redrawings> samples(models);
    for (std::size_t model = 0; model < models; ++model) apply_closed_forms(model);
    for (std::size_t model = 0; model < models; ++model) choose_for_bootstrap(model, samples);
    for (Redrawings& own : samples) sort_distinct(own.estimates);
    check_size(samples, memory);
    if (baseline_) resample(*baseline_, samples[*baseline_]);
    for (std::size_t model = 0; model < models; ++model) {
      if (model != baseline_) resample(model, samples[model]);
      apply_bootstrap(model, samples);
      if (model != baseline_) samples[model] = {};
    }
    adjust_p_values();
    if (skipped_ && asked_.replicates() > 0) {
      findings_.notes.push_back(
          {"the bootstrap needs more memory than --memory-limit allows, so only the metrics with "
           "a closed form have intervals"});
    }
    return std::move(findings_);
  }

 private:
  enum class Need : std::uint8_t { none, usual, for_gate };

  [[nodiscard]] Need need(const Estimate& estimate, bool paired) const {
    const Catalogue::Metric& metric = catalogue_.metrics[estimate.metric];
    const bool for_gate = std::ranges::any_of(asked_.require, [&](const Gate& gate) {
      return gate.bound != Gate::Bound::none && gate.delta == paired && gate.metric == metric.text;
    });
    return for_gate ? Need::for_gate : metric.usual ? Need::usual : Need::none;
  }

  [[nodiscard]] const Estimate* counterpart(std::size_t model, const Estimate& estimate) const {
    return baseline_ && model != baseline_ ? catalogue_.find(*baseline_, estimate) : nullptr;
  }

  template <class Visit>
  void for_each_estimate(std::size_t model, Workers& workers, Visit visit) {
    workers.run(std::ssize(catalogue_.estimates[model]),
                [&](std::int64_t i, int) { visit(catalogue_.estimates[model][i], findings_.by_model[model][i]); });
  }

  void apply_closed_forms(std::size_t model) {
    for_each_estimate(model, catalogue_.slices.size() > 1 ? workers_ : alone_,
                      [&](const Estimate& estimate, Finding& finding) {
                        const MetricName& name = catalogue_.metrics[estimate.metric].name;
                        if (need(estimate, false) != Need::none)
                          finding.own = evidence_.interval(model, name, estimate);
                        const Estimate* other = counterpart(model, estimate);
                        if (other == nullptr) return;
                        finding.delta = difference(estimate.value, other->value);
                        if (need(estimate, true) != Need::none) {
                          finding.paired = evidence_.paired_interval(model, name, estimate, finding.delta);
                        }
                      });
  }

  /// Gives each interval that is left to the bootstrap an empty one, without a method.
  void choose_for_bootstrap(std::size_t model, std::vector<Redrawings>& samples) {
    const bool may_skip =
        asked_.bootstrap == 0 || (!asked_.bootstrap && !baseline_ && !evidence_.can_resample() &&
                                  std::ranges::any_of(findings_.by_model[model],
                                                      [](const Finding& finding) { return finding.own.has_value(); }));
    const auto choose = [&](std::optional<Interval>& interval, Need need) {
      if (interval || need == Need::none) return false;
      const bool skip = asked_.bootstrap == 0 || (may_skip && need == Need::usual);
      skipped_ |= skip;
      if (!skip) interval.emplace();
      return !skip;
    };
    for_each_estimate(model, alone_, [&](const Estimate& estimate, Finding& finding) {
      const Estimate* other = counterpart(model, estimate);
      const bool paired = other != nullptr && choose(finding.paired, need(estimate, true));
      if (choose(finding.own, need(estimate, false)) || paired) samples[model].estimates.push_back(&estimate);
      if (paired && baseline_) samples[*baseline_].estimates.push_back(other);
    });
  }

  void check_size(const std::vector<Redrawings>& samples, std::int64_t memory) const {
    std::int64_t all = 0;
    std::int64_t most = 0;
    for (const Redrawings& own : samples) {
      all += std::ssize(own.estimates);
      most = std::max(most, std::ssize(own.estimates) * (baseline_ ? 2 : 1));
    }
    const bool fits = most * asked_.replicates() <= memory / static_cast<std::int64_t>(sizeof(double));
    if (fits && all * asked_.replicates() <= kMostReadings) return;
    throw InputError(fmt::format("{} replicates of {} values {}", with_commas(asked_.replicates()), with_commas(all),
                                 fits ? "would take too long" : "need more memory than --memory-limit allows"),
                     "ask for fewer replicates with --bootstrap, or for fewer slices, models or rules");
  }

  void resample(std::size_t model, Redrawings& samples) {
    if (samples.estimates.empty()) return;
    findings_.replicates = asked_.replicates();
    samples.values.assign(samples.estimates.size() * asked_.replicates(), NAN);
    evidence_.resample(model, [&](int replicate, const auto& read) {
      double* value = &samples.values[replicate * samples.estimates.size()];
      for (const Estimate* estimate : samples.estimates) *value++ = std::isnan(estimate->value) ? NAN : read(*estimate);
    });
  }

  void apply_bootstrap(std::size_t model, const std::vector<Redrawings>& samples) {
    const std::vector<Estimate>& estimates = catalogue_.estimates[model];
    std::vector<std::size_t> undefined(estimates.size());
    Workers& team = samples[model].values.empty() ? alone_ : workers_;
    for_each_estimate(model, team, [&](const Estimate& estimate, Finding& finding) {
      const auto interval_of = [&](std::vector<double> values, double observed) {
        if (std::isnan(observed)) return percentile_interval({}, asked_.level());
        std::size_t& most = undefined[&estimate - estimates.data()];
        most = std::max(most, std::erase_if(values, [](double value) { return std::isnan(value); }));
        return percentile_interval(values, asked_.level());
      };
      if (finding.own && finding.own->method.empty())
        finding.own = interval_of(samples[model].of(estimate), estimate.value);
      if (!baseline_ || !finding.paired || !finding.paired->method.empty()) return;
      std::vector<double> deltas = samples[model].of(estimate);
      std::ranges::transform(deltas, samples[*baseline_].of(*counterpart(model, estimate)), deltas.begin(), difference);
      finding.paired = interval_of(std::move(deltas), finding.delta);
    });
    add_notes(model, undefined);
  }

  /// For each slice, the metric that most replicates lack, and the first that has a value and no interval.
  void add_notes(std::size_t model, const std::vector<std::size_t>& undefined) {
    const std::vector<Estimate>& estimates = catalogue_.estimates[model];
    const auto say = [&](std::size_t i, std::string_view what) {
      findings_.notes.push_back({fmt::format("{} {}", catalogue_.metrics[estimates[i].metric].text, what),
                                 std::string(catalogue_.models[model]), *catalogue_.slices[estimates[i].slice],
                                 catalogue_.scenarios[estimates[i].scenario]});
    };
    for (std::size_t i = 0; i < estimates.size();) {
      std::size_t worst = i;
      bool said = false;
      for (; i < estimates.size() && estimates[i].slice == estimates[worst].slice; ++i) {
        if (undefined[i] > undefined[worst]) worst = i;
        const std::optional<Interval>& own = findings_.by_model[model][i].own;
        const bool lacks = own && std::isnan(own->low) && !std::isnan(estimates[i].value);
        if (lacks && !std::exchange(said, true)) say(i, "rests on too few rows or replicates to have an interval");
      }
      if (undefined[worst] == 0) continue;
      say(worst, fmt::format("is undefined in {} of {} replicates; intervals leave such replicates out",
                             with_commas(undefined[worst]), with_commas(asked_.replicates())));
    }
  }

  void adjust_p_values() {
    std::map<decltype(Estimate().key()), std::vector<double*>> families;
    for (std::size_t model = 0; model < catalogue_.models.size(); ++model) {
      for_each_estimate(model, alone_, [&](const Estimate& estimate, Finding& finding) {
        if (!finding.paired || std::isnan(finding.paired->p)) return;
        finding.p_holm = finding.paired->p;
        families[estimate.key()].push_back(&finding.p_holm);
      });
    }
    for (auto& [key, family] : families) adjust_by_holm(family);
  }

  const Catalogue& catalogue_;
  const Uncertainty& asked_;
  std::optional<std::size_t> baseline_;
  Evidence& evidence_;
  Workers& workers_;
  Workers alone_{1};
  Findings findings_;
  bool skipped_ = false;
};

}  // namespace

Findings estimate_all(const Catalogue& catalogue, const Uncertainty& asked, std::optional<std::size_t> baseline,
                      Evidence& evidence, Workers& workers, std::int64_t memory) {
  return Estimator(catalogue, asked, baseline, evidence, workers).run(memory);
}

}  // namespace scoresweep::detail
