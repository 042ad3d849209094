#include "job.hpp"

#include <fmt/ranges.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "../files/readers.hpp"
#include "binary/evaluate.hpp"
#include "frame.hpp"
#include "ingest/ingest.hpp"
#include "monitor/evaluate.hpp"
#include "multiclass/evaluate.hpp"
#include "request/earlier_points.hpp"
#include "spelling.hpp"
#include "support/memory.hpp"

namespace scoresweep::detail::python {
namespace {

std::string text_of(nb::handle value) {
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value) ? "true" : "false";
  // Called directly, str() of a PyTorch scalar gives "tensor(0.5)". NumPy's scalars print as they were typed.
  const bool is_tensor = nb::hasattr(value, "__dlpack__");
  return nb::cast<std::string>(nb::str(is_tensor ? value.attr("item")() : nb::borrow(value)));
}

bool is_sequence(nb::handle value) {
  if (nb::isinstance<nb::str>(value)) return false;
  if (nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value)) return true;
  int dimensions = 0;
  return nb::hasattr(value, "__iter__") && nb::try_cast(nb::getattr(value, "ndim", nb::int_(1)), dimensions) &&
         dimensions > 0;
}

std::vector<std::string> parts_of(nb::handle value) {
  std::vector<std::string> parts;
  if (nb::isinstance<nb::dict>(value)) {
    for (const auto [key, item] : nb::borrow<nb::dict>(value)) parts.push_back(text_of(key) + '=' + text_of(item));
  } else {
    for (const nb::handle item : value)
      parts.push_back(is_sequence(item) ? fmt::to_string(fmt::join(parts_of(item), ",")) : text_of(item));
  }
  return parts;
}

/// What would be typed after an option to say `value`. None if the option would be left out.
std::optional<std::vector<std::string>> as_typed(nb::handle value, std::string_view name, std::string_view placeholder,
                                                 bool repeatable) {
  if (value.is_none()) return std::nullopt;
  if (placeholder.empty()) {
    if (value.equal(nb::bool_(true))) return std::vector<std::string>();
    if (value.equal(nb::bool_(false))) return std::nullopt;
    throw nb::type_error((std::string(name) + " takes True or False, not " + nb::repr(value).c_str()).c_str());
  }
  if (!is_sequence(value)) return {{text_of(value)}};
  std::vector<std::string> parts = parts_of(value);
  if (repeatable) return parts;
  // Only a tuple stands for FROM:TO:STEP: a list of three numbers could as well be three thresholds.
  const bool is_range = placeholder.find(':') != std::string_view::npos && nb::isinstance<nb::tuple>(value);
  return {{fmt::to_string(fmt::join(parts, is_range ? ":" : ","))}};
}

/// Parses a keyword as the command parses the option of that name. Returns whether it is one of `options`.
template <class Target>
bool apply(std::type_identity_t<std::span<const Option<Target>>> options, Target& target, const std::string& name,
           nb::handle value, TypedOptions& record) {
  const auto option = std::ranges::find(options, name, &Option<Target>::name);
  if (option == options.end()) return false;
  if (auto typed = as_typed(value, name, option->value, option->repeatable)) {
    if (option->value.empty()) option->apply(target, {});
    for (const std::string& one : *typed) option->apply(target, one);
    record.emplace_back(name, std::move(*typed));
  }
  return true;
}

const Request* if_binary(const Request& request) { return &request; }
const Request* if_binary(const ClassRequest& /*request*/) { return nullptr; }
const Request* if_binary(const MonitorRequest& /*request*/) { return nullptr; }

auto reader_of(const Readers& readers, const Request& /*request*/) { return readers.evaluate; }
auto reader_of(const Readers& readers, const ClassRequest& /*request*/) { return readers.evaluate_classes; }
auto reader_of(const Readers& readers, const MonitorRequest& /*request*/) { return readers.monitor; }

Report evaluate(Engine& engine, const RowSet& rows, const Request& request) {
  return evaluate_binary(engine, rows, request);
}
Report evaluate(Engine& engine, const RowSet& rows, const ClassRequest& request) {
  return evaluate_classes(engine, rows, request);
}

Report evaluate(Engine& engine, const RowSet& rows, const MonitorRequest& request) {
  return evaluate_periods(engine, rows, request);
}

Value value_of(const nb::object& cell) {
  if (cell.is_none()) return {};
  if (nb::isinstance<nb::bool_>(cell)) return nb::cast<bool>(cell);
  if (nb::isinstance<nb::str>(cell)) return nb::cast<std::string_view>(cell);
  if (nb::isinstance<nb::dict>(cell)) return static_cast<std::int64_t>(nb::len(cell));
  return static_cast<double>(nb::float_(cell));
}

Columns truth_columns(const Frame& truth) { return {truth.columns().header(), "truth"}; }

