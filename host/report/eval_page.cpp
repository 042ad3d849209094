// The HTML page of `eval`.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "metrics/hull.hpp"
#include "metrics/resolution.hpp"
#include "report/eval_document.hpp"
#include "report/eval_tables.hpp"
#include "report/html.hpp"
#include "report/page.hpp"
#include "report/uncertainty_sections.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kMostModels = 30;

/// The best model in the first scenario, at the rule that would be deployed.
RowKey recommended(const EvalTables& tables) {
  RowKey at{.model = tables.ranking.front(), .scenario = tables.summary.scenarios() > 1 ? 1 : 0};
  if (!tables.summary.number(at, "positives")) at.scenario = 0;
  at.key = tables.deployed_rule(at);
  return at;
}

std::string flags(const EvalTables& tables, RowKey point) {
  if (!tables.points.number(point, "threshold")) return "nothing";
  return "scores " + replaced(tables.condition(point), ' ', "\u00a0");  // no line ends with the sign
}

void add_answer(Page& page, const EvalTables& tables, RowKey at) {
  const RowKey subject{at.model, 0, at.scenario};
  const auto area = [&](std::string_view field) { return tables.summary.shown(subject, field, decimal); };
  const auto outcome = [&](std::string_view field) { return tables.points.number(at, field); };
  const std::string model = mention(tables.model_name()(at));
  const std::string rank = tables.several_models() && tables.summary.number({at.model}, "average_precision")
                               ? fmt::format("It has the highest average precision of {}, as observed. ",
                                             counted(tables.summary.models(), "model"))
                               : "";
  if (!tables.points || !outcome("tp")) {
    page.answer = {Heading{model}, Paragraph{rank + "There is no operating point."}};
    page.tiles = {{"average precision", area("average_precision")}, {"ROC-AUC", area("roc_auc")}};
    explain_ranges(page.answer, tables, {&subject, 1}, {});
    return;
  }
  const std::string_view daily = tables.request.volume && at.scenario > 0 ? " a day" : "";
  const bool typed_prevalence = at.scenario > 0 && !tables.request.prevalence.empty();
  const auto total = [&](std::string_view field) { return tables.summary.number(subject, field).value_or(0); };
  page.answer = {Heading{fmt::format("{} catches {} of positives when it flags {}", model, percent(outcome("recall")),
                                     flags(tables, at))},
                 Paragraph{fmt::format("{}This is the rule {}, on {} rows{}, of which {} are positive.", rank,
                                       mention(tables.rule_name()(at)), amount(total("positives") + total("negatives")),
                                       at.scenario == 0 && tables.is_weighted() ? " by weight" : daily,
                                       (typed_prevalence ? plain_percent : percent)(total("prevalence")))}};
  for (const auto& [caption, field] :
       {std::pair{"caught", "tp"}, {"missed", "fn"}, {"false alarms", "fp"}, {"cost", "cost"}}) {
    if (tables.points.has(field))
      page.tiles.push_back({fmt::format("{}{}", caption, daily), tables.points.shown(at, field, amount)});
  }
  page.tiles.insert(page.tiles.end(), {{"precision", tables.points.shown(at, "precision", percent)},
                                       {"average precision", area("average_precision")}});
  explain_ranges(page.answer, tables, {&subject, 1}, {&at, 1});
}

JsonObject rates(Counts point) { return {{"recall", Value(point.pos)}, {"fpr", Value(point.neg)}}; }

/// Where a point has too few false alarms, the sliders show its figures at these FPRs.
void add_shifts(JsonObject& stop, const EvalTables& tables, double fpr) {
  const double one = 1 / tables.test_negatives;
  if (fpr >= kResolvingFalseAlarms / tables.test_negatives) return;
  const auto at = [&](Shift shift) { return Value(std::clamp(shifted(fpr, shift, 1, one), 0.0, 1.0)); };
  stop.emplace("shifts", Json::list(std::array{Shift::one_more, Shift::fewest, Shift::most}, at));
}

Json hull_of(const std::vector<SketchPoint>& sketch) {
  std::vector<Counts> hull(sketch.size() + 2);
  std::int64_t size = 1;
  for (const SketchPoint& point : sketch) size = extend_hull(hull.data(), size, {point.recall, point.fpr});
  hull.resize(extend_hull(hull.data(), size, {1, 1}));
  return Json::list(hull, rates);
}

