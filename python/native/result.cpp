#include "result.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "metrics/metric_names.hpp"
#include "module.hpp"
#include "report/class_document.hpp"
#include "report/eval_document.hpp"
#include "report/flat_slices.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/monitor_document.hpp"
#include "spelling.hpp"
#include "support/text.hpp"

namespace scoresweep::detail::python {
namespace {

template <std::span<const double> CurvePiece::* Member>
nb::ndarray<nb::numpy, const double> stored(const WholeCurve& curve) {
  const std::span<const double> values = curve.all().*Member;
  return {values.data(), {values.size()}};
}

template <double (CurvePiece::*Rate)(std::int64_t) const>
nb::object derived(const WholeCurve& curve) {
  const CurvePiece all = curve.all();
  nb::object rates = nb::module_::import_("numpy").attr("empty")(all.tp.size());
  double* const out = nb::cast<nb::ndarray<double>>(rates).data();
  for (std::int64_t point = 0; point < std::ssize(all.tp); ++point) out[point] = (all.*Rate)(point);
  return rates;
}

/// The ends of a curve, and the points between them for which `keep(all, point)` holds.
template <class Keep>
WholeCurve thinned(const WholeCurve& curve, Keep keep) {
  const CurvePiece all = curve.all();
  WholeCurve thin(all);
  for (std::int64_t point = 0, last = std::ssize(all.tp) - 1; point <= last; ++point) {
    if (point == 0 || point == last || keep(all, point)) thin.append(all, point, 1);
  }
  return thin;
}

WholeCurve without_even_steps(const WholeCurve& curve) {
  return thinned(curve, [](const CurvePiece& all, std::int64_t at) {
    const auto bends = [at](auto counts) { return counts[at + 1] - counts[at] != counts[at] - counts[at - 1]; };
    return bends(all.tp) || bends(all.fp);
  });
}

WholeCurve without_level_steps(const WholeCurve& curve) {
  return thinned(curve, [](const CurvePiece& all, std::int64_t at) { return all.tp[at - 1] != all.tp[at + 1]; });
}

/// Arrow's binary columns can hold any bytes.
nb::object to_python(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}
nb::object to_python(std::monostate) { return nb::none(); }
nb::object to_python(std::optional<std::string_view> text) { return text ? to_python(*text) : nb::none(); }
nb::object to_python(std::convertible_to<double> auto number) { return nb::cast(number); }

nb::object to_python(const Slice* slice) {
  nb::dict values;
  for (const auto& [column, value] : *slice) {
    values[to_python(std::string_view(column))] = to_python(std::optional<std::string_view>(value));
  }
  return values;
}

nb::object cell_of(const Table::Field& field, std::int64_t row) {
  return std::visit([](auto value) { return to_python(value); }, field.cell(row));
}

const Table::Field& field_of(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table.fields(), name, &Table::Field::name);
  if (found != table.fields().end()) return *found;
  throw nb::key_error(fmt::format("the {} table has no column '{}', only {}", table.name(), name,
                                  fmt::join(std::views::transform(table.fields(), &Table::Field::name), ", "))
                          .c_str());
}

nb::list column_of(const Table& table, std::string_view name) {
  const Table::Field& field = field_of(table, name);
  nb::list cells;
  for (std::int64_t row = 0; row < table.size(); ++row) cells.append(cell_of(field, row));
  return cells;
}

nb::dict row_of(const Table& table, std::int64_t row) {
  nb::dict cells;
  for (const Table::Field& field : table.fields()) cells[to_python(field.name)] = cell_of(field, row);
  return cells;
}

void read_numbers(const Table& table, std::string_view name, const nb::ndarray<double, nb::ndim<1>>& numbers) {
  const Table::Field& field = field_of(table, name);
  const auto number = []<class Cell>(Cell cell) -> double {
    if constexpr (std::is_arithmetic_v<Cell>) return cell;
    if constexpr (std::is_same_v<Cell, std::string_view>) return parse_number(cell).value_or(NAN);
    return NAN;
  };
  for (std::int64_t row = 0; row < table.size(); ++row) numbers(row) = std::visit(number, field.cell(row));
}

/// The slices as a CSV file has them: a label, and a column for each column that slices use.
nb::dict flat_slices_of(const Table& table) {
  const FlatSlices flat = FlatSlices::of(table);
  nb::list labels;
  std::vector<nb::list> columns(flat.titles().size());
  for (std::int64_t row = 0; row < table.size(); ++row) {
    labels.append(to_python(std::string_view(slice_label(table.slice(row)))));
    auto column = columns.begin();
    for (const auto& cell : flat.cells(table.slice(row))) column++->append(to_python(cell));
  }
  nb::dict titled;
  titled["slice"] = labels;
  for (std::size_t i = 0; i < columns.size(); ++i) titled[to_python(std::string_view(flat.titles()[i]))] = columns[i];
  return titled;
}

nb::bytes json_of(const Result& result) {
  std::string json;
  {
    const nb::gil_scoped_release unlocked;
    Workers workers(0);
    TextStream stream([&json](std::string_view more) { json += more; }, workers);
    write_json(result.report, stream);
  }
  return nb::bytes(json.data(), json.size());
}

Length length_of(bool complete) { return complete ? Length::complete : Length::readable; }

std::string html_of(const Result& result, bool complete) {
  return std::visit([&](const auto& request) { return html_page(result.report, request, length_of(complete)); },
                    result.request);
}

Document describe(const Result& result, Length length) {
  if (const auto* periods = std::get_if<MonitorRequest>(&result.request))
    return monitor_document(result.report, *periods, length);
  const auto* binary = std::get_if<Request>(&result.request);
  return binary != nullptr ? eval_document(result.report, *binary, length)
                           : class_document(result.report, std::get<ClassRequest>(result.request), length);
}

/// With the methods of a Report in place of the command's options for output.
Document document_of(const Result& result, bool complete) {
  Document document = describe(result, length_of(complete));
  for (Block& block : document) {
    auto* paragraph = std::get_if<Paragraph>(&block);
    if (paragraph == nullptr || paragraph->text.find(" --") == std::string::npos) continue;
    paragraph->text = nb::cast<std::string>(messages().attr("with_report_methods")(as_str(paragraph->text)));
  }
  return document;
}

std::optional<nb::list> sketch_of(const Result& result, std::size_t model) {
  if (!result.report.sketch) return std::nullopt;
  nb::list points;
  for (const SketchPoint& point : result.report.sketch(model)) {
    points.append(nb::make_tuple(point.threshold, point.recall, point.fpr, point.recall_above, point.fpr_above));
  }
  return points;
}

std::optional<std::pair<double, double>> cost_of(const Result& result) {
  const std::optional<Cost> cost = std::visit([](const auto& request) { return request.cost; }, result.request);
  return cost && !cost->names_a_column() ? std::optional(std::pair(cost->fn, cost->fp)) : std::nullopt;
}

void bind_table(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def_prop_ro("name", &Table::name)
      .def_prop_ro("fields",
                   [](const Table& table) {
                     const auto names = std::views::transform(table.fields(), &Table::Field::name);
                     return std::vector(names.begin(), names.end());
                   })
      .def("__len__", &Table::size)
      .def("row", row_of)
      .def("read_numbers", read_numbers)
      .def("column", column_of)
      .def("flat_slices", flat_slices_of);
}

/// For each value of a slice and scenario: its model, its name, an ending such as ".low", and the value or None.
nb::list named_values(const Result& result, const Slice& slice, std::optional<double> scenario) {
  nb::list values;
  for (const Table& table : result.report.tables) {
    const bool are_intervals = table.name() == "intervals" && !table.has("period");
    const bool are_comparisons = table.name() == "comparisons";
    if (table_named(table.name()) == 0 && !are_intervals && !are_comparisons) continue;
    for (std::int64_t row = 0; row < table.size(); ++row) {
      const bool in_scenario = table.has("scenario") ? table.number(row, "scenario") == scenario : !scenario;
      if (!in_scenario || !std::ranges::is_permutation(table.slice(row), slice)) continue;
      const nb::str model = as_str(std::string(table.text(row, "model")));
      const auto add = [&](const std::string& name, const char* ending, std::string_view column) {
        values.append(nb::make_tuple(model, as_str(name), ending, table.number(row, column)));
      };
      if (are_intervals || are_comparisons) {
        const std::string name(table.text(row, "metric"));
        if (are_comparisons) add(name, ".delta", "delta");
        add(name, are_intervals ? ".low" : ".delta.low", "low");
        add(name, are_intervals ? ".high" : ".delta.high", "high");
        continue;
      }
      const std::string where = where_of(table, row);
      for (const Table::Field& field : table.fields()) {
        if (find_metric(field.name) != nullptr && is_named_in(table.name(), field.name))
          add(MetricName::of_cell(table.name(), field.name, where).text(), "", field.name);
      }
    }
  }
  return values;
}

/// Equal for two spellings of one name.
std::pair<std::string, std::string> meaning_of_metric(std::string_view typed) {
  const MetricName name = MetricName::parse(typed);
  return {name.column, meaning_of(name.where)};
}

void bind_curve(nb::module_& module) {
  nb::class_<WholeCurve>(module, "Curve", "A point for every distinct score of one model and slice, highest first.")
      .def_prop_ro("model", [](const WholeCurve& curve) { return curve.all().model; })
      .def_prop_ro("slice", [](const WholeCurve& curve) { return to_python(&curve.all().slice); })
      .def_prop_ro("threshold", stored<&CurvePiece::threshold>)
      .def_prop_ro("tp", stored<&CurvePiece::tp>)
      .def_prop_ro("fp", stored<&CurvePiece::fp>)
      .def_prop_ro("fpr", derived<&CurvePiece::fpr>)
      .def_prop_ro("recall", derived<&CurvePiece::recall>)
      .def_prop_ro("precision", derived<&CurvePiece::precision>)
      .def("without_even_steps", without_even_steps, "Without the points that lie midway between their neighbours.")
      .def("without_level_steps", without_level_steps, "Without the points whose neighbours have the same recall.");
}

}  // namespace

