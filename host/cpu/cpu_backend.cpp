#include "backend/backend.hpp"

namespace scoresweep::detail {

std::unique_ptr<Backend> make_cpu_backend(Workers&, Builder) { return make_reference_backend(); }

std::string_view cpu_instruction_set() { return "scalar"; }

}  // namespace scoresweep::detail
