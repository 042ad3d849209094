// The tables of `monitor`. Its gates apply to the last period.
#include <fmt/format.h>

#include <algorithm>

#include <scoresweep/error.hpp>

#include "metrics/drift.hpp"
#include "metrics/metric_names.hpp"
#include "monitor/results.hpp"
#include "support/record_table.hpp"

namespace scoresweep::detail {
namespace {

using Shared = std::shared_ptr<const MonitorResults>;

struct ModelAndSlice {
  std::string_view model;
  const Slice* slice;
};

template <class Record>
RecordTable<Record> keyed_table(std::vector<Record> records, const Shared& results) {
  RecordTable table(std::move(records), results);
  table.field("model", &Record::model).field("slice", &Record::slice);
  return table;
}

Table summary(const Shared& results) {
  struct Row : ModelAndSlice {
    std::string_view score_type;
    bool lower;
    std::int64_t rows = 0;
    std::int64_t missing_scores = 0;
    std::int64_t labelled = 0;
  };
  const TrafficLayout& layout = results->layout;
  std::vector<Row> rows;
  for (const MonitorResults::Model& model : results->models) {
    for (std::size_t slice = 0; slice < layout.slices.size(); ++slice) {
      Row row{{model.name, &layout.slices[slice]}, name_of(model.order.type), model.order.lower};
      for (std::size_t period = 0; period < layout.periods.size(); ++period) {
        const PeriodResult& own = results->at(model, slice, period);
        row.rows += own.rows;
        row.missing_scores += own.missing_scores;
        row.labelled += own.labelled;
      }
      rows.push_back(row);
    }
  }
  auto table = keyed_table(std::move(rows), results);
  table.field("rows", &Row::rows).field("missing_scores", &Row::missing_scores);
  if (results->has_labels) table.field("labelled", &Row::labelled);
  return table.field("score_type", &Row::score_type).field("lower", &Row::lower).named("summary");
}

Table points(const Shared& results) {
  struct Row : ModelAndSlice {
    std::string_view rule;
    double threshold;
    double reference_flag_rate;
  };
  const TrafficLayout& layout = results->layout;
  std::vector<Row> rows;
  for (const MonitorResults::Model& model : results->models) {
    for (std::size_t slice = 0; slice < layout.slices.size(); ++slice) {
      for (std::size_t rule = 0; rule < results->rules.size(); ++rule) {
        const WideKey key = model.thresholds[rule];
        rows.push_back({{model.name, &layout.slices[slice]},
                        results->rules[rule],
                        key == kFlagNothing ? NAN : model.order.threshold(key),
                        results->reference_flag_rate(model, slice, rule)});
      }
    }
  }
  auto table = keyed_table(std::move(rows), results);
  table.field("rule", &Row::rule).field("threshold", &Row::threshold);
  table.constant("reference", layout.periods[layout.reference - 1]);
  return table.field("reference_flag_rate", &Row::reference_flag_rate).named("points");
}

/// This table is large, so its cells are read from the results where they lie.
Table periods(const Shared& results) {
  const std::size_t rules = results->rules.size();
  const std::size_t count = results->layout.periods.size();
  const std::size_t of_model = results->layout.pairs() * rules;
  std::vector<Table::Field> fields{
      {"model", [=](std::int64_t row) { return Value{results->models[row / of_model].name}; }},
      {"slice", [=](std::int64_t row) { return Value{&results->layout.slices[row % of_model / rules / count]}; }},
      {"period", [=](std::int64_t row) { return Value{results->layout.periods[row / rules % count]}; }},
      {"rule", [=](std::int64_t row) { return Value{results->rules[row % rules]}; }}};
  const auto add = [&](std::string_view name, auto member) {
    if (needs_labels(name) && !results->has_labels) return;
    fields.push_back({name, [=](std::int64_t row) {
                        const auto value = results->models[row / of_model].periods[row % of_model].*member;
                        return std::isnan(value) ? Value{} : Value{value};
                      }});
  };
  add("rows", &PeriodResult::rows);
  add("missing_scores", &PeriodResult::missing_scores);
  add("missing_share", &PeriodResult::missing_share);
  add("flagged", &PeriodResult::flagged);
  add("flag_rate", &PeriodResult::flag_rate);
  add("flag_rate_ratio", &PeriodResult::flag_rate_ratio);
  add("psi", &PeriodResult::psi);
  add("labelled", &PeriodResult::labelled);
  add("recall", &PeriodResult::recall);
  add("precision", &PeriodResult::precision);
  add("fpr", &PeriodResult::fpr);
  add("roc_auc", &PeriodResult::roc_auc);
  add("average_precision", &PeriodResult::average_precision);
  return {"periods", static_cast<std::int64_t>(results->models.size() * of_model), std::move(fields)};
}

Table changes_table(const Shared& results, const std::vector<Change>& changes) {
  auto table = keyed_table(changes, results);
  table.field("metric", &Change::metric).field("rule", &Change::rule);
  table.field("period", &Change::period).field("until", &Change::until);
  return table.field("before", &Change::before).field("after", &Change::after).named("changes");
}

Table intervals(const Shared& results) {
  struct Row : ModelAndSlice, Interval {
    std::string_view period;
    std::string_view metric;
    double value;
  };
  const TrafficLayout& layout = results->layout;
  std::vector<Row> rows;
  for (const MonitorResults::Model& model : results->models) {
    for (const auto& [key, estimate] : model.intervals) {
      const auto& [pair, metric] = key;
      rows.push_back({{model.name, &layout.slices[pair / layout.periods.size()]},
                      estimate.interval,
                      layout.periods[pair % layout.periods.size()],
                      metric,
                      estimate.value});
    }
  }
  auto table = keyed_table(std::move(rows), results);
  table.field("period", &Row::period).field("metric", &Row::metric).field("value", &Row::value);
  return table.field("low", &Interval::low)
      .field("high", &Interval::high)
      .field("method", &Interval::method)
      .named("intervals");
}

struct GateRow {
  std::string_view model;
  const Slice* slice;
  std::string_view gate;
  double value;
  bool passed;
  std::optional<std::int64_t> slices_judged{};
  std::optional<std::int64_t> slices_skipped{};
};

/// One gate on one model.
class GateCheck {
 public:
  GateCheck(const MonitorResults& results, const Table& periods, const std::vector<Change>& changes, const Gate& gate,
            const MonitorResults::Model& model)
      : results_(results), periods_(periods), changes_(changes), gate_(gate), model_(model) {}

