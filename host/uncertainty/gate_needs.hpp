#pragma once

#include <scoresweep/classes.hpp>

namespace scoresweep::detail {

/// The request, checked, with the points, areas and tables added that its gates name. Needs no rows, so a misspelt gate
/// is refused before any are read. Throws InputError.
Request completed(Request request);
ClassRequest completed(ClassRequest request);

}  // namespace scoresweep::detail
