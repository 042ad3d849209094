// What `evaluate` and `evaluate_classes` call.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <ranges>

#include "binary/evaluate.hpp"
#include "encoding.hpp"
#include "frame.hpp"
#include "ingest/binding.hpp"
#include "job.hpp"
#include "module.hpp"
#include "multiclass/evaluate.hpp"
#include "request/resolve.hpp"

namespace scoresweep::detail::python {
namespace {

/// Looks over the arrays of a call. Throws InputError if they differ in size or lie on several GPUs.
struct ShapeCheck {
  EngineKind kind;
  std::int64_t rows;

  void add(std::string_view name, const Array& array) {
    check_size(name, array.size(), "label", rows);
    const std::optional<int> gpu = array.gpu();
    if (kind.gpu && gpu && kind.gpu != gpu) {
      throw InputError("the arrays are on GPUs " + std::to_string(*kind.gpu) + " and " + std::to_string(*gpu),
                       "move them to one device");
    }
    if (gpu) kind.gpu = gpu;
  }
};

/// The arrays beside the labels and the models.
struct AuxColumns {
  std::optional<Array> weight;
  Crossings by;
  std::optional<Array> group;
  std::uintptr_t stream_handle;
  std::optional<nb::callable> allocate;  ///< see BorrowedMemory

  [[nodiscard]] CUstream_st* stream() const { return std::bit_cast<CUstream_st*>(stream_handle); }

  void add_to(ShapeCheck& shapes) const {
    if (weight) shapes.add("weight", *weight);
    for (const auto& [name, array] : std::views::join(by)) shapes.add(name, array);
    if (group) shapes.add("group", *group);
  }

  template <class AnyDataset>
  void add_to(AnyDataset& dataset, Encoder& encoder) {
    if (weight) dataset.weights = {weight->amounts(stream())};
    dataset.slicings = encoder.slicings(by);
    if (group) dataset.groups = encoder.groups(*group);
  }
};

using AuxTuple =
    std::tuple<std::optional<Array>, Crossings, std::optional<Array>, std::uintptr_t, std::optional<nb::callable>>;

class BinaryJob : public Job<Request> {
 public:
  BinaryJob(const nb::dict& keywords, nb::handle earlier, bool curves, bool sketch)
      : Job(keywords, earlier, request_options(), selection_options(), curves) {
    request.sketch = sketch;
    // Unlike the command, Python can give an empty list of rules.
    if (!request.at && has("at")) request.at.emplace();
    request = resolve(std::move(request));
  }

  [[nodiscard]] Result on_arrays(Array labels, std::vector<NamedArray> models, AuxTuple others) const {
    check_selection();
    auto aux_columns = std::make_from_tuple<AuxColumns>(std::move(others));
    ShapeCheck shapes{kind, labels.size()};
    shapes.add("label", labels);
    for (const auto& [name, array] : models) shapes.add(name, array);
    aux_columns.add_to(shapes);

    Call call(shapes.kind, aux_columns.allocate);
    Encoder encoder(call.engine(), aux_columns.stream());
    RowSet rows{.schema = {.models = models_of(models, aux_columns.stream())}, .stream = aux_columns.stream()};
    aux_columns.add_to(rows.schema, encoder);
    rows.schema.labels = encoder.labels(labels, selection);
    Result result = run([&](const Request& asked) {
      Report report = evaluate_binary(call.engine(), rows, asked);
      add_input_notes(report.notes, encoder.notes());
      return report;
    });
    call.finish(shapes.rows * std::ssize(models));
    return result;
  }

 private:
  void check_selection() const {
    refuse_for_arrays({"label", "score", "counts"});
    if (selection.negative.empty()) return;
    Selection named = selection;
    named.label = named.score.emplace_back("array");
    validate(named);
  }

  std::vector<Model> models_of(std::vector<NamedArray>& arrays, CUstream_st* stream) const {
    std::vector<Model> models;
    models.reserve(arrays.size());
    for (auto& [name, array] : arrays) models.push_back({name, array.scores(stream)});
    if (selection.lower.empty()) return models;
    const auto names = std::views::keys(arrays);
    const std::vector<bool> lower = find_lower(selection, {names.begin(), names.end()});
    for (std::size_t model = 0; model < lower.size(); ++model) models[model].lower = lower[model];
    return models;
  }
};

class ClassJob : public Job<ClassRequest> {
 public:
  /// A model's name, and then its scores or else its predictions.
  using ModelArrays = std::tuple<std::string, std::vector<Array>, std::vector<Array>>;

  ClassJob(const nb::dict& keywords, nb::handle earlier, bool areas, bool micro_areas, bool confusion, bool curves)
      : Job(keywords, earlier, class_request_options(), class_selection_options(), curves) {
    selection.classes = true;
    request.areas = areas;
    request.micro_areas = micro_areas;
    request.confusion = confusion;
    request = resolve(std::move(request));
  }

  void check_for_arrays() const { refuse_for_arrays({"score", "positive", "negative", "where", "drop-missing"}); }

