#include "uncertainty/add_intervals.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>

#include <scoresweep/error.hpp>

#include "support/memory.hpp"
#include "support/record_table.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

struct KeyedRow {
  std::string_view model;
  const Slice* slice;
  std::optional<double> scenario;
  std::string_view name;  ///< of the metric, or the gate
  double value;
};

struct IntervalRow : KeyedRow, Interval {
  double p_holm = NAN;
};

struct GateRow : KeyedRow {
  bool passed = false;
  std::optional<double> range_low{};
  std::optional<double> range_high{};
  std::optional<std::int64_t> slices_judged{};
  std::optional<std::int64_t> slices_skipped{};
};

/// Makes the three tables, whose rows refer to it.
struct IntervalTables : std::enable_shared_from_this<IntervalTables> {
  IntervalTables(const Report& report, Uncertainty options, std::int64_t memory, std::vector<Slice> lost)
      : asked(std::move(options)),
        index(report.tables, asked, memory),
        lost_slices(std::move(lost)),
        has_scenarios(report.tables.front().has("scenario")) {}

  Uncertainty asked;
  EstimateIndex index;
  std::optional<std::size_t> baseline = find_baseline(asked, index.models);
  std::vector<Slice> lost_slices;
  std::int64_t unlabelled_slices = 0;
  bool has_scenarios;

  [[nodiscard]] Table intervals() const {
    auto table = keyed(rows_with(false), "metric");
    table.field("value", &KeyedRow::value).field("low", &Interval::low).field("high", &Interval::high);
    return table.field("method", &Interval::method).named("intervals");
  }

  [[nodiscard]] Table comparisons(std::string_view of_baseline) const {
    auto table = keyed(rows_with(true), "metric");
    table.constant("baseline", of_baseline).field("delta", &KeyedRow::value);
    table.field("low", &Interval::low).field("high", &Interval::high).field("p", &Interval::p);
    return table.field("p_holm", &IntervalRow::p_holm).field("method", &Interval::method).named("comparisons");
  }

  [[nodiscard]] Table gates(std::vector<Note>& notes) const {
    std::vector<GateRow> rows;
    for (std::size_t model = 0; model < index.models.size(); ++model) {
      if (model == baseline) continue;
      std::multimap<std::pair<std::uint32_t, std::uint32_t>, GateRow> own;  // by slice and scenario
      for (const Gate& gate : asked.require) apply(gate, model, own, notes);
      for (const auto& [place, row] : own) rows.push_back(row);
    }
    return keyed(std::move(rows), "gate")
        .field("value", &KeyedRow::value)
        .field("passed", &GateRow::passed)
        .field("range_low", &GateRow::range_low)
        .field("range_high", &GateRow::range_high)
        .field("slices_judged", &GateRow::slices_judged)
        .field("slices_skipped", &GateRow::slices_skipped)
        .named("gates");
  }

 private:
  template <class Row>
  [[nodiscard]] RecordTable<Row> keyed(std::vector<Row> rows, std::string_view name) const {
    RecordTable table(std::move(rows), shared_from_this());
    table.field("model", &KeyedRow::model).field("slice", &KeyedRow::slice);
    if (has_scenarios) table.field("scenario", &KeyedRow::scenario);
    return table.field(name, &KeyedRow::name);
  }

  [[nodiscard]] KeyedRow row_of(std::size_t model, const Estimate& estimate, std::string_view name,
                                double value) const {
    return {index.models[model], index.slices[estimate.slice], index.scenarios[estimate.scenario], name, value};
  }

  [[nodiscard]] std::vector<IntervalRow> rows_with(bool paired) const {
    std::vector<IntervalRow> rows;
    for (std::size_t model = 0; model < index.models.size(); ++model) {
      for (const Estimate& estimate : index.estimates[model]) {
        const std::optional<Interval>& interval = paired ? estimate.paired : estimate.own;
        if (!interval) continue;
        const std::string_view name = index.metrics[estimate.metric].text;
        rows.push_back(
            {row_of(model, estimate, name, paired ? estimate.delta : estimate.value), *interval, estimate.p_holm});
      }
    }
    return rows;
  }

