#include "request/resolve.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include <scoresweep/error.hpp>

#include "metrics/metric_names.hpp"
#include "request/rules.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// A need that a gate can meet by itself, and the member of a request that meets it.
template <class AnyRequest>
using Switch = std::pair<Needs, bool AnyRequest::*>;

/// What differs between the two kinds of request.
template <class AnyRequest>
struct Evaluation;

template <>
struct Evaluation<Request> {
  static constexpr Tables kTables = kSummary | kPoints | kPartialRoc | kPartialPr | kCalibration;
  static constexpr std::array kSwitches{Switch<Request>{kNeedsHull, &Request::hull},
                                        Switch<Request>{kNeedsCalibration, &Request::calibration},
                                        Switch<Request>{kNeedsInterpolation, &Request::pr_auc_interpolated}};
  static constexpr std::string_view kExampleOfPoint = "fpr=0.01";
  static constexpr std::string_view kAdvice =
      "name a column, such as roc_auc, or one at a point or limit, such as recall@fpr=0.01 or mcclish@0.1";
};

template <>
struct Evaluation<ClassRequest> {
  static constexpr Tables kTables = kOverallTable | kClasses | kAverages | kPoints | kCalibration;
  static constexpr std::array kSwitches{Switch<ClassRequest>{kNeedsOvo, &ClassRequest::ovo},
                                        Switch<ClassRequest>{kNeedsCalibration, &ClassRequest::calibration},
                                        Switch<ClassRequest>{kNeedsAreas, &ClassRequest::areas}};
  static constexpr std::string_view kExampleOfPoint = "fpr=0.01@class=NAME";
  static constexpr std::string_view kAdvice = "name a column, such as accuracy, f1@macro or recall@class=severe";
};

template <class AnyRequest>
Needs shared_needs_met_by(const AnyRequest& request) {
  Needs met = (request.cost ? kNeedsCost : 0) | (request.beta ? kNeedsBeta : 0);
  for (const auto& [need, member] : Evaluation<AnyRequest>::kSwitches) met |= request.*member ? need : 0;
  return met;
}

/// Returns the rule as the report will spell it.
std::string add_rule(std::vector<Rule>& rules, std::string_view typed) {
  const auto found =
      std::ranges::find(rules, meaning_of(typed), [](const Rule& rule) { return meaning_of(rule.text); });
  return found != rules.end() ? found->text : rules.emplace_back(typed).text;
}

/// Adds the limit to the partial area that it belongs to. False if it is out of range for those in `tables`.
bool add_limit(Request& request, double limit, Tables tables, const MetricName& name) {
  const auto having = [&](bool roc, bool pr) { return tables & ((roc ? kPartialRoc : 0) | (pr ? kPartialPr : 0)); };
  const Tables asked =
      having(std::ranges::count(request.max_fpr, limit) > 0, std::ranges::count(request.min_recall, limit) > 0);
  const Tables table = asked != 0 ? asked : having(limit > 0 && limit <= 1, limit >= 0 && limit < 1);
  if (table == (kPartialRoc | kPartialPr)) {
    throw InputError(fmt::format("\"{}\" is both a partial ROC area and a partial PR area", name.text()),
                     "name raw or mcclish for the first, and step for the second");
  }
  if (asked == 0 && table != 0) (table == kPartialRoc ? request.max_fpr : request.min_recall).push_back(limit);
  return table != 0;
}

/// These two add the row that a name is for, which lies in `tables`. They return its `where` as the report will spell
/// it, or none if there can be no such row.
std::optional<std::string> add_row(Request& request, const MetricName& name, Tables tables) {
  if (const std::optional<double> limit = parse_number(name.where)) {
    return add_limit(request, *limit, tables, name) ? std::optional(name.where) : std::nullopt;
  }
  if (tables != kPoints) return name.where;
  for (const ChosenThreshold& chosen : request.thresholds_from) {
    if (meaning_of(chosen.rule) == meaning_of(name.where)) return chosen.rule;
  }
  std::vector<Rule> rules = rules_of(request);
  const std::size_t before = rules.size();
  std::string spelled = add_rule(rules, name.where);
  if (rules.size() > before) request.at = std::move(rules);
  return spelled;
}

std::optional<std::string> add_row(ClassRequest& request, const MetricName& name, Tables tables) {
  if (tables != kPoints) return tables == kClasses ? name.where : meaning_of(name.where);
  const std::size_t end = name.where.find("@class=");
  if (end == std::string::npos) return std::nullopt;
  return add_rule(request.at, name.where.substr(0, end)) + name.where.substr(end);
}

/// What to do about a name that no table would have.
template <class AnyRequest>
std::string advice_on(const Metric* metric, const AnyRequest& request) {
  const Tables tables = metric == nullptr ? 0 : metric->tables & Evaluation<AnyRequest>::kTables;
  if (tables == 0) return std::string(Evaluation<AnyRequest>::kAdvice);
  const Needs unmet = metric->needs & ~needs_met_by(request);
  if ((unmet & kNeedsCost) != 0) return "add --cost, such as --cost fn=100,fp=5";
  if ((unmet & kNeedsBeta) != 0) return "add --beta, such as --beta 2";
  if ((unmet & kNeedsTop) != 0) return "add --top";
  std::set<std::string> examples;
  for (const std::string_view where : std::initializer_list<std::string_view>{
           "", "macro", "class=NAME", Evaluation<AnyRequest>::kExampleOfPoint, tables == kPartialPr ? "0.8" : "0.1"}) {
    const MetricName example{std::string(metric->name), std::string(where)};
    if ((example.tables() & tables) != 0) examples.insert(example.text());
  }
  return fmt::format("type it like {}", fmt::join(examples, " or "));
}

/// Makes the request give a metric, and returns its name as the report will spell it.
template <class AnyRequest>
std::string provide(const std::string& typed, AnyRequest& request) {
  const MetricName name = MetricName::parse(typed);
  const Metric* metric = find_metric(name.column);
  if (const Tables tables = name.tables() & Evaluation<AnyRequest>::kTables; tables != 0) {
    for (const auto& [need, member] : Evaluation<AnyRequest>::kSwitches) request.*member |= (metric->needs & need) != 0;
    // Only the rows can tell whether there are groups.
    if (metric->is_available(needs_met_by(request) | kNeedsGroups)) {
      const std::optional<std::string> where = add_row(request, name, tables);
      request.validate();
      if (where) return MetricName{name.column, *where}.text();
    }
  }
  throw InputError(fmt::format("there is no metric \"{}\"", typed), advice_on(metric, request));
}

template <class AnyRequest>
AnyRequest with_needs_of_gates(AnyRequest request) {
  request.validate();
  for (Gate& gate : request.uncertainty.require) {
    try {
      gate.metric = provide(gate.metric, request);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--require \"{}\": {}", gate.text, error.what()));
    }
  }
  return request;
}

}  // namespace

Request resolve(Request request) { return with_needs_of_gates(std::move(request)); }

ClassRequest resolve(ClassRequest request) {
  request = with_needs_of_gates(std::move(request));
  if (request.threshold_rule && request.threshold_rule->kind == Rule::Kind::threshold) {
    request.threshold = request.threshold_rule->value;  // This rule chooses nothing.
    request.threshold_rule.reset();
  }
  return request;
}

Needs needs_met_by(const Request& request) { return shared_needs_met_by(request) | kNeedsAreas; }
Needs needs_met_by(const ClassRequest& request) { return shared_needs_met_by(request) | (request.top ? kNeedsTop : 0); }

}  // namespace scoresweep::detail
