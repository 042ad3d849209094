// Asks binary questions of a model of classes: each class against the rest, against each other class, all at once for
// the micro average, and the top class.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include <scoresweep/error.hpp>

#include "engine/sketch.hpp"
#include "multiclass/evaluate.hpp"
#include "rows/downloads.hpp"
#include "rows/extents.hpp"
#include "support/buffer.hpp"
#include "support/sorted.hpp"

namespace scoresweep::detail {
namespace {

class ClassSource : public RowSource {
 public:
  ClassSource(const ClassContext& context, std::span<const std::int32_t> ids) : context_(context), ids_(ids) {}

  LabelTotals load(Cut cut) override {
    batch_ = context_.against_the_rest(ids_, cut);
    return context_.backend.load(batch_);
  }
  SweepResult measure(const SweepQuery& query) override { return context_.backend.measure(query); }

 private:
  const ClassContext& context_;
  std::span<const std::int32_t> ids_;
  Batch batch_;
};

/// A batch has a sweep for each class in each slice, empty or not, so many slices take few classes at a time.
template <class Visit>
void for_each_group(const ClassContext& context, std::span<const std::int32_t> ids, Visit visit) {
  constexpr std::size_t kMostSweeps = 1 << 18;
  constexpr std::size_t kMostSweepsWithEdges = 1 << 12;
  const std::size_t slices = 1 + count_slices(context.dataset.slicings);
  const std::size_t most =
      (context.results.request.uncertainty.may_resample() ? kMostSweepsWithEdges : kMostSweeps) / slices + 1;
  for (std::size_t first = 0; first < ids.size(); first += most)
    visit(ids.subspan(first, std::min(most, ids.size() - first)));
}

/// Calls `visit` with each of the model slice's classes that is among `ids`, and its position there.
template <class Visit>
void for_each_among(ModelSlice& model_slice, std::span<const std::int32_t> ids, Visit visit) {
  auto sums = std::ranges::lower_bound(model_slice.classes, ids.front(), {}, &ClassSums::id);
  for (; sums != model_slice.classes.end() && sums->id <= ids.back(); ++sums) {
    if (const std::size_t job = position_in(ids, sums->id); ids[job] == sums->id) visit(*sums, job);
  }
}

void keep_notes(const ClassContext& context, const Results::Model& job, const Results::NamedSlice& slice,
                const ClassSums& sums) {
  for (Note& note : notes_on_points(job, slice)) {
    note.model = context.model.name;
    note.class_name = context.results.classes[sums.id];
    context.results.memory.add({&note, 1});
    context.results.point_notes.push_back(std::move(note));
  }
}

/// Sweeps each of these classes against the rest, as a model that has the name of its class.
std::shared_ptr<const Measurement> measure_group(const ClassContext& context, std::span<const std::int32_t> ids,
                                                 const Request& request, std::vector<Slicing> slicings = {}) {
  Dataset schema{{}, {}, context.dataset.weights, std::move(slicings)};
  for (const std::int32_t id : ids)
    schema.models.push_back({context.results.classes[id], context.model.scores[id], context.model.lower});
  ClassSource source(context, ids);
  return std::make_shared<const Measurement>(source, schema, request);
}

/// The piece's model is the name of its class.
void send_class_curve(const ClassContext& context, const CurvePiece& piece) {
  std::string title = "class";
  while (std::ranges::count(piece.slice_columns, title) > 0) title += '_';
  Slice slice = piece.slice;
  slice.emplace(slice.begin(), title, piece.model);
  std::vector<std::string> columns = {title};
  columns.insert(columns.end(), piece.slice_columns.begin(), piece.slice_columns.end());
  context.results.request.on_curve(
      {context.model.name, slice, piece.positives, piece.negatives, piece.threshold, piece.tp, piece.fp, columns});
}

void sweep_group(const ClassContext& context, std::span<const std::int32_t> ids) {
  Request request = binary_request(context.results.request);
  if (context.results.request.on_curve) request.on_curve = std::bind_front(send_class_curve, std::cref(context));
  const auto measured = measure_group(context, ids, request, context.dataset.slicings);
  const Plan& plan = measured->plan();
  context.results.rules.clear();
  for (const PointRule& rule : plan.rules()) context.results.rules.push_back(rule.text);
  for (ModelSlice& model_slice : context.model_slices) {
    Results::NamedSlice slice = context.results.slices[model_slice.slice];
    for_each_among(model_slice, ids, [&](ClassSums& sums, std::size_t job) {
      slice.place.truth = job;
      if (request.uncertainty.has_intervals()) {
        sums.squared_losses = {measured->area(job, slice.place, {Area::Kind::positives_squared_loss}),
                               measured->area(job, slice.place, {Area::Kind::negatives_squared_loss})};
      }
      keep_sweep(*measured, job, slice.place, sums);
      if (request.uncertainty.may_resample()) sums.edges = measured->edges(job, slice.place);
      if (!plan.rules().empty() && model_slice.lists(sums.id)) keep_notes(context, {measured, job}, slice, sums);
    });
  }
}

/// Appends the threshold that a rule chooses for each of these labels, on all rows.
void choose_thresholds(const ClassContext& context, const Rule& rule, std::span<const std::int32_t> ids,
                       std::vector<double>& thresholds) {
  Request request = binary_request(context.results.request);
  request.at = {rule};
  const auto measured = measure_group(context, ids, request);
  for (std::size_t job = 0; job < ids.size(); ++job) {
    const auto point =
        measured->point(job, {.truth = job}, measured->plan().scenarios().front(), measured->plan().rules().front());
    const bool flags = point && point->key != kFlagNothing;
    thresholds.push_back(flags ? measured->order(job).threshold(point->key) : NAN);
    if (flags) continue;
    context.results.point_notes.push_back(
        {.message = point ? "--threshold flags nothing for this label"
                          : "--threshold needs true and false rows of a label, so this one is never predicted",
         .model = context.model.name,
         .rule = rule.text,
         .class_name = context.results.classes[ids[job]]});
  }
}

/// Each row's share of the weight of its class in its slice.
std::vector<double> shares_of_class(const ClassContext& context, std::size_t cut,
                                    std::span<ModelSlice* const> model_slices) {
  Batch rows = context.rows(cut);
  Column labels = context.dataset.labels.front();
  Downloads downloads(context.stream);
  downloads.fetch(labels);
  if (rows.weights) downloads.fetch(*rows.weights);
  if (rows.segments) downloads.fetch(rows.segments->ids);
  std::vector<double> shares(rows.rows);
  for (std::int64_t row = 0; row < rows.rows; ++row) {
    const double weight = rows.weights ? value_at(*rows.weights, row) : 1;
    if (weight == 0) continue;
    const ModelSlice& model_slice = *model_slices[rows.segments ? value_at<std::int64_t>(rows.segments->ids, row) : 0];
    const FixedSum support = model_slice.find(value_at<std::int32_t>(labels, row))->support;
    shares[row] = weight / context.results.scale.positive().of(to_double(support, true));
  }
  return shares;
}

/// Bin edges are rounded to the type of the scores, so they go back to it.
Column scores_in(Type type, std::span<const TopClass> tops, Buffer& memory) {
  const std::int64_t width = size_of(type);
  char* const scores = memory.reserve<char>(std::ssize(tops) * width);
  for (std::int64_t row = 0; row < std::ssize(tops); ++row) put_score(tops[row].score, type, scores + row * width);
  return {scores, type, std::ssize(tops)};
}

/// The cells of some classes as one long column, row after row or else class after class.
class MicroCells {
 public:
  MicroCells(const ClassContext& context, std::vector<std::int32_t> ids, bool by_row)
      : workers_(context.workers),
        downloads_(context.stream),
        ids_(std::move(ids)),
        rows_(context.dataset.labels.front().size),
        row_step_(by_row ? std::ssize(ids_) : 1),
        class_step_(by_row ? 1 : rows_) {}

