// The names and columns of the tables of classes.
#include <algorithm>

#include "engine/table_builder.hpp"
#include "metrics/metric_names.hpp"
#include "multiclass/results.hpp"
#include "request/resolve.hpp"

namespace scoresweep::detail {
namespace {

using Shared = std::shared_ptr<const ClassResults>;

struct ClassRow {
  const ClassResults& results;
  const ModelSlice& model_slice;
  const Slice& slice;
  std::size_t item;  // within the model slice
  std::size_t row;

  [[nodiscard]] const ClassResults::Model& model() const { return results.models[model_slice.model]; }
  [[nodiscard]] std::string_view model_name() const { return model().name; }
  [[nodiscard]] bool can_have(const Metric& metric) const {
    return metric.role == Metric::Role::sample || !model().undefined;
  }

  [[nodiscard]] std::string_view name(std::int32_t id) const { return results.classes[id]; }
  [[nodiscard]] const ClassSums& listed(std::size_t index) const {
    return model_slice.classes[model_slice.listed[index]];
  }
  [[nodiscard]] double reported(double count) const { return results.scale.positive().of(count); }
};

/// Each model slice has its own number of rows.
struct ClassRows {
  Shared results;
  std::shared_ptr<const std::vector<std::size_t>> starts;  // by model slice, and then the end

