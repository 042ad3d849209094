#include "monitor/evaluate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <scoresweep/error.hpp>

#include "binary/evaluate.hpp"
#include "metrics/drift.hpp"
#include "metrics/metric_names.hpp"
#include "monitor/labelled_rows.hpp"
#include "monitor/results.hpp"
#include "monitor/traffic.hpp"
#include "request/plan.hpp"
#include "rows/memory_budget.hpp"
#include "support/sorted.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t kDeciles = 10;

/// One model's weight of scores in every pair of slice and period, up to each of some keys.
class PairHistograms {
 public:
  PairHistograms(const Traffic& traffic, const TrafficLayout& layout, std::size_t model, std::vector<WideKey> edges)
      : edges_(std::move(edges)) {
    sort_distinct(edges_);
    const std::vector<double> by_cell = traffic.histograms(model, edges_);
    sums_.resize(layout.pairs() * bins());
    layout.for_each_pair([&](std::size_t cell, std::size_t pair) {
      double so_far = 0;
      for (std::size_t bin = 0; bin < bins(); ++bin)
        sums_[pair * bins() + bin] += so_far += by_cell[cell * bins() + bin];
    });
  }

  [[nodiscard]] double flagged(std::size_t pair, WideKey edge) const {
    return sums_[pair * bins() + position_in(edges_, edge)];
  }
  [[nodiscard]] double scored(std::size_t pair) const { return sums_[pair * bins() + edges_.size()]; }
  [[nodiscard]] double all(std::size_t pair) const { return sums_[pair * bins() + edges_.size() + 1]; }

 private:
  [[nodiscard]] std::size_t bins() const { return edges_.size() + 2; }

  std::vector<WideKey> edges_;
  std::vector<double> sums_;
};

class Monitor {
 public:
  Monitor(Engine& engine, const RowSet& rows, const TrafficColumns& columns, MonitorResults& results, Report& report)
      : engine_(engine),
        rows_(rows),
        results_(results),
        report_(report),
        is_weighted_(rows.schema.weights && !rows.schema.weights->are_counts && !columns.weighs_only_labels),
        traffic_(rows, is_weighted_, engine.workers()),
        unweighted_(rows, false, engine.workers()) {
    if (columns.has_labels) count_labels();
  }

  void add_model(std::size_t number) {
    const Model& given = rows_.schema.models[number];
    MonitorResults::Model& model = results_.models.emplace_back(given.name, ScoreOrder{given.scores.type, given.lower});
    model.periods.resize(layout_.pairs() * results_.rules.size());
    const std::vector<WideKey> deciles = choose_thresholds(number, model);
    measure_traffic(number, model, deciles);
    if (labelled_) measure_labels(number, model, *labelled_);
  }

 private:
  [[nodiscard]] std::span<PeriodResult> of_pair(MonitorResults::Model& model, std::size_t pair) const {
    return std::span(model.periods).subspan(pair * results_.rules.size(), results_.rules.size());
  }

  void count_labels() {
    std::vector<double> rows_in_cell;
    if (!layout_.stratum_of.empty()) {
      const std::vector<double> scored_and_missing = unweighted_.histograms(0, {});
      for (std::size_t cell = 0; cell < layout_.cells(); ++cell) {
        rows_in_cell.push_back(scored_and_missing[2 * cell] + scored_and_missing[2 * cell + 1]);
      }
    }
    const LabelledRows& labelled = labelled_.emplace(engine_, rows_, layout_, rows_in_cell);
    for (std::size_t period = 0; period < layout_.periods.size(); ++period) {
      if (labelled.is_undefined[period] == 0) continue;
      report_.notes.push_back(
          {.message = "a stratum of --sampled-by has rows and no label, so the figures that need labels are undefined",
           .slice = {{layout_.period_column, layout_.periods[period]}}});
    }
  }

  /// Sets the model's thresholds, and returns the edges between the reference's deciles.
  std::vector<WideKey> choose_thresholds(std::size_t number, MonitorResults::Model& model) {
    const std::vector<Rule> rules = request_.at.value_or(std::vector<Rule>());
    std::vector<double> shares;
    for (std::size_t decile = 1; decile < kDeciles; ++decile) shares.push_back(static_cast<double>(decile) / kDeciles);
    for (const Rule& rule : rules) {
      if (rule.kind == Rule::Kind::flag_rate) shares.push_back(rule.value);
    }
    std::vector<std::uint8_t> in_reference;
    in_reference.reserve(layout_.period_of.size());
    for (const std::size_t period : layout_.period_of) in_reference.push_back(period < layout_.reference ? 1 : 0);
    std::optional<std::vector<WideKey>> quantiles = traffic_.quantiles(number, in_reference, shares);
    if (!quantiles) {
      throw InputError(fmt::format("{:?} has no score in the reference", model.name),
                       "end the --reference later, or leave that model out of --score");
    }

    const auto key_of = [&](std::optional<double> threshold) {
      return threshold ? model.order.key(*threshold) : kFlagNothing;
    };
    for (const std::string& rule : std::span(results_.rules).first(results_.rules.size() - rules.size())) {
      model.thresholds.push_back(key_of(carried_threshold(request_, rule, model.name, model.order, std::nullopt)));
    }
    auto next = quantiles->begin() + kDeciles - 1;
    for (const Rule& rule : rules) {
      model.thresholds.push_back(rule.kind == Rule::Kind::flag_rate   ? *next++
                                 : rule.kind == Rule::Kind::threshold ? key_of(rule.value)
                                                                      : key_of(choose_by_labels(number, rule)));
    }
    for (std::size_t rule = 0; rule < model.thresholds.size(); ++rule) {
      if (model.thresholds[rule] != kFlagNothing) continue;
      report_.notes.push_back(
          {.message = fmt::format("the rule {} flags no row of the reference, so no change in what is "
                                  "flagged can be seen: loosen it, or type --at threshold=T",
                                  results_.rules[rule]),
           .model = model.name,
           .leads = true});
    }
    quantiles->resize(kDeciles - 1);
    return *quantiles;
  }

