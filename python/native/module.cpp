#include "module.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <scoresweep/scoresweep.hpp>

#include "array.hpp"
#include "backend/gpu.hpp"
#include "call.hpp"
#include "spelling.hpp"

namespace scoresweep::detail::python {
namespace {

/// Every other Error becomes a RuntimeError.
void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetObject(PyExc_ValueError, messages().attr("in_python_terms")(as_str(error.what())).ptr());
  }
}

}  // namespace

NB_MODULE(_core, module) {
  // A report that is still in a global variable at exit is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = version();
  module.def("why_unusable", [](int gpu) { return why_unusable(gpu); });
  module.def("call_on_gpu", [](int gpu, const nb::callable& function) {
    const CurrentGpu current(gpu);
    return function();
  });
  bind_array(module);
  bind_engines(module);
  bind_result(module);
  bind_jobs(module);
  bind_numbering(module);
  bind_class_names(module);
  bind_rows(module);
  bind_cluster(module);
}

}  // namespace scoresweep::detail::python
