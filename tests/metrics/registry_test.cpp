// The registry against real reports, since gates trust it to say which tables have which metrics.
#include "metrics/registry.hpp"

#include <gtest/gtest.h>

#include <map>

#include <scoresweep/scoresweep.hpp>

namespace scoresweep::detail {
namespace {

/// Between them, these have every column that a gate can name.
std::vector<Report> full_reports() {
  const std::vector<std::uint8_t> labels = {0, 1};
  const std::vector<float> scores = {0.25F, 0.75F};
  const std::vector<std::int32_t> groups = {0, 0};
  const Cost cost{2, 1};
  const Dataset binary{
      .labels = column(labels), .models = {{"m", column(scores)}}, .groups = Groups{column(groups), 1}};
  const ClassDataset multiclass{{"a", "b"}, {column(labels)}, {{"m", {column(scores), column(scores)}}}};
  const ClassDataset multilabel{{"a", "b"}, {column(labels), column(labels)}, multiclass.models, true};
  Evaluator evaluator({Device::cpu, 1});
  return {
      evaluator.evaluate(
          binary, {.cost = cost, .beta = 2, .max_fpr = {0.5}, .min_recall = {0.5}, .hull = true, .calibration = true}),
      evaluator.evaluate_classes(
          multiclass, {.top = 1, .ovo = true, .calibration = true, .at = {"max-f1"}, .cost = cost, .beta = 2}),
      evaluator.evaluate_classes(multilabel, {.threshold_rule = Rule("max-f1")})};
}

TEST(Registry, EachMetricIsInExactlyTheTablesThatItDeclares) {
  std::map<std::string_view, Tables> found;
  for (const Report& report : full_reports()) {
    for (const Table& table : report.tables) {
      for (const Table::Field& field : table.fields()) found[field.name] |= table_named(table.name());
    }
  }
  for (const Metric& metric : all_metrics()) {
    EXPECT_EQ(found[metric.name], metric.tables) << metric.name;
    EXPECT_EQ(find_metric(metric.name), &metric) << metric.name << " is declared twice";
  }
}

}  // namespace
}  // namespace scoresweep::detail