  void add_to(std::vector<GateRow>& rows, std::vector<Note>& notes) const {
    const std::vector<Slice>& slices = results_.layout.slices;
    const auto add = [&](std::size_t slice, double value) {
      rows.push_back({model_.name, &slices[slice], gate_.text, value,
                      gate_.at_least ? value >= gate_.limit : value <= gate_.limit});
    };
    if (!gate_.in_slices) {
      add(0, value(0));
      if (std::isnan(rows.back().value))
        notes.push_back(
            {fmt::format("the value that {} needs is undefined in the last period", gate_.text), model_.name});
      return;
    }
    std::int64_t checked = 0;
    for (std::size_t slice = 1; slice < slices.size(); ++slice) {
      const bool is_lost = has_lost_its_scores(slice);
      if (!is_lost && std::isnan(estimate(slice))) continue;
      add(slice, is_lost ? NAN : value(slice));
      ++checked;
      if (is_lost)
        notes.push_back(
            {"the reference has scores in this slice and the last period has none, which fails every gate on slices",
             model_.name, slices[slice]});
    }
    if (checked == 0) add(0, NAN);
    for (GateRow& row : std::span(rows).last(std::max<std::int64_t>(checked, 1))) {
      row.slices_judged = checked;
      row.slices_skipped = std::ssize(slices) - 1 - checked;
    }
  }

 private:
  [[nodiscard]] std::size_t last() const { return results_.layout.periods.size() - 1; }

  [[nodiscard]] bool has_lost_its_scores(std::size_t slice) const {
    return results_.at(model_, slice, last()).scored == 0 &&
           !std::isnan(results_.reference_flag_rate(model_, slice, 0));
  }

  /// Overall, it counts the changes of every slice.
  [[nodiscard]] double count_changes(std::size_t slice) const {
    if (results_.layout.periods.size() < kFewestPeriods) return NAN;
    return static_cast<double>(std::ranges::count_if(changes_, [&](const Change& change) {
      return !change.until && change.model == model_.name &&
             (slice == 0 || change.slice == &results_.layout.slices[slice]);
    }));
  }

  [[nodiscard]] double estimate(std::size_t slice) const {
    if (name_.column == kChangesGate) return count_changes(slice);
    const std::size_t rules = results_.rules.size();
    const std::size_t rule =
        name_.where.empty() ? 0 : std::ranges::find(results_.rules, name_.where) - results_.rules.begin();
    const std::size_t first_row = (&model_ - results_.models.data()) * model_.periods.size();
    return periods_
        .number(static_cast<std::int64_t>(first_row + results_.layout.pair(slice, last()) * rules + rule), name_.column)
        .value_or(NAN);
  }

  [[nodiscard]] double value(std::size_t slice) const {
    if (gate_.bound == Gate::Bound::none) return estimate(slice);
    const auto found = model_.intervals.find({results_.layout.pair(slice, last()), gate_.metric});
    if (found == model_.intervals.end()) return NAN;
    return gate_.bound == Gate::Bound::low ? found->second.interval.low : found->second.interval.high;
  }

  const MonitorResults& results_;
  const Table& periods_;
  const std::vector<Change>& changes_;
  const Gate& gate_;
  const MonitorResults::Model& model_;
  MetricName name_ = MetricName::parse(gate_.metric);
};

}  // namespace

double MonitorResults::reference_flag_rate(const Model& model, std::size_t slice, std::size_t rule) const {
  double flagged = 0;
  double scored = 0;
  for (std::size_t period = 0; period < layout.reference; ++period) {
    flagged += at(model, slice, period, rule).flagged;
    scored += at(model, slice, period, rule).scored;
  }
  return flagged / scored;
}

std::vector<Table> tables_of(const Shared& results, const std::vector<Change>& changes) {
  std::vector<Table> tables{summary(results), points(results), periods(results), changes_table(results, changes)};
  if (results->request.uncertainty.has_intervals()) tables.push_back(intervals(results));
  return tables;
}

void add_gates(Report& report, const std::shared_ptr<const MonitorResults>& results,
               const std::vector<Change>& changes) {
  const std::vector<Gate>& gates = results->request.uncertainty.require;
  if (gates.empty()) return;
  std::vector<GateRow> rows;
  for (const MonitorResults::Model& model : results->models) {
    for (const Gate& gate : gates) {
      if (gate.in_slices && results->layout.slices.size() == 1) {
        throw InputError(fmt::format("--require \"{}\" is for slices, and there are none", gate.text), "add --by");
      }
      GateCheck(*results, report.table("periods"), changes, gate, model).add_to(rows, report.notes);
    }
  }
  auto table = keyed_table(std::move(rows), results);
  table.constant("period", results->layout.periods.back());
  table.field("gate", &GateRow::gate).field("value", &GateRow::value).field("passed", &GateRow::passed);
  table.field("slices_judged", &GateRow::slices_judged).field("slices_skipped", &GateRow::slices_skipped);
  report.tables.push_back(table.named("gates"));
}

}  // namespace scoresweep::detail
