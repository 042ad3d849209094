#include "metrics/metric_names.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include <algorithm>
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// As people type it: 0.00001, not 1e-05.
std::string limit_text(double limit) {
  std::array<char, 400> digits;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), limit, std::chars_format::fixed).ptr};
}

}  // namespace

MetricName MetricName::parse(std::string_view typed) {
  const std::size_t mark = std::min(typed.find('@'), typed.size());
  const std::string_view where = trim(typed.substr(std::min(mark + 1, typed.size())));
  const std::optional<double> limit = parse_number(where);
  return {std::string(trim(typed.substr(0, mark))), limit ? limit_text(*limit) : std::string(where)};
}

MetricName MetricName::of_cell(std::string_view table, std::string_view column, std::string where) {
  const MetricName over_all{std::string(column), "all"};
  return table == "overall" && over_all.tables() == kOverallTable ? over_all
                                                                  : MetricName{over_all.column, std::move(where)};
}

Tables MetricName::tables() const {
  const Metric* metric = find_metric(column);
  if (metric == nullptr) return 0;
  if ((metric->tables & kCalibration) != 0) {
    return metric->tables & (where.empty() ? kCalibration : lower_case(where) == "all" ? kOverallTable : 0);
  }
  if (where.empty()) return metric->tables & (kSummary | kOverallTable);
  if (parse_number(where)) return metric->tables & (kPartialRoc | kPartialPr);
  if (where.starts_with("class=")) return metric->tables & kClasses;
  return metric->tables & (std::ranges::count(kAverageNames, lower_case(where)) > 0 ? kAverages : kPoints);
}

std::string where_of(const Table& table, std::int64_t row) {
  if (table.has("average")) return std::string(table.text(row, "average"));
  if (table.has("class")) {
    const std::string rule = table.has("rule") ? fmt::format("{}@", table.text(row, "rule")) : "";
    return fmt::format("{}class={}", rule, table.text(row, "class"));
  }
  if (table.has("rule")) return std::string(table.text(row, "rule"));
  for (const std::string_view limit : {"max_fpr", "min_recall"}) {
    if (table.has(limit)) return limit_text(table.number(row, limit).value_or(0));
  }
  return {};
}

std::string meaning_of(std::string_view where) {
  constexpr std::string_view kClass = "class=";
  if (where.starts_with(kClass)) return std::string(kClass) + plain_spelling(where.substr(kClass.size()));
  const std::string_view rule = where.substr(0, where.find('@'));
  const auto parts = split(rule, '=');
  const auto number = parts.size() == 2 ? parse_number(parts[1]) : std::nullopt;
  const std::string rest = rule.size() < where.size() ? '@' + meaning_of(where.substr(rule.size() + 1)) : "";
  return replaced(lower_case(number ? parts[0] : trim(rule)), '_', "-") +
         (number ? fmt::format("={}", *number + 0.0) : "") + rest;
}

}  // namespace scoresweep::detail