  [[nodiscard]] std::size_t size() const { return starts->back(); }
  ClassRow operator[](std::size_t row) const {
    const auto number = std::ranges::upper_bound(*starts, row) - starts->begin() - 1;
    const ModelSlice& model_slice = results->model_slices[number];
    return {*results, model_slice, results->slices[model_slice.slice].slice, row - (*starts)[number], row};
  }
};

template <class Size>
TableBuilder<ClassRows> table_of(const Shared& results, Size size) {
  const auto starts = std::make_shared<std::vector<std::size_t>>(1);
  for (const ModelSlice& model_slice : results->model_slices) starts->push_back(starts->back() + size(model_slice));
  return {{results, starts}, needs_met_by(results->request) & ~(results->has_areas() ? 0 : kNeedsAreas)};
}

template <class Areas>
void add_areas(TableBuilder<ClassRows>& table, const Areas& areas) {
  table.add_metric("roc_auc", [areas](const ClassRow& row) { return areas(row).roc_auc; });
  table.add_metric("average_precision", [areas](const ClassRow& row) { return areas(row).average_precision; });
}

Table overall(const Shared& results) {
  const auto all = std::make_shared<std::vector<Agreement>>();
  for (const ModelSlice& model_slice : results->model_slices) all->push_back(agreement_of(model_slice));
  auto table = table_of(results, [](const ModelSlice&) { return 1; });
  const auto add = [&](std::string_view name, double (Agreement::*formula)() const) {
    table.add_metric(name, [all, formula](const ClassRow& row) { return ((*all)[row.row].*formula)(); });
  };
  table.add_metric("rows", [](const ClassRow& row) { return row.results.slices[row.model_slice.slice].rows; });
  if (results->multilabel) {
    table.add_metric("accuracy",
                     [all](const ClassRow& row) { return (*all)[row.row].share(row.model_slice.row_sums[kAllRight]); });
    table.add_metric("hamming_loss", [all](const ClassRow& row) {
      return (*all)[row.row].hamming_loss(static_cast<double>(row.results.classes.size()));
    });
    for (const auto& [name, rate] : {std::pair{"any_recall", &Confusion::recall},
                                     {"any_fpr", &Confusion::fpr},
                                     {"any_precision", &Confusion::precision}}) {
      table.add_metric(name, [rate](const ClassRow& row) { return (any_label(row.results, row.model_slice).*rate)(); });
    }
    table.add("score_type", [](const ClassRow& row) {
      return row.model().has_scores ? Value{name_of(row.model().order.type)} : Value{};
    });
    table.add("lower",
              [](const ClassRow& row) { return row.model().has_scores ? Value{row.model().order.lower} : Value{}; });
    return table.finish("overall");
  }
  add("accuracy", &Agreement::accuracy);
  add("balanced_accuracy", &Agreement::balanced_accuracy);
  add("balanced_accuracy_adjusted", &Agreement::balanced_accuracy_adjusted);
  add("mcc", &Agreement::mcc);
  add("kappa", &Agreement::kappa);
  table.add_metric("top_accuracy", [all](const ClassRow& row) {
    return row.model().has_scores ? (*all)[row.row].share(row.model_slice.row_sums[kTopHits]) : NAN;
  });
  const auto add_loss = [&](std::string_view name, RowSum sum, double unit) {
    table.add_metric(name, [all, sum, unit](const ClassRow& row) {
      return row.model_slice.row_sums[kNotProbabilities] > 0
                 ? NAN
                 : (*all)[row.row].share(row.model_slice.row_sums[sum]) * unit;
    });
  };
  add_loss("log_loss", kLogLoss, kLogLossUnit);
  add_loss("brier", kBrier, static_cast<double>(results->classes.size()));
  table.add_metric("roc_auc_ovo", [](const ClassRow& row) { return row.model_slice.roc_auc_ovo; });
  return table.finish("overall");
}

Table classes(const Shared& results) {
  auto table = table_of(results, [](const ModelSlice& model_slice) { return model_slice.listed.size(); });
  table.add("class", [](const ClassRow& row) { return row.name(row.listed(row.item).id); });
  if (results->multilabel) {
    table.add_metric("threshold", [](const ClassRow& row) {
      return row.model().has_scores ? row.model().thresholds[row.listed(row.item).id] : NAN;
    });
  }
  table.add_metric("support",
                   [](const ClassRow& row) { return row.reported(to_double(row.listed(row.item).support, true)); });
  for (const std::string_view name : {"tp", "fp", "fn", "precision", "recall", "f1", "fbeta", "specificity"}) {
    table.add_point_metric(metric_named(name), {.beta = results->request.beta}, [](const ClassRow& row) {
      return row.results.confusion(row.model_slice, row.listed(row.item));
    });
  }
  add_areas(table, [](const ClassRow& row) { return row.listed(row.item).areas; });
  return table.finish("classes");
}

Table averages(const Shared& results) {
  const std::size_t kinds = kAverageNames.size() - (results->multilabel ? 0 : 1);
  const auto all = std::make_shared<std::vector<Average>>();
  for (const ModelSlice& model_slice : results->model_slices) {
    for (std::size_t kind = 0; kind < kinds; ++kind) {
      all->push_back(average_of(*results, model_slice, static_cast<Averaging>(kind)));
    }
  }
  auto table = table_of(results, [&](const ModelSlice&) { return kinds; });
  table.add("average", [](const ClassRow& row) { return kAverageNames[row.item]; });
  for (std::size_t rate = 0; const std::string_view name : {"precision", "recall", "f1", "fbeta"}) {
    table.add_metric(name, [all, rate = rate++](const ClassRow& row) { return (*all)[row.row].rates[rate]; });
  }
  add_areas(table, [all](const ClassRow& row) { return (*all)[row.row].areas; });
  return table.finish("averages");
}

Table confusion(const Shared& results) {
  auto table = table_of(results, [](const ModelSlice& model_slice) { return model_slice.cells.size(); });
  table.add("actual", [](const ClassRow& row) { return row.name(row.model_slice.cells[row.item].actual); });
  table.add("predicted", [](const ClassRow& row) { return row.name(row.model_slice.cells[row.item].predicted); });
  table.add_metric("count", [](const ClassRow& row) { return row.reported(row.model_slice.cells[row.item].count); });
  table.add_metric("share_of_actual", [](const ClassRow& row) {
    const ConfusionCell& cell = row.model_slice.cells[row.item];
    return cell.count / to_double(row.model_slice.find(cell.actual)->support, true);
  });
  return table.finish("confusion");
}

Table points(const Shared& results) {
  const std::size_t rules = results->rules.size();
  const auto point = [rules](const ClassRow& row) -> const ClassPoint& {
    return row.listed(row.item / rules).points[row.item % rules];
  };
  auto table = table_of(results, [&](const ModelSlice& model_slice) {
    return results->models[model_slice.model].has_scores ? model_slice.listed.size() * rules : 0;
  });
  table.add("class", [rules](const ClassRow& row) { return row.name(row.listed(row.item / rules).id); });
  table.add("rule", [rules](const ClassRow& row) { return std::string_view(row.results.rules[row.item % rules]); });
  table.add_metric("threshold", [point](const ClassRow& row) { return point(row).threshold; });
  table.add_point_metrics({results->request.cost, results->request.beta},
                          [point](const ClassRow& row) { return point(row).confusion; });
  table.add("resolved", [](const ClassRow&) { return true; });  // as in a binary report, and there is no scenario
  table.add("score_type", [](const ClassRow& row) { return name_of(row.model().order.type); });
  table.add("lower", [](const ClassRow& row) { return row.model().order.lower; });
  return table.finish("points");
}

}  // namespace

std::vector<Table> tables_of(const Shared& results) {
  std::vector<Table> tables = {overall(results), classes(results), averages(results)};
  if (results->request.confusion && !results->multilabel) tables.push_back(confusion(results));
  if (!results->rules.empty()) tables.push_back(points(results));
  if (!results->request.calibration) return tables;
  for (Table& table : tables_of(std::shared_ptr<const Results>(results, &results->top_class))) {
    if (table.name() != "summary") tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace scoresweep::detail
