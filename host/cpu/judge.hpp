#pragma once

#include "backend/backend.hpp"

namespace scoresweep::detail::cpu {

KeyedMasses judge(const ClassBatch& batch, Workers& workers);

}  // namespace scoresweep::detail::cpu