  [[nodiscard]] std::int64_t size() const { return rows_ * std::ssize(ids_); }

  /// The matrix itself, if its columns lie in memory as these cells do.
  [[nodiscard]] std::optional<Column> in_place(const std::vector<Column>& columns) const {
    const Column& first = columns[ids_.front()];
    const std::vector<Column> expected = matrix_columns(first, std::ssize(ids_), class_step_);
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      const Column& own = columns[ids_[i]];
      if (own.data != expected[i].data || own.type != first.type || own.stride != row_step_) return std::nullopt;
    }
    return Column{first.data, first.type, size(), 1, first.memory};
  }

  template <class T>
  Column gather(std::vector<Column> columns) {
    if (const auto whole = in_place(columns)) return *whole;
    for (const std::int32_t id : ids_) downloads_.fetch(columns[id]);
    return fill<T>(
        [&](std::int64_t row) { return [&, row](std::int32_t id) { return value_at<T>(columns[id], row); }; });
  }

  /// A column whose cells are `cell(value, id)`, where `value` is that of the cell's row in `source`.
  template <class T, class Value, class Cell>
  Column spread(Column source, Cell cell) {
    downloads_.fetch(source);
    return fill<T>([&](std::int64_t row) {
      return [&, value = value_at<Value>(source, row)](std::int32_t id) { return cell(value, id); };
    });
  }