  [[nodiscard]] double value_for(const Gate& gate, const Estimate& estimate) const {
    const double value = gate.delta ? estimate.delta : estimate.value;
    if (gate.bound == Gate::Bound::none || std::isnan(value)) return value;
    const std::optional<Interval>& interval = gate.delta ? estimate.paired : estimate.own;
    if (!interval) {
      throw InputError(fmt::format("--require \"{}\" needs the bootstrap: this limit has no closed form", gate.text),
                       "leave out --bootstrap 0");
    }
    return gate.bound == Gate::Bound::low ? interval->low : interval->high;
  }

  /// What the rows allow of the figure that a gate names, if it is unresolved. A difference takes the two models'
  /// ranges at their furthest apart.
  [[nodiscard]] std::optional<Range> range_for(const Gate& gate, const Estimate& estimate) const {
    const Estimate* other = gate.delta && baseline ? index.find(*baseline, estimate) : nullptr;
    if (other == nullptr || !(estimate.range || other->range)) return estimate.range;
    const auto range_of = [](const Estimate& one) { return one.range.value_or(Range{one.value, one.value}); };
    return Range{range_of(estimate).low - range_of(*other).high, range_of(estimate).high - range_of(*other).low};
  }

  /// A gate that names the favourable limit asks only that the model is not clearly bad, so a range does not bind it.
  [[nodiscard]] GateRow check(const Gate& gate, std::size_t model, const Estimate& estimate) const {
    GateRow row{row_of(model, estimate, gate.text, value_for(gate, estimate))};
    if (std::isnan(row.value)) return row;
    const bool lenient = gate.bound == (gate.at_least ? Gate::Bound::high : Gate::Bound::low);
    if (const std::optional<Range> range = lenient ? std::nullopt : range_for(gate, estimate)) {
      row.range_low = std::min(range->low, row.value);
      row.range_high = std::max(range->high, row.value);
    }
    row.passed = gate.at_least ? row.range_low.value_or(row.value) >= gate.limit
                               : row.range_high.value_or(row.value) <= gate.limit;
    return row;
  }

  /// The checks of one gate and model, by scenario and then by slice. A scenario whose slices were all skipped has
  /// none.
  using Checks = std::map<std::uint32_t, std::map<std::uint32_t, GateRow>>;

  [[nodiscard]] Checks checks_of(const Gate& gate, std::size_t model) const {
    Checks checks{{0, {}}};
    for (const Estimate& estimate : index.estimates[model]) {
      if (index.metrics[estimate.metric].text != gate.metric) continue;
      auto& own = checks[estimate.scenario];
      const bool defined = !std::isnan(gate.delta ? estimate.delta : estimate.value);
      if (gate.in_slices ? estimate.slice > 0 && defined : estimate.slice == 0) {
        own.emplace(estimate.slice, check(gate, model, estimate));
      }
    }
    return checks;
  }

  template <class Rows>
  void apply(const Gate& gate, std::size_t model, Rows& rows, std::vector<Note>& notes) const {
    for (auto& [scenario, own] : checks_of(gate, model)) {
      const auto say = [&](const std::string& what) {
        notes.push_back(
            {fmt::format("{} {}", gate.text, what), std::string(index.models[model]), {}, index.scenarios[scenario]});
      };
      const GateRow failure{row_of(model, {.scenario = scenario}, gate.text, NAN)};
      const std::int64_t slices = std::ssize(index.slices) - 1;
      const std::int64_t skipped = slices - std::ssize(own) + unlabelled_slices;
      for (std::size_t lost = 0; gate.in_slices && lost < lost_slices.size(); ++lost) {
        own.emplace(slices + 1 + lost, failure).first->second.slice = &lost_slices[lost];
      }
      const std::int64_t judged = std::ssize(own);
      if (own.empty()) {
        own.emplace(0, failure);
        say(gate.in_slices ? "fails, since its metric is undefined in every slice"
                           : "fails, since its metric is undefined");
      } else if (gate.in_slices && skipped > 0) {
        say(fmt::format("judged {} of {} slices: in the others its metric is undefined", with_commas(judged),
                        with_commas(judged + skipped)));
      }
      for (auto& [slice, row] : own) {
        if (gate.in_slices) std::tie(row.slices_judged, row.slices_skipped) = std::pair(judged, skipped);
        rows.emplace(std::pair(slice, scenario), row);
      }
    }
  }
};

