#include "module.hpp"

#include <nanobind/stl/string_view.h>

#include <scoresweep/scoresweep.hpp>

#include "array.hpp"
#include "backend/gpu.hpp"
#include "call.hpp"

namespace scoresweep::detail::python {
namespace {

/// Every other Error becomes a RuntimeError.
void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
}

}  // namespace

NB_MODULE(_core, module) {
  // A report that is still in a global variable at exit is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = version();
  module.def("can_use_gpu", [] {
    static const bool found = !find_gpus().usable.empty();
    return found;
  });
  bind_array(module);
  bind_engines(module);
  bind_result(module);
  bind_jobs(module);
  bind_losses(module);
  bind_numbering(module);
  bind_cluster(module);
}

}  // namespace scoresweep::detail::python