 private:
  template <class T, class CellsOfRow>
  Column fill(CellsOfRow cells_of_row) {
    constexpr std::int64_t kRows = 1024;
    T* const cells = buffers_.emplace_back().reserve<T>(size());
    const std::span<const std::int32_t> ids = ids_;
    workers_.run((rows_ + kRows - 1) / kRows, [&](std::int64_t task, int) {
      const std::int64_t first = task * kRows;
      const std::int64_t last = std::min(rows_, first + kRows);
      if (class_step_ == 1) {
        for (std::int64_t row = first; row < last; ++row) {
          std::ranges::transform(ids, cells + row * row_step_, cells_of_row(row));
        }
        return;
      }
      for (std::int64_t i = 0; i < std::ssize(ids); ++i) {
        for (std::int64_t row = first; row < last; ++row) cells[i * class_step_ + row] = cells_of_row(row)(ids[i]);
      }
    });
    return {cells, type_of<T>(), size()};
  }

  Workers& workers_;
  Downloads downloads_;
  std::vector<std::int32_t> ids_;
  std::int64_t rows_;
  std::int64_t row_step_;
  std::int64_t class_step_;
  std::vector<Buffer> buffers_;
};

Batch micro_batch(const ClassContext& context, MicroCells& micro_cells) {
  const ClassDataset& dataset = context.dataset;
  const std::vector<Column>& scores = context.model.scores;
  const bool wide = common_type(scores) == Type::float64;
  Batch batch{.rows = micro_cells.size(), .stream = context.stream};
  batch.jobs = {{wide ? micro_cells.gather<double>(scores) : micro_cells.gather<float>(scores), context.model.lower}};
  batch.truths = {{dataset.multilabel
                       ? micro_cells.gather<std::uint8_t>(dataset.labels)
                       : micro_cells.spread<std::uint8_t, std::int32_t>(dataset.labels.front(), std::equal_to())}};
  if (dataset.weights) {
    batch.weights =
        micro_cells.spread<double, double>(dataset.weights->values, [](double weight, std::int32_t) { return weight; });
  }
  return batch;
}

void sweep_cells(const ClassContext& context, const Batch& batch, std::span<ModelSlice* const> model_slices) {
  Backend& backend = context.backend;
  const LabelTotals counted = backend.load(batch);
  const Scale scale(unit_of(counted.units.positive_exponent), unit_of(counted.units.negative_exponent));
  const std::vector<Area> areas = {{}, Plan::pr_area(Area::Kind::pr_step, scale)};
  SweepQuery query{.areas = areas};
  if (context.results.request.uncertainty.may_resample()) query.objectives = edge_objectives(std::ssize(model_slices));
  const SweepResult result = backend.measure(query);
  for (std::size_t segment = 0; segment < model_slices.size(); ++segment) {
    if (model_slices[segment] == nullptr) continue;
    const Counts total = to_counts(counted.totals[segment], batch.weights.has_value());
    model_slices[segment]->micro = {over_width(areas[0], result.areas[2 * segment], total),
                                    over_width(areas[1], result.areas[2 * segment + 1], total)};
    const std::size_t edges = query.objectives.size();
    model_slices[segment]->micro_edges = edges_of(std::span(result.best_points).subspan(segment * edges, edges), total);
  }
}

}  // namespace

void keep_sweep(const Measurement& measured, std::size_t job, SliceRef place, ClassSums& sums) {
  const Plan& plan = measured.plan();
  sums.areas = {measured.area(job, place, {}),
                measured.area(job, place, Plan::pr_area(Area::Kind::pr_step, plan.observed()))};
  sums.points.clear();
  for (const PointRule& rule : plan.rules()) {
    ClassPoint& kept = sums.points.emplace_back();
    kept.is_fixed = rule.is_fixed();
    if (const auto point = measured.point(job, place, plan.scenarios().front(), rule)) {
      kept.confusion.emplace(point->flagged, measured.total(place), plan.observed());
      if (point->key != kFlagNothing) kept.threshold = measured.order(job).threshold(point->key);
    }
  }
}