void check_gates(const Uncertainty& asked, const EstimateIndex& index, Report& report) {
  for (const Gate& gate : asked.require) {
    if (report.tables.front().has(gate.metric) && MetricName::parse(gate.metric).tables() == kCalibration) {
      report.notes.push_back(
          {fmt::format("{} is of the top class; for all classes, name {}@all", gate.text, gate.metric)});
    }
    if (std::ranges::count(index.metrics, gate.metric, &EstimateIndex::Metric::text) == 0) {
      throw InputError(fmt::format("--require \"{}\": the report has no metric \"{}\"", gate.text, gate.metric),
                       gate.metric.starts_with("group") ? "add --group" : "check its spelling, and its class");
    }
    if (gate.in_slices && index.slices.size() == 1) {
      throw InputError(fmt::format("--require \"{}\" is for slices, and there are none", gate.text), "add --by");
    }
  }
}

}  // namespace

std::optional<std::size_t> find_baseline(const Uncertainty& asked, std::span<const std::string_view> models) {
  constexpr std::size_t kMostNamed = 8;
  if (!asked.baseline) return std::nullopt;
  const std::string loose = lower_case(trim(*asked.baseline));
  const auto resembles = [&](std::string_view model) { return lower_case(trim(model)) == loose; };
  auto found = std::ranges::find(models, *asked.baseline);
  if (found == models.end() && std::ranges::count_if(models, resembles) == 1) {
    found = std::ranges::find_if(models, resembles);
  }
  if (found == models.end()) {
    throw InputError(fmt::format("--baseline \"{}\" is not among the models", *asked.baseline),
                     fmt::format("they are \"{}\"{}; name the baseline as one of them too",
                                 fmt::join(models.first(std::min(models.size(), kMostNamed)), "\", \""),
                                 models.size() > kMostNamed ? " and more" : ""));
  }
  if (models.size() == 1) {
    throw InputError(fmt::format("--baseline \"{}\" is the only model", *asked.baseline),
                     "name another to compare with it");
  }
  return found - models.begin();
}

void add_intervals(Report& report, const Uncertainty& asked, IntervalSource& source, Engine& engine, const RowSet& rows,
                   std::vector<Slice> lost_slices) {
  const auto tables = std::make_shared<IntervalTables>(report, asked, engine.memory(), std::move(lost_slices));
  EstimateIndex& index = tables->index;
  if (rows.input) {
    tables->unlabelled_slices = std::ranges::count_if(rows.input->unlabelled, [&](const auto& entry) {
      return !index.has(entry.first) && std::ranges::count(tables->lost_slices, entry.first) == 0;
    });
  }
  check_gates(asked, index, report);
  std::vector<Note> notes = estimate_all(index, asked, tables->baseline, source, engine.workers(),
                                         room_in(engine.memory()) - index.bytes(), report.settings);
  if (asked.has_intervals() && report.tables.emplace_back(tables->intervals()).size() == 0) {
    report.notes.push_back({"there are no intervals: for these rows only the bootstrap gives any"});
  }
  if (const auto baseline = tables->baseline) report.tables.push_back(tables->comparisons(index.models[*baseline]));
  if (!asked.require.empty()) report.tables.push_back(tables->gates(report.notes));
  std::ranges::move(notes, std::back_inserter(report.notes));
}

}  // namespace scoresweep::detail
