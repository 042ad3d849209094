#pragma once

#include <functional>

#include <scoresweep/report.hpp>

#include "curves.hpp"
#include "report/composing.hpp"
#include "report/document.hpp"

namespace scoresweep::detail::python {

/// What a Python Report wraps.
struct Result {
  Report report{};
  std::function<Document(const Report&, Length)> describe{};
  CurveSet curves{};
};

}  // namespace scoresweep::detail::python