std::vector<double> label_thresholds(const ClassContext& context) {
  const ClassRequest& request = context.results.request;
  std::vector<std::int32_t> ids(context.dataset.classes.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::vector<double> thresholds;
  if (const std::optional<Rule>& rule = request.threshold_rule) {
    for_each_group(context, ids,
                   [&](std::span<const std::int32_t> group) { choose_thresholds(context, *rule, group, thresholds); });
    return thresholds;
  }
  std::map<std::string_view, const ChosenThreshold*> earlier;
  for (const ChosenThreshold& chosen : request.thresholds_from) {
    if (chosen.model == context.model.name) earlier.emplace(chosen.label, &chosen);
  }
  for (const std::int32_t id : ids) {
    const ScoreOrder order{context.model.scores[id].type, context.model.lower};
    std::optional<double> threshold = request.threshold.value_or(0.5);
    if (!request.thresholds_from.empty()) {
      const auto found = earlier.find(context.dataset.classes[id]);
      if (found == earlier.end()) {
        throw InputError(fmt::format("the --thresholds-from report has no threshold for \"{}\" and the label \"{}\"",
                                     context.model.name, context.dataset.classes[id]),
                         "choose them again for these models and labels, without --only");
      }
      threshold = carried(*found->second, order);
    }
    thresholds.push_back(threshold ? order.rounded(*threshold) : NAN);
  }
  return thresholds;
}

void sweep_classes(const ClassContext& context) {
  const ModelSlice& overall = context.model_slices.front();
  std::vector<std::int32_t> ids;
  const ClassRequest& request = context.results.request;
  for (const ClassSums& sums : overall.classes) {
    const bool for_figures = overall.lists(sums.id) && (sums.support > 0 || needs_every_sweep(request));
    if (for_figures || (sums.support > 0 && resamples_pairs(request))) ids.push_back(sums.id);
  }
  for_each_group(context, ids, [&](std::span<const std::int32_t> group) { sweep_group(context, group); });
}

// A class's mean area against each of the others is its area against the rest once every class weighs the same. So
// Hand and Till's mean over all pairs takes one sweep for each class.
void sweep_class_pairs(const ClassContext& context) {
  std::vector<std::int32_t> ids;
  for (const ClassSums& sums : context.model_slices.front().classes) {
    if (sums.support > 0) ids.push_back(sums.id);
  }
  for (std::size_t cut = 0; cut <= context.dataset.slicings.size(); ++cut) {
    const std::vector<ModelSlice*> model_slices = context.model_slices_in(cut);
    const std::vector<double> shares = shares_of_class(context, cut, model_slices);
    std::vector<Mean> means(model_slices.size());
    for_each_group(context, ids, [&](std::span<const std::int32_t> group) {
      Batch batch = context.against_the_rest(group, cut);
      batch.weights = column(shares);
      const LabelTotals counted = context.backend.load(batch);
      const SweepResult result = context.backend.measure({.areas = {Area{}}});
      for (std::size_t sweep = 0; sweep < result.areas.size(); ++sweep) {
        const double area = over_width({}, result.areas[sweep], to_counts(counted.totals[sweep], true));
        if (Mean& mean = means[sweep % means.size()]; !std::isnan(area)) mean = mean + Mean{area, 1};
      }
    });
    for (std::size_t segment = 0; segment < model_slices.size(); ++segment) {
      if (model_slices[segment] != nullptr)
        model_slices[segment]->roc_auc_ovo = means[segment].sum / means[segment].weight;
    }
  }
}

// This is a binary evaluation of each row's winning score against whether it was right.
void calibrate_top_class(const ClassContext& context, std::span<const TopClass> tops) {
  const ClassRequest& asked = context.results.request;
  Request request = Request::areas_only();
  request.calibration = true;
  request.bins = asked.bins;
  request.logits = asked.logits;
  Buffer memory;
  const Column scores = scores_in(asked.logits ? Type::float64 : common_type(context.model.scores), tops, memory);
  const Dataset dataset{{&tops.front().right, Type::uint8, std::ssize(tops), sizeof(TopClass)},
                        {{context.model.name, scores, context.model.lower && !asked.logits, context.model.undefined}},
                        context.dataset.weights,
                        context.dataset.slicings};
  WholeSource source(context.backend, dataset, context.stream);
  context.results.top_class.add(source, dataset, request);
}

void sweep_micro_average(const ClassContext& context) {
  std::vector<std::int32_t> ids;
  for (const std::int32_t position : context.model_slices.front().listed)
    ids.push_back(context.model_slices.front().classes[position].id);
  const bool by_row = context.model.scores.front().stride != 1;
  MicroCells micro_cells(context, ids, by_row);
  const Batch whole = micro_batch(context, micro_cells);
  for (std::size_t cut = 0; cut <= context.dataset.slicings.size(); ++cut) {
    const std::vector<ModelSlice*> model_slices = context.model_slices_in(cut);
    Batch batch = whole;
    MicroCells of_cut(context, ids, by_row);
    if (cut > 0) {
      // The cells of a class that a slice does not average go to a spare segment.
      const auto spare = static_cast<std::int32_t>(model_slices.size());
      const auto segment = [&](std::int32_t slice, std::int32_t id) {
        const ModelSlice* model_slice = model_slices[slice];
        return model_slice != nullptr && (model_slice->listed.size() == ids.size() || model_slice->lists(id)) ? slice
                                                                                                              : spare;
      };
      batch.segments = {of_cut.spread<std::int32_t, std::int32_t>(context.dataset.slicings[cut - 1].ids, segment),
                        spare + 1};
    }
    sweep_cells(context, batch, model_slices);
  }
}

}  // namespace scoresweep::detail
