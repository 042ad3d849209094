// The public `Evaluator`, which resolves a request and hands it to an evaluation.
#include <fstream>

#include <scoresweep/evaluator.hpp>

#include "backend/gpu.hpp"
#include "binary/evaluate.hpp"
#include "multiclass/evaluate.hpp"
#include "request/resolve.hpp"
#include "support/text.hpp"

namespace scoresweep {
namespace {

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return std::string(detail::trim(line.substr(line.find(':') + 1)));
  }
  return "unknown CPU";
}

/// Borrowed memory goes back when a call ends, and the engine's own stays for the next.
std::optional<detail::Engine::GpuMemoryScope> borrow(detail::Engine& engine, DeviceAllocator* allocator) {
  if (allocator == nullptr) return std::nullopt;
  return std::optional<detail::Engine::GpuMemoryScope>(std::in_place, engine, allocator);
}

}  // namespace

Evaluator::Evaluator(Execution execution)
    : engine_(std::make_unique<detail::Engine>(execution)), allocator_(execution.allocator) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

Report Evaluator::evaluate(const Dataset& dataset, const Request& request, CUstream_st* stream) {
  const auto borrowed = borrow(*engine_, allocator_);
  return detail::evaluate_binary(*engine_, detail::RowSet{.schema = dataset, .stream = stream},
                                 detail::resolve(request));
}

Report Evaluator::evaluate_classes(const ClassDataset& dataset, const ClassRequest& request, CUstream_st* stream) {
  const auto borrowed = borrow(*engine_, allocator_);
  return detail::evaluate_classes(*engine_, {.stream = stream, .classes = dataset}, detail::resolve(request));
}

Hardware hardware() {
  auto [gpus, why_none] = detail::find_gpus();
  return {cpu_name(), std::string(detail::cpu_instruction_set()), detail::available_cores(), std::move(gpus),
          std::move(why_none)};
}

std::string_view version() { return SCORESWEEP_VERSION; }

}  // namespace scoresweep
