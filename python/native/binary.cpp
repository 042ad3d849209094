// What `evaluate` does, for arrays and for frames.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>

#include <scoresweep/error.hpp>

#include "call.hpp"
#include "driver/shared_options.hpp"
#include "encoding.hpp"
#include "frame.hpp"
#include "ingest/collector.hpp"
#include "keywords.hpp"
#include "module.hpp"
#include "report/eval_document.hpp"
#include "result.hpp"
#include "support/memory.hpp"

namespace scoresweep::detail::python {
namespace {

/// A row of an earlier report's points: the model, scenario, rule and threshold, and whether the point was defined.
using EarlierPoint = std::tuple<std::string, std::optional<double>, std::string, std::optional<double>, bool>;

/// Everything about a call but its data.
struct BinaryJob {
  BinaryJob(const nb::dict& keywords, const std::optional<std::vector<EarlierPoint>>& earlier, bool keep_curves)
      : keep_curves(keep_curves) {
    typed = apply_keywords(keywords, Accepted<Request>{request_options(), request},
                           Accepted<Selection>{selection_options(), selection},
                           Accepted<Execution>{std::array{kDeviceOption, kThreadsOption}, kind.execution},
                           Accepted<MemoryLimit>{std::array{kMemoryLimitOption}, kind.memory_limit});
    // Unlike the command, Python can give an empty list of rules.
    if (!request.at && std::ranges::count(typed, "at", &TypedOptions::value_type::first) > 0) request.at.emplace();
    if (!selection.join.empty()) throw InputError("join is for files", "join the frames, and evaluate the result");
    if (earlier) {
      for (const auto& [model, scenario, rule, threshold, defined] : *earlier) {
        carry_threshold({model, scenario, rule, threshold}, defined, request.thresholds_from);
      }
      if (request.thresholds_from.empty()) throw InputError("the report of thresholds_from has no operating points");
    }
    request.validate();
  }

  /// Calls `evaluate(request)`.
  template <class Evaluate>
  Result run(Evaluate evaluate) const {
    Result result{.describe = [request = request](const Report& report, Length length) {
      return eval_document(report, request, length);
    }};
    if (keep_curves) {
      Request with_curves = request;
      with_curves.on_curve = [&result](const CurvePiece& piece) { result.curves.add(piece); };
      result.report = evaluate(with_curves);
    } else {
      result.report = evaluate(request);
    }
    result.report.settings.options = typed;
    return result;
  }

  Request request;
  Selection selection;
  EngineKind kind;
  TypedOptions typed;
  bool keep_curves;
};

struct Arrays {
  Array labels;
  std::vector<NamedArray> models;
  std::optional<Array> weight;
  Crossings by;
  std::optional<Array> group;

  /// Throws InputError if they differ in size or lie on several GPUs.
  [[nodiscard]] EngineKind survey(EngineKind kind) const {
    const auto look_at = [&](std::string_view name, const Array& array) {
      check_size(name, array.size(), "label", labels.size());
      kind.include(array);
    };
    kind.include(labels);
    for (const auto& [name, array] : models) look_at(name, array);
    if (weight) look_at("weight", *weight);
    for (const auto& [name, array] : std::views::join(by)) look_at(name, array);
    if (group) look_at("group", *group);
    return kind;
  }

  /// All but the labels.
  Dataset dataset(const Selection& selection, Encoder& encoder, CUstream_st* stream) {
    Dataset dataset{.slicings = encoder.slicings(by)};
    for (auto& [name, array] : models) dataset.models.push_back({name, array.numbers(stream)});
    if (!selection.lower.empty()) {
      const auto names = std::views::keys(models);
      const std::vector<bool> lower = find_lower(selection, {names.begin(), names.end()});
      for (std::size_t model = 0; model < lower.size(); ++model) dataset.models[model].lower = lower[model];
    }
    if (weight) dataset.weights = {weight->amounts(stream)};
    if (group) dataset.groups = encoder.groups(*group);
    return dataset;
  }
};

void check_for_arrays(Selection selection) {
  if (!selection.label.empty() || !selection.score.empty() || !selection.counts.empty()) {
    throw nb::type_error("label, score and counts name the columns of a frame: give either them or arrays of scores");
  }
  if (selection.negative.empty()) return;
  selection.label = selection.score.emplace_back("array");
  validate(selection);
}

Result evaluate_arrays(const BinaryJob& job, Arrays arrays, CUstream_st* stream) {
  check_for_arrays(job.selection);
  Call call(arrays.survey(job.kind));
  Encoder encoder(call.engine().workers(), stream);
  Dataset dataset = arrays.dataset(job.selection, encoder, stream);
  const auto evaluate_with = [&](const Column& labels) {
    dataset.labels = labels;
    Result result = job.run([&](const Request& request) { return call.engine().evaluate(dataset, request, stream); });
    encoder.annotate(result.report);
    call.finish(labels.size * std::ssize(dataset.models));
    return result;
  };
  // Numbers are nearly always 0 and 1, which the sweep checks as it goes. Others, such as -1 and 1, need a second go.
  if (const std::optional<Column> labels = arrays.labels.view(); labels && job.selection.positive.empty()) {
    try {
      return evaluate_with(*labels);
    } catch (const InputError&) {
      return evaluate_with(encoder.labels(arrays.labels, job.selection));
    }
  }
  return evaluate_with(encoder.labels(arrays.labels, job.selection));
}

Result evaluate_frame(const BinaryJob& job, nb::handle source) {
  validate(job.selection);
  const std::unique_ptr<Frame> frame = Frame::of(source);
  const Binding binding(job.selection, frame->columns());
  frame->select(binding.columns);
  const auto names = std::views::transform(binding.scores, &Named::name);

  Call call(job.kind);
  Workers& workers = call.engine().workers();
  RowStore store(job.kind.execution.device, memory_for_rows(job.kind.memory_limit));
  FirstFault faults;
  Collector collector(job.selection, binding, find_lower(job.selection, {names.begin(), names.end()}), workers.count(),
                      store, faults);
  scan(*frame, workers, faults, [&](const CellBatch& batch, int worker) { collector.add(binding, batch, worker); });
  Result result = job.run([&](const Request& request) {
    return collector.evaluate([&](const StoredRows& rows) { return call.engine().evaluate(rows, request); });
  });
  call.finish(result.report.settings.rows_read * std::ssize(names));
  return result;
}

}  // namespace

void bind_binary(nb::module_& module) {
  nb::class_<BinaryJob>(module, "BinaryJob")
      .def(nb::init<nb::dict, std::optional<std::vector<EarlierPoint>>, bool>(), nb::arg("keywords"),
           nb::arg("earlier").none(), nb::arg("keep_curves"))
      .def("on_frame", evaluate_frame)
      .def(
          "on_arrays",
          [](const BinaryJob& job, Array labels, std::vector<NamedArray> models, std::optional<Array> weight,
             Crossings by, std::optional<Array> group, std::uintptr_t stream) {
            return evaluate_arrays(
                job, {std::move(labels), std::move(models), std::move(weight), std::move(by), std::move(group)},
                std::bit_cast<CUstream_st*>(stream));
          },
          nb::arg("labels"), nb::arg("models"), nb::arg("weight").none(), nb::arg("by"), nb::arg("group").none(),
          nb::arg("stream"));
}

}  // namespace scoresweep::detail::python
