#pragma once

#include <memory>
#include <optional>

#include <scoresweep/evaluator.hpp>

#include "backend/backend.hpp"
#include "driver/results.hpp"

namespace scoresweep::detail {

/// What an Evaluator is: the threads, the back ends with their memory, and the choice among them.
class Engine {
 public:
  explicit Engine(Execution execution);

  Report evaluate(const Dataset& dataset, const Request& request, CUstream_st* stream);

  /// Never `automatic`. Starts CUDA only if the GPU would be the faster.
  Device device_for(const Dataset& dataset);
  Backend& backend(Device device);
  Workers& workers() { return workers_; }

 private:
  Results measure(Backend& backend, const Dataset& dataset, const Request& request, CUstream_st* stream);

  Device wanted_;
  Workers workers_;
  std::optional<bool> has_gpu_;
  std::unique_ptr<Backend> cpu_;
  std::unique_ptr<Backend> gpu_;
  std::unique_ptr<Backend> reference_;
};

Report report_of(Results results, Device device, std::int64_t rows);

}  // namespace scoresweep::detail
