// Python's values as the text that a file would have for them.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace scoresweep::detail::python {

namespace nb = nanobind;

/// None, NaN and pandas' missing values append nothing.
void append_object(nb::handle object, std::string& text);

/// Bytes that are not UTF-8 are spelled out, so that different texts stay different.
nb::str as_str(const std::string& text);

/// The Python module that words messages for Python's users.
inline nb::module_ messages() { return nb::module_::import_("scoresweep._messages"); }

}  // namespace scoresweep::detail::python
