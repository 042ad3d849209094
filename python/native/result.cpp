#include "result.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "module.hpp"
#include "report/flat_slices.hpp"
#include "report/json.hpp"

namespace scoresweep::detail::python {
namespace {

using Doubles = nb::ndarray<nb::numpy, double, nb::ndim<1>>;

/// Arrow's binary columns can hold any bytes.
nb::object to_python(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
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

nb::object cell_of(const Table& table, std::int64_t row, std::string_view field) {
  return std::visit([](auto value) { return to_python(value); }, table.cell(row, field));
}

nb::list column_of(const Table& table, std::string_view field) {
  nb::list cells;
  for (std::int64_t row = 0; row < table.size(); ++row) cells.append(cell_of(table, row, field));
  return cells;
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

Document document_of(const Result& result, bool complete) {
  return result.describe(result.report, complete ? Length::complete : Length::readable);
}

template <std::vector<double> WholeCurve::* Values>
Doubles stored(WholeCurve& curve) {
  return {(curve.*Values).data(), {curve.tp.size()}};
}

template <double (CurvePiece::*Rate)(std::int64_t) const>
Doubles derived(const WholeCurve& curve) {
  const CurvePiece whole{curve.model,     curve.slice, curve.positives, curve.negatives,
                         curve.threshold, curve.tp,    curve.fp};
  const nb::object rates = nb::module_::import_("numpy").attr("empty")(curve.tp.size());
  auto values = nb::cast<Doubles>(rates);
  double* const out = values.data();
  for (std::int64_t point = 0; point < std::ssize(curve.tp); ++point) out[point] = (whole.*Rate)(point);
  return values;
}

void bind_curve(nb::module_& module) {
  nb::class_<WholeCurve>(module, "Curve", "A point for every distinct score of one model and slice, highest first.")
      .def_ro("model", &WholeCurve::model)
      .def_prop_ro("slice", [](const WholeCurve& curve) { return to_python(&curve.slice); })
      .def_prop_ro("threshold", stored<&WholeCurve::threshold>)
      .def_prop_ro("tp", stored<&WholeCurve::tp>)
      .def_prop_ro("fp", stored<&WholeCurve::fp>)
      .def_prop_ro("fpr", derived<&CurvePiece::fpr>, nb::rv_policy::reference)
      .def_prop_ro("recall", derived<&CurvePiece::recall>, nb::rv_policy::reference)
      .def_prop_ro("precision", derived<&CurvePiece::precision>, nb::rv_policy::reference);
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
      .def("cell", cell_of)
      .def("column", column_of)
      .def("flat_slices", flat_slices_of);
}

}  // namespace

void CurveSet::add(const CurvePiece& piece) {
  const auto [position, is_new] = positions_.try_emplace({std::string(piece.model), piece.slice}, curves_.size());
  if (is_new) curves_.push_back({std::string(piece.model), piece.slice, piece.positives, piece.negatives});
  WholeCurve& curve = curves_[position->second];
  curve.threshold.insert(curve.threshold.end(), piece.threshold.begin(), piece.threshold.end());
  curve.tp.insert(curve.tp.end(), piece.tp.begin(), piece.tp.end());
  curve.fp.insert(curve.fp.end(), piece.fp.begin(), piece.fp.end());
}

void bind_result(nb::module_& module) {
  bind_curve(module);
  bind_table(module);
  nb::class_<Result>(module, "Result")
      .def_prop_ro("tables", [](const Result& result) -> auto& { return result.report.tables; })
      .def_prop_ro("curves", [](const Result& result) -> auto& { return result.curves.all(); })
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
            return result.report.best(name, scenario);
          },
          nb::arg("name"), nb::arg("scenario").none())
      .def("json", json_of)
      .def("text",
           [](const Result& result, bool complete) { return render_terminal(document_of(result, complete), {}); })
      .def("markdown",
           [](const Result& result, bool complete) { return render_markdown(document_of(result, complete)); });
}

}  // namespace scoresweep::detail::python