  [[nodiscard]] Result on_arrays(std::vector<std::string> classes, std::vector<Array> labels,
                                 std::vector<ModelArrays> models, bool multilabel, AuxTuple others) const {
    auto aux_columns = std::make_from_tuple<AuxColumns>(std::move(others));
    ShapeCheck shapes{kind, labels.at(0).size()};
    for (const Array& array : labels) shapes.add("label", array);
    for (const auto& [name, scores, predicted] : models) {
      for (const Array& array : scores.empty() ? predicted : scores) shapes.add(name, array);
    }
    aux_columns.add_to(shapes);

    Call call(shapes.kind, aux_columns.allocate);
    CUstream_st* const stream = aux_columns.stream();
    Encoder encoder(call.engine(), stream);
    RowSet rows{.stream = stream};
    ClassDataset& dataset = rows.classes.emplace(
        ClassDataset{std::move(classes), columns_from(labels, &Array::view_or_numbers, stream), {}, multilabel});
    for (auto& [name, scores, predicted] : models) {
      dataset.models.push_back({name, columns_from(scores, &Array::scores, stream),
                                columns_from(predicted, &Array::view_or_numbers, stream)});
    }
    mark_lower(dataset.models);
    aux_columns.add_to(dataset, encoder);
    Result result = run([&](const ClassRequest& asked) {
      Report report = evaluate_classes(call.engine(), rows, asked);
      add_input_notes(report.notes, encoder.notes());
      if (!multilabel) add_input_notes(report.notes, notes_on_classes(dataset.classes));
      return report;
    });
    call.finish(shapes.rows * std::ssize(dataset.classes));
    return result;
  }

 private:
  static std::vector<Column> columns_from(std::vector<Array>& arrays, Column (Array::*read)(CUstream_st*),
                                          CUstream_st* stream) {
    std::vector<Column> columns;
    columns.reserve(arrays.size());
    for (Array& array : arrays) columns.push_back((array.*read)(stream));
    return columns;
  }

  void mark_lower(std::vector<ClassModel>& models) const {
    for (const std::string& name : selection.lower) {
      const auto model = std::ranges::find(models, name, &ClassModel::name);
      if (model == models.end() || model->scores.empty())
        throw InputError("lower names \"" + name + "\", which has no scores");
      model->lower = true;
    }
  }
};

class MonitorJob : public Job<MonitorRequest> {
 public:
  MonitorJob(const nb::dict& keywords, nb::handle earlier)
      : Job(keywords, earlier, monitor_request_options(), monitor_selection_options(), false) {
    selection.monitor = true;
    request = resolve(request, !selection.label.empty());
  }
};

template <class AnyRequest>
std::vector<std::string_view> option_names(std::span<const Option<AnyRequest>> request,
                                           std::span<const Option<Selection>> selection) {
  std::vector names{kDeviceOption.name, kThreadsOption.name, kMemoryLimitOption.name};
  for (const auto& option : request) names.push_back(option.name);
  for (const auto& option : selection) names.push_back(option.name);
  return names;
}

}  // namespace

void bind_jobs(nb::module_& module) {
  const nb::class_<Job<Request>> base(module, "Job");
  nb::class_<BinaryJob, Job<Request>>(module, "BinaryJob")
      .def(nb::init<nb::dict, nb::handle, bool, bool>(), nb::arg("keywords"), nb::arg("earlier").none(),
           nb::arg("curves"), nb::arg("sketch"))
      .def("on_files", &BinaryJob::on_files)
      .def("on_frame", &BinaryJob::on_frame, nb::arg("source"), nb::arg("truth").none() = nb::none())
      .def("on_arrays", &BinaryJob::on_arrays);
  module.def("option_names", [](std::string_view command) {
    if (command == "monitor") return option_names(monitor_request_options(), monitor_selection_options());
    return command == "classes" ? option_names(class_request_options(), class_selection_options())
                                : option_names(request_options(), selection_options());
  });
  nb::class_<MonitorJob>(module, "MonitorJob")
      .def(nb::init<nb::dict, nb::handle>(), nb::arg("keywords"), nb::arg("earlier").none())
      .def("on_files", &MonitorJob::on_files)
      .def("on_frame", &MonitorJob::on_frame, nb::arg("source"), nb::arg("truth").none() = nb::none());
  nb::class_<ClassJob>(module, "ClassJob")
      .def(nb::init<nb::dict, nb::handle, bool, bool, bool, bool>(), nb::arg("keywords"), nb::arg("earlier").none(),
           nb::arg("areas"), nb::arg("micro_areas"), nb::arg("confusion"), nb::arg("curves"))
      .def("on_files", &ClassJob::on_files)
      .def("on_frame", &ClassJob::on_frame, nb::arg("source"), nb::arg("truth").none() = nb::none())
      .def("check_for_arrays", &ClassJob::check_for_arrays)
      .def("on_arrays", &ClassJob::on_arrays);
}

}  // namespace scoresweep::detail::python
