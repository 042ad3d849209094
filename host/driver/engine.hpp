#pragma once

#include <memory>
#include <optional>

#include <scoresweep/evaluator.hpp>

#include "backend/backend.hpp"
#include "driver/results.hpp"
#include "driver/stored_rows.hpp"
#include "driver/tally.hpp"

namespace scoresweep::detail {

/// What an Evaluator is: the threads, the back ends with their memory, and the choice among them.
class Engine {
 public:
  /// `memory` bounds what is held of rows that are evaluated in parts; by default, `memory_for_rows()`.
  explicit Engine(Execution execution, std::optional<std::int64_t> memory = {});

  Report evaluate(const Dataset& dataset, const Request& request, CUstream_st* stream = nullptr);
  Report evaluate(const StoredRows& rows, const Request& request);
  /// Rows that lie elsewhere, and are swept there on `device`. The outline's columns give only types and sizes.
  Report evaluate(RowSource& source, const Dataset& outline, const Request& asked, Device device);

  /// Adds the models of valid rows to `results`.
  void measure(const StoredRows& rows, const Request& request, Device device, Results& results);
  /// With intervals, comparisons and gates. `rows` are those that were measured: all models together, or each alone.
  Report report(Results results, std::span<const StoredRows> rows, Device device, CUstream_st* stream = nullptr);
  void tally(const StoredRows& rows, const TallyRequest& request);

  /// Never `automatic`. Starts CUDA only if the GPU would be the faster.
  Device device_for(const Dataset& dataset, const Uncertainty& asked = {});
  Backend& backend(Device device);
  Workers& workers() { return workers_; }
  [[nodiscard]] bool fits(const Dataset& dataset, Device device);
  [[nodiscard]] std::int64_t memory() const;

 private:
  void measure(const Dataset& dataset, const Request& request, Device device, CUstream_st* stream, Results& results);

  Device wanted_;
  std::optional<std::int64_t> memory_;
  Workers workers_;
  std::optional<bool> has_gpu_;
  std::unique_ptr<Backend> cpu_;
  std::unique_ptr<Backend> gpu_;
  std::unique_ptr<Backend> reference_;
};

Settings settings_of(Device device, std::int64_t rows);

}  // namespace scoresweep::detail
