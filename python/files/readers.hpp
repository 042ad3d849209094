// What the native module may ask of the library that reads files. Only that library is linked to Arrow, and it is
// loaded when a path is first given, so that arrays need only NumPy.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/read_rows.hpp"
#include "monitor/request.hpp"

namespace scoresweep::detail::python {

/// `job` has no inputs yet: `paths` are its files, globs and folders. The library has its own copy of the engine, so it
/// takes the caller's `checkpoint`.
template <class AnyRequest>
using EvaluatePaths = Report (*)(const std::vector<std::string>& paths, FileJob job, const AnyRequest& request,
                                 std::function<void()> checkpoint);

struct Readers {
  EvaluatePaths<Request> evaluate;
  EvaluatePaths<ClassRequest> evaluate_classes;
  EvaluatePaths<MonitorRequest> monitor;
};

}  // namespace scoresweep::detail::python
