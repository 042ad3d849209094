#include "multiclass/evaluate.hpp"

#include "multiclass/intervals.hpp"
#include "rows/downloads.hpp"
#include "rows/unit_weights.hpp"
#include "uncertainty/add_intervals.hpp"

namespace scoresweep {

std::vector<Column> matrix_columns(const Column& first, std::int64_t count, std::int64_t step) {
  std::vector<Column> columns(std::max<std::int64_t>(count, 0), first);
  for (std::int64_t i = 0; i < count; ++i) {
    columns[i].data = static_cast<const char*>(first.data) + i * step * size_of(first.type);
  }
  return columns;
}

namespace detail {
namespace {

/// Several passes read the columns, so `automatic` leaves them where they are.
Device device_for(Engine& engine, const ClassDataset& dataset) {
  Dataset sample{dataset.labels.front(), {}};
  for_each_column(dataset, [&](const Column& column) {
    if (column.memory == Memory::device) sample.labels = column;
  });
  return engine.device_for(sample);
}

/// Of the results, without their notes. A slice has only the classes and cells that occur in it, or that are listed.
std::int64_t most_bytes_of(const ClassDataset& dataset, const ClassResults& results) {
  const auto classes = static_cast<double>(results.classes.size());
  const auto slices = static_cast<double>(1 + count_slices(dataset.slicings));
  const auto rows = static_cast<double>(dataset.labels.front().size * (1 + std::ssize(dataset.slicings)));
  const double occurring = dataset.multilabel ? INFINITY : 2 * rows + slices * static_cast<double>(results.only.size());
  const double cells =
      dataset.multilabel || !results.request.confusion ? 0 : std::min(slices * classes * classes, rows);
  const auto class_bytes = static_cast<double>(sizeof(ClassSums) + results.request.at.size() * sizeof(ClassPoint));
  const double model =
      slices * sizeof(ModelSlice) + std::min(slices * classes, occurring) * class_bytes + cells * sizeof(ConfusionCell);
  return static_cast<std::int64_t>(slices * kSliceBytes + static_cast<double>(dataset.models.size()) * model);
}

/// Finds the slices that have rows and a model slice for each, which also checks the weights and slice ids. Returns the
/// exponent of the unit of the sums.
int find_slices(const ClassContext& context) {
  ClassResults& results = context.results;
  const bool weighted = context.dataset.weights.has_value();
  std::vector<FixedSum> totals;
  int exponent = unit_exponent(1);
  for (std::size_t cut = 0; cut <= context.dataset.slicings.size(); ++cut) {
    Batch batch = context.rows(cut);
    batch.truths = {{context.dataset.labels.front(), -1}};  // every row is a negative
    const LabelTotals counted = context.backend.load(batch);
    if (weighted) exponent = counted.units.negative_exponent;
    const std::size_t first = results.slices.size();
    const auto rows = [&](SliceRef place) {
      return rows_of(counted, place.segment, weighted && context.dataset.weights->are_counts);
    };
    if (cut == 0) {
      require_rows(counted);
      results.slices.push_back({{}, {}, rows({})});
    } else {
      add_slices(rows, cut, context.dataset.slicings[cut - 1].slices, results.slices);
    }
    for (const auto& slice : std::span(results.slices).subspan(first)) {
      totals.push_back(counted.totals[slice.place.segment].neg * (weighted ? 1 : to_fixed(1, exponent)));
    }
  }
  results.scale = {unit_of(exponent), unit_of(exponent)};
  for (std::size_t model = 0; model < results.models.size(); ++model) {
    for (std::size_t slice = 0; slice < totals.size(); ++slice)
      results.model_slices.push_back({model, slice, totals[slice]});
  }
  return exponent;
}

}  // namespace

Truth truth_of(const ClassDataset& dataset, std::int32_t id) {
  return dataset.multilabel ? Truth{dataset.labels[id]} : Truth{dataset.labels.front(), id};
}

Batch batch_of(const ClassDataset& dataset, std::size_t cut, CUstream_st* stream) {
  Batch batch{.rows = dataset.labels.front().size, .stream = stream};
  if (dataset.weights) batch.weights = dataset.weights->values;
  if (cut > 0) batch.segments = {dataset.slicings[cut - 1].ids, std::ssize(dataset.slicings[cut - 1].slices)};
  return batch;
}

Batch ClassContext::against_the_rest(std::span<const std::int32_t> ids, std::size_t cut) const {
  Batch batch = rows(cut);
  for (const std::int32_t id : ids) {
    batch.jobs.push_back(
        {.scores = model.scores[id], .lower = model.lower, .truth = static_cast<int>(batch.truths.size())});
    batch.truths.push_back(truth_of(dataset, id));
  }
  return batch;
}

std::vector<ModelSlice*> ClassContext::model_slices_in(std::size_t cut) const {
  std::vector<ModelSlice*> found(rows(cut).segment_count());
  for (ModelSlice& model_slice : model_slices) {
    const SliceRef place = results.slices[model_slice.slice].place;
    if (place.cut == cut) found[place.segment] = &model_slice;
  }
  return found;
}

Type common_type(const std::vector<Column>& scores) {
  Type type = scores.front().type;
  for (const Column& other : scores) type = wider_of(type, other.type);
  return type;
}

Request binary_request(const ClassRequest& request) {
  Request binary = Request::areas_only();
  binary.at = request.at;
  binary.cost = request.cost;
  binary.beta = request.beta;
  binary.bins = request.bins;
  binary.per_slice_thresholds = request.per_slice_thresholds;
  binary.uncertainty = request.uncertainty;
  return binary;
}

namespace {

/// For a checked dataset whose columns `device` can read. Throws InvalidRows.
ClassResults measure_classes(Engine& engine, Device device, const ClassDataset& dataset, const ClassRequest& request,
                             CUstream_st* stream) {
  ClassResults results{request, dataset.multilabel, dataset.classes};
  results.only = find_only(dataset, request, results.classes);
  for (const ClassModel& model : dataset.models) {
    const bool has_scores = !model.scores.empty();
    results.models.push_back(
        {model.name, has_scores, {has_scores ? common_type(model.scores) : Type{}, model.lower}, model.undefined});
  }
  results.memory = {engine.memory(), std::ssize(dataset.models), count_slices(dataset.slicings)};
  results.top_class.memory.memory = results.memory.memory;
  results.memory.add(most_bytes_of(dataset, results));
  ClassContext first{engine.backend(device), engine.workers(), dataset, dataset.models.front(), stream, results, {}};
  const int exponent = find_slices(first);
  std::vector<TopClass> tops(request.calibration ? dataset.labels.front().size : 0);
  for (std::size_t i = 0; i < dataset.models.size(); ++i) {
    const ClassContext context{
        first.backend, first.workers, dataset, dataset.models[i], stream, results, results.model_slices_of(i)};
    if (context.model.undefined) {
      std::ranges::fill(tops, TopClass{});
    } else {
      if (dataset.multilabel && !context.model.scores.empty()) results.models[i].thresholds = label_thresholds(context);
      count_classes(context, exponent, tops);
    }
    if (request.calibration) calibrate_top_class(context, tops);
    if (context.model.scores.empty() || context.model.undefined) continue;
    if (request.areas || needs_every_sweep(request) || resamples_pairs(request)) sweep_classes(context);
    if (request.areas && request.micro_areas) sweep_micro_average(context);
    if (request.ovo) sweep_class_pairs(context);
  }
  results.request.on_curve = nullptr;  // the results outlive the call, and what the function refers to
  return results;
}

}  // namespace

Report evaluate_classes(Engine& engine, const RowSet& rows, ClassRequest request) {
  ClassDataset dataset = rows.classes.value_or(ClassDataset{});
  check_shape(dataset, request);
  std::vector<Rule> rules = request.at;
  if (request.threshold_rule) rules.push_back(*request.threshold_rule);
  const bool counts_matter = request.uncertainty.has_intervals() || std::ranges::any_of(rules, is_guarantee);
  if (dataset.weights && are_unmarked_counts(dataset.weights, counts_matter, rows.stream))
    dataset.weights->are_counts = true;
  refuse_guarantees(rules, dataset.weights && !dataset.weights->are_counts, dataset.groups.has_value());
  respell_classes(dataset, request.uncertainty.require);
  const Device device = device_for(engine, dataset);
  Downloads downloads(rows.stream);
  if (device != Device::gpu || request.uncertainty.has_intervals()) dataset = downloads.fetch_all(std::move(dataset));
  try {
    const auto results =
        std::make_shared<const ClassResults>(measure_classes(engine, device, dataset, request, rows.stream));
    Report report{settings_of(device, dataset.labels.front().size), tables_of(results), notes_on(*results)};
    std::vector<Slice> lost;
    if (rows.dropped_any()) lost = note_lost_slices(dataset.slicings, results->slices, report.notes);
    if (request.uncertainty.is_asked()) {
      const auto source = class_intervals(engine, device, dataset, rows, *results);
      add_intervals(report, request.uncertainty, *source, engine, rows, std::move(lost));
    }
    if (rows.input) rows.input->add_to(report);
    return report;
  } catch (const InvalidRows&) {
    explain_invalid_rows(downloads.fetch_all(dataset));
  }
}

}  // namespace detail
}  // namespace scoresweep