void WholeCurve::append(const CurvePiece& piece, std::int64_t first, std::int64_t count) {
  Buffer* column = columns_->data();
  for (const std::span<const double> values : {piece.threshold, piece.tp, piece.fp}) {
    std::copy_n(values.data() + first, count, column++->reserve<double>(size_ + count) + size_);
  }
  size_ += count;
}

CurvePiece WholeCurve::all() const {
  const auto column = [this](int index) { return std::span((*columns_)[index].data<const double>(), size_); };
  return {model_, slice_, positives_, negatives_, column(0), column(1), column(2)};
}

void CurveSet::add(const CurvePiece& piece) {
  const auto [position, is_new] = positions_.try_emplace({std::string(piece.model), piece.slice}, curves_.size());
  if (is_new) curves_.emplace_back(piece);
  curves_[position->second].append(piece, 0, std::ssize(piece.tp));
}

void bind_result(nb::module_& module) {
  bind_curve(module);
  bind_table(module);
  nb::class_<Result>(module, "Result")
      .def_prop_ro("tables", [](const Result& result) -> auto& { return result.report.tables; })
      .def_prop_ro("curves", [](const Result& result) -> auto& { return result.curves.all(); })
      .def(
          "find", [](const Result& result, std::string_view name) { return result.report.find(name); },
          nb::rv_policy::reference_internal)
      .def("passed", [](const Result& result) { return result.report.passed(); })
      .def("notes", [](const Result& result) { return result.report.notes_table(); })
      .def(
          "metric",
          [](const Result& result, std::string_view name, std::string_view model, std::optional<double> scenario) {
            return result.report.metric(name, model, scenario);
          },
          nb::arg("name"), nb::arg("model"), nb::arg("scenario").none())
      .def(
          "best",
          [](const Result& result, std::string_view name, std::optional<double> scenario) {
            const std::string_view model = result.report.best(name, scenario);
            constexpr const char* kUnresolved =
                "there are too few negatives to resolve this metric in this scenario, so the best model may be luck";
            if (!result.report.is_resolved(name, scenario) && PyErr_WarnEx(PyExc_UserWarning, kUnresolved, 2) != 0) {
              throw nb::python_error();
            }
            return model;
          },
          nb::arg("name"), nb::arg("scenario").none())
      .def("sketch", sketch_of)
      .def("cost", cost_of)
      .def("json", json_of)
      .def("html", html_of)
      .def("text",
           [](const Result& result, bool complete) { return render_terminal(document_of(result, complete), {}); })
      .def("markdown",
           [](const Result& result, bool complete) { return render_markdown(document_of(result, complete)); });
  module.def("named_values", named_values, nb::arg("result"), nb::arg("slice"), nb::arg("scenario").none());
  module.def("meaning_of_metric", meaning_of_metric);
}

}  // namespace scoresweep::detail::python
