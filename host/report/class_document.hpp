#pragma once

#include <scoresweep/classes.hpp>
#include <scoresweep/report.hpp>

#include "report/composing.hpp"
#include "report/document.hpp"

namespace scoresweep::detail {

/// The report that `request` gave, for people to read.
Document class_document(const Report& report, const ClassRequest& request, Length length);

}  // namespace scoresweep::detail
