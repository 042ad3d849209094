#include "spelling.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "ingest/cells.hpp"
#include "module.hpp"
#include "multiclass/names.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace scoresweep::detail::python {
namespace {

/// With every digit, which NumPy would not print.
void append_items(nb::handle sequence, std::string& text) {
  const nb::object items = nb::hasattr(sequence, "tolist") ? sequence.attr("tolist")() : nb::borrow(sequence);
  if (!nb::isinstance<nb::sequence>(items)) return append_object(items, text);
  const std::size_t start = (text += '[').size();
  for (const nb::handle item : items) {
    const std::size_t before = text.append(text.size() == start ? "" : ",").size();
    append_object(item, text);
    if (text.size() == before) text += "null";
  }
  text += ']';
}

std::string text_of(nb::handle object) {
  std::string text;
  append_object(object, text);
  return text;
}

}  // namespace

void append_object(nb::handle object, std::string& text) {
  if (nb::isinstance<nb::str>(object)) {
    text += nb::cast<std::string_view>(object);
  } else if (nb::isinstance<nb::bool_>(object)) {
    text += nb::cast<bool>(object) ? "true" : "false";
  } else if (nb::isinstance<nb::int_>(object)) {
    text += nb::str(nb::int_(object)).c_str();  // an Enum of integers would print its name
  } else if (nb::isinstance<nb::float_>(object)) {
    const auto number = nb::cast<double>(object);
    append_text({.kind = Cells::Kind::floating, .width = sizeof number, .size = 1, .values = &number}, 0, text);
  } else if (nb::isinstance<nb::bytes>(object)) {
    const auto bytes = nb::borrow<nb::bytes>(object);
    text.append(bytes.c_str(), bytes.size());
  } else if (nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object) || nb::ndarray_check(object)) {
    append_items(object, text);
  } else if (!object.is_none()) {
    const nb::str printed(object);
    if (!is_one_of(printed.c_str(), {"<NA>", "NaT"})) text += printed.c_str();  // pandas' missing values
  }
}

nb::str as_str(const std::string& text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

void bind_class_names(nb::module_& module) {
  nb::class_<ClassNames>(module, "ClassNames")
      .def(nb::init<const std::vector<std::string>&>())
      .def_prop_ro("names", &ClassNames::names)
      .def("find", &ClassNames::find);
  module.def("text_of", [](nb::handle object) { return as_str(text_of(object)); }, nb::arg().none());
  module.def("whole_number", whole_number);
  module.def("names_of_positions", names_of_positions);
  module.def("refuse_scores_as_classes", refuse_scores_as_classes);
}

}  // namespace scoresweep::detail::python