void add_curve(JsonObject& own, const EvalTables& tables, RowKey at, const std::vector<SketchPoint>& sketch) {
  const ScoreOrder order = order_of(tables.summary, {at.model});
  own.emplace("curve", Json::list(sketch, [&](const SketchPoint& point) {
                JsonObject stop = rates({point.recall, point.fpr});
                stop.insert({{"threshold", Value(point.threshold)},
                             {"flags", "scores " + flag_condition(point.threshold, order)},
                             {"above", rates({point.recall_above, point.fpr_above})}});
                add_shifts(stop, tables, point.fpr);
                return stop;
              }));
  own.emplace("points", Json::list(std::views::iota(std::int64_t{0}, tables.points.keys()), [&](std::int64_t rule) {
                const RowKey point{at.model, 0, at.scenario, rule};
                JsonObject stop = fields_of(tables.points, point, {"rule", "threshold", "recall", "fpr"});
                stop.emplace("flags", flags(tables, point));
                if (tables.points.number(point, "threshold"))
                  add_shifts(stop, tables, tables.points.number(point, "fpr").value_or(1));
                return stop;
              }));
  if (tables.request.hull) own.emplace("hull", hull_of(sketch));
}

/// The sliders start at the first value of each list. The last is as observed.
void add_slider_stops(JsonObject& data, const EvalTables& tables, RowKey at) {
  std::vector<std::int64_t> scenarios;
  for (std::int64_t scenario = 1; scenario <= tables.summary.scenarios(); ++scenario)
    scenarios.push_back(scenario % tables.summary.scenarios());
  const auto observed = [&](std::string_view field) { return tables.summary.number({}, field).value_or(0); };
  const double rows = observed("positives") + observed("negatives");
  // Where each row has its own cost, the rates of a threshold do not give its total.
  if (const std::optional<Cost>& cost = tables.request.cost; cost && !cost->names_a_column()) {
    data.emplace("cost", JsonObject{{"fn", Value(cost->fn)}, {"fp", Value(cost->fp)}});
  }
  data.insert({{"prevalences", Json::list(scenarios,
                                          [&](std::int64_t scenario) {
                                            return tables.summary.cell({.scenario = scenario}, "prevalence");
                                          })},
               {"volumes", Json::list(std::array{tables.request.volume.value_or(rows), rows},
                                      [](double volume) { return Value(volume); })},
               {"daily", Value(tables.request.volume.has_value())},
               {"rule", Value(at.key)},
               {"resolving_false_alarms", Value(kResolvingFalseAlarms)},
               {"recall_error", Value(1.0 / SketchPoint::kRecallSteps)}});
}

/// What the slices are ordered by, so that the charts show why.
std::vector<ChartData::Metric> slice_metrics(const EvalTables& tables) {
  if (!tables.points) return {{"roc_auc", tables.summary, "roc_auc"}};
  const std::int64_t rule = tables.deployed_rule({tables.ranking.front()});
  const std::string at = '@' + tables.rule_name()({.key = rule});
  return {{"recall" + at, tables.points, "recall", rule}, {"fpr" + at, tables.points, "fpr", rule}};
}

}  // namespace

std::string html_page(const Report& report, const Request& request, Length length) {
  const EvalTables tables(report, request, length);
  const RowKey at = recommended(tables);
  Page page{"eval", eval_document(report, request, length)};
  add_answer(page, tables, at);
  if (!report.sketch) {
    page.answer.emplace_back(Paragraph{"For curves and sliders, evaluate with sketch=True.", Paragraph::Tone::aside});
  }
  lead_with_verdict(page.answer, report, request.uncertainty);
  const ChartData charts(
      report, tables.ranking,
      {{"average_precision", tables.summary, "average_precision"}, {"roc_auc", tables.summary, "roc_auc"}});
  const bool has_curves = report.sketch && tables.summary.number({at.model}, "roc_auc");
  page.data = charts.compose(kMostModels, [&](JsonObject& own, std::int64_t model) {
    own.emplace("slices",
                charts.slices(model, worst_slices(tables, model, ChartData::kMostSlices), slice_metrics(tables)));
    if (has_curves) add_curve(own, tables, {model, 0, at.scenario}, report.sketch(model));
  });
  if (has_curves) add_slider_stops(page.data, tables, at);
  return render_html(std::move(page), report);
}

}  // namespace scoresweep::detail