  /// A rule with a guarantee takes the level of --ci.
  [[nodiscard]] Uncertainty level_only() const { return {.ci = request_.uncertainty.ci, .bootstrap = 0}; }

  std::optional<double> choose_by_labels(std::size_t number, const Rule& rule) {
    if (const std::optional<RowSet> rows = labelled_ ? labelled_->of_reference(number) : std::nullopt) {
      const Report chosen = evaluate_binary(
          engine_, *rows, {.at = {{rule}}, .cost = request_.cost, .beta = request_.beta, .uncertainty = level_only()});
      const Table& points = chosen.table("points");
      std::ranges::copy_if(chosen.notes, std::back_inserter(report_.notes),
                           [](const Note& note) { return note.rule.has_value(); });
      if (points.number(0, "tp")) return points.number(0, "threshold");
    }
    throw InputError(fmt::format("--at {} needs labels of both classes in the reference", rule.text),
                     "end the --reference later, or type threshold=T or flag-rate=X");
  }

  void measure_traffic(std::size_t number, MonitorResults::Model& model, const std::vector<WideKey>& deciles) {
    std::vector<WideKey> edges = deciles;
    edges.insert(edges.end(), model.thresholds.begin(), model.thresholds.end());
    const PairHistograms weights(traffic_, layout_, number, std::move(edges));
    const PairHistograms counts = is_weighted_ ? PairHistograms(unweighted_, layout_, number, {}) : weights;
    const auto add_deciles = [&](std::size_t pair, std::vector<double> bins) {
      double above = 0;
      for (std::size_t decile = 0; decile < kDeciles; ++decile) {
        const double so_far = decile < deciles.size() ? weights.flagged(pair, deciles[decile]) : weights.scored(pair);
        bins[decile] += so_far - std::exchange(above, so_far);
      }
      return bins;
    };
    for (std::size_t slice = 0; slice < layout_.slices.size(); ++slice) {
      std::vector<double> reference(kDeciles);
      for (std::size_t period = 0; period < layout_.reference; ++period)
        reference = add_deciles(layout_.pair(slice, period), reference);
      for (std::size_t pair = layout_.pair(slice, 0); pair < layout_.pair(slice + 1, 0); ++pair) {
        PeriodResult shared{.rows = std::llround(counts.all(pair)),
                            .missing_scores = std::llround(counts.all(pair) - counts.scored(pair)),
                            .missing_share = (counts.all(pair) - counts.scored(pair)) / counts.all(pair),
                            .scored = weights.scored(pair)};
        if (shared.scored > 0 && std::ranges::max(reference) > 0) {
          shared.psi = population_stability_index(reference, add_deciles(pair, std::vector<double>(kDeciles)));
        }
        for (std::size_t rule = 0; rule < results_.rules.size(); ++rule) {
          PeriodResult& own = of_pair(model, pair)[rule] = shared;
          own.flagged = weights.flagged(pair, model.thresholds[rule]);
          own.flag_rate = own.flagged / own.scored;
          // Wilson's interval needs independent rows that count alike.
          if (is_weighted_ || rows_.schema.groups || own.scored == 0 || !request_.uncertainty.has_intervals()) continue;
          model.intervals[{pair, "flag_rate@" + results_.rules[rule]}] = {
              own.flag_rate, wilson_interval(own.flagged, own.scored, request_.uncertainty.level())};
        }
      }
      add_ratios(model, slice);
    }
  }

  /// Where the reference flags nothing, a period that flags something has an infinite ratio.
  void add_ratios(MonitorResults::Model& model, std::size_t slice) const {
    for (std::size_t rule = 0; rule < results_.rules.size(); ++rule) {
      const double usual = results_.reference_flag_rate(model, slice, rule);
      for (std::size_t pair = layout_.pair(slice, 0); pair < layout_.pair(slice + 1, 0); ++pair) {
        PeriodResult& own = of_pair(model, pair)[rule];
        own.flag_rate_ratio = own.flag_rate / usual;
      }
    }
  }

