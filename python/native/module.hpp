// The parts of the extension module.
#pragma once

#include <nanobind/nanobind.h>

namespace scoresweep::detail::python {

namespace nb = nanobind;

void bind_result(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_class_names(nb::module_& module);
void bind_numbering(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_cluster(nb::module_& module);

}  // namespace scoresweep::detail::python