/// The caller does not hold the GIL.
void read_truth(Frame& truth, TruthTable& table, Workers& workers) {
  const TruthTable::Part part = table.bind(truth_columns(truth));
  {
    const nb::gil_scoped_acquire locked;
    truth.select(part.columns);
  }
  scan(truth, workers, {}, [&](const CellBatch& batch, int) { table.add(part, batch); });
  table.seal([](int, std::int64_t row) { return "truth, row " + with_commas(row + 1); });
}

template <class AnyRequest>
Report evaluate_frame(nb::handle source, nb::handle truth_source, Selection selection, const EngineKind& kind,
                      const AnyRequest& request) {
  if (const Request* binary = if_binary(request)) selection = with_cost_columns(std::move(selection), *binary);
  validate(selection);
  const std::unique_ptr<Frame> frame = Frame::of(source);
  const std::unique_ptr<Frame> truth = truth_source.is_none() ? nullptr : Frame::of(truth_source);
  Header header = frame->columns().header();
  if (truth) std::ranges::move(fields_of_truth(selection, truth_columns(*truth)), std::back_inserter(header.fields));
  const Binding binding(selection, {std::move(header), frame->columns().input()});
  frame->select(binding.columns);

  Call call(kind);
  Workers& workers = call.engine().workers();
  Ingest ingest(selection, binding,
                {workers.count(), kind.execution.device, memory_for_rows(kind.memory_limit), if_binary(request)});
  if (truth) read_truth(*truth, ingest.truth(), workers);
  scan(*frame, workers, ingest.errors(),
       [&](const CellBatch& batch, int worker) { ingest.add(binding, batch, worker); });
  Report report = evaluate(call.engine(), ingest.finish(), request);
  call.finish(report.settings.rows_read * std::ssize(binding.columns.wanted()));
  return report;
}

/// `tables` maps names to lists of dicts, as a report's JSON does. With `of_labels`, it is a multilabel report.
std::vector<ChosenThreshold> thresholds_of(nb::handle tables, bool of_labels) {
  try {
    EarlierPoints points(of_labels);
    for (const char* table : points.tables()) {
      for (const nb::handle row : tables.attr("get")(table, nb::tuple())) {
        points.add(table, [row](const char* field) {
          return PyMapping_HasKeyString(row.ptr(), field) != 0 ? std::optional(value_of(row[field])) : std::nullopt;
        });
      }
    }
    return std::move(points).finish();
  } catch (const nb::python_error&) {
    throw InputError("thresholds_from is not a report", "give a Report, its to_dict() or its JSON file");
  } catch (const InputError& error) {
    throw InputError(std::string("thresholds_from: ") + error.what());
  }
}

}  // namespace

template <class AnyRequest>
Result Job<AnyRequest>::on_frame(nb::handle source, nb::handle truth) const {
  if (truth.is_none()) refuse_join();
  return run([&](const AnyRequest& asked) { return evaluate_frame(source, truth, selection, kind, asked); });
}

template <class AnyRequest>
Result Job<AnyRequest>::on_files(const std::vector<nb::bytes>& paths, std::uintptr_t readers) const {
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const nb::bytes& path : paths) names.emplace_back(path.c_str(), path.size());
  const EvaluatePaths<AnyRequest> evaluate_paths = reader_of(*std::bit_cast<const Readers*>(readers), request);
  const FileJob job{{}, selection, kind.execution, kind.memory_limit};
  const nb::gil_scoped_release unlocked;
  return run([&](const AnyRequest& asked) { return evaluate_paths(names, job, asked, SignalCheck()); });
}

template <class AnyRequest>
Job<AnyRequest>::Job(const nb::dict& keywords, nb::handle earlier, std::span<const Option<AnyRequest>> request_options,
                     std::span<const Option<Selection>> selection_options, bool keep_curves)
    : keep_curves(keep_curves) {
  constexpr bool kForClasses = std::is_same_v<AnyRequest, ClassRequest>;
  for (const auto [keyword, value] : keywords) {
    auto name = nb::cast<std::string>(keyword);
    std::ranges::replace(name, '_', '-');
    if (apply(request_options, request, name, value, typed) ||
        apply(selection_options, selection, name, value, typed) ||
        apply(std::array{kDeviceOption, kThreadsOption}, kind.execution, name, value, typed) ||
        apply(std::array{kMemoryLimitOption}, kind.memory_limit, name, value, typed)) {
      continue;
    }
    throw nb::type_error(nb::str(messages().attr("unknown_keyword")(keyword, kForClasses)).c_str());
  }
  if (!earlier.is_none()) request.thresholds_from = thresholds_of(earlier, kForClasses);
}

void reword_notes(std::vector<Note>& notes) {
  std::optional<nb::gil_scoped_acquire> locked;
  for (Note& note : notes) {
    if (note.message.find("--") == std::string::npos) continue;
    if (!locked) locked.emplace();
    note.message = nb::cast<std::string>(messages().attr("in_python_terms")(as_str(note.message)));
  }
}

template struct Job<Request>;
template struct Job<ClassRequest>;
template struct Job<MonitorRequest>;

}  // namespace scoresweep::detail::python