  [[nodiscard]] Request request_for_labels(const MonitorResults::Model& model) const {
    Request request = Request::areas_only();
    for (std::size_t rule = 0; rule < results_.rules.size(); ++rule) {
      const WideKey key = model.thresholds[rule];
      request.thresholds_from.push_back(
          {model.name, std::nullopt, results_.rules[rule],
           key == kFlagNothing ? std::nullopt : std::optional(model.order.threshold(key))});
    }
    const Uncertainty& asked = request_.uncertainty;
    const auto bounds_labels = [](const Gate& gate) {
      return gate.bound != Gate::Bound::none && needs_labels(MetricName::parse(gate.metric).column);
    };
    if (asked.for_all_metrics() || std::ranges::any_of(asked.require, bounds_labels)) {
      request.uncertainty = {.ci = asked.level(), .bootstrap = asked.bootstrap, .seed = asked.seed};
    }
    return request;
  }

  /// Each pair of slice and period is a slice of one ordinary evaluation.
  void measure_labels(std::size_t number, MonitorResults::Model& model, const LabelledRows& labelled) {
    for (std::size_t pair = 0; pair < layout_.pairs(); ++pair) {
      for (PeriodResult& own : of_pair(model, pair)) {
        own.labelled = labelled.counts[pair];
        own.heaviest = labelled.heaviest[pair];
      }
    }
    const std::optional<RowSet> rows = labelled.by_period(number);
    if (!rows) return;
    const Report measured = evaluate_binary(engine_, *rows, request_for_labels(model));
    report_.settings.device = measured.settings.device;
    report_.settings.options = measured.settings.options;
    const Table& summary = measured.table("summary");
    const Table& points = measured.table("points");
    for (std::int64_t row = 1; row < summary.size(); ++row) {
      std::int64_t point = row * std::ssize(results_.rules);
      for (PeriodResult& own : of_pair(model, LabelledRows::pair_of(summary.slice(row)))) {
        own.roc_auc = summary.number(row, "roc_auc").value_or(NAN);
        own.average_precision = summary.number(row, "average_precision").value_or(NAN);
        for (const auto& [name, value] : {std::pair{"tp", &own.tp},
                                          {"fp", &own.fp},
                                          {"fn", &own.fn},
                                          {"recall", &own.recall},
                                          {"precision", &own.precision},
                                          {"fpr", &own.fpr}}) {
          *value = points.number(point, name).value_or(NAN);
        }
        ++point;
      }
    }
    if (const Table* intervals = measured.find("intervals")) keep_intervals(model, *intervals);
    keep_notes(measured);
  }

  void keep_intervals(MonitorResults::Model& model, const Table& intervals) {
    for (std::int64_t row = 0; row < intervals.size(); ++row) {
      const std::string metric(intervals.text(row, "metric"));
      if (intervals.slice(row).empty() || !needs_labels(MetricName::parse(metric).column)) continue;
      const auto number = [&](std::string_view field) { return intervals.number(row, field).value_or(NAN); };
      model.intervals[{LabelledRows::pair_of(intervals.slice(row)), metric}] = {
          number("value"),
          {number("low"), number("high"), *results_.methods.emplace(intervals.text(row, "method")).first}};
    }
  }

  /// Small slices often lack a class for a period, and the nulls say as much. So only the notes on all rows are kept.
  void keep_notes(const Report& measured) {
    for (const Note& note : measured.notes) {
      if (note.slice.empty() && !note.rule) report_.notes.push_back(note);
    }
  }

  Engine& engine_;
  const RowSet& rows_;
  MonitorResults& results_;
  const MonitorRequest& request_ = results_.request;
  const TrafficLayout& layout_ = results_.layout;
  Report& report_;
  bool is_weighted_;
  Traffic traffic_;
  Traffic unweighted_;
  std::optional<LabelledRows> labelled_;
};

}  // namespace

Report evaluate_periods(Engine& engine, const RowSet& rows, const MonitorRequest& request) {
  const TrafficColumns columns = rows.traffic.value_or(TrafficColumns{});
  const auto results = std::make_shared<MonitorResults>(
      request, TrafficLayout(rows.schema.slicings.front().slices, columns, request.reference), columns.has_labels);
  const std::int64_t models = std::ssize(rows.schema.models);
  const auto pairs = static_cast<std::int64_t>(results->layout.pairs());
  ResultMemory{engine.memory(), models, pairs}.add(models * pairs * std::ssize(results->rules) *
                                                   std::int64_t{sizeof(PeriodResult)});

  Report report{settings_of(Device::cpu, rows.schema.labels.size), {}, {}};
  Monitor monitor(engine, rows, columns, *results, report);
  for (std::int64_t model = 0; model < models; ++model) monitor.add_model(model);
  const std::vector<Change> changes = find_changes(*results);
  report.tables = tables_of(results, changes);
  if (results->layout.periods.size() < kFewestPeriods) {
    report.notes.push_back({fmt::format("changes are looked for only in {} periods or more", kFewestPeriods)});
  }
  add_gates(report, results, changes);
  if (rows.input) rows.input->add_to(report);
  return report;
}

}  // namespace scoresweep::detail
