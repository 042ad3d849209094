// What `scoresweep bench` holds the GPU back end against. Everything here uses the current device and its default
// stream, returns when its work is done, and throws SystemError if CUDA fails.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <scoresweep/column.hpp>

namespace scoresweep::detail {

/// A contiguous host column, copied to device memory that this owns.
class DeviceCopy {
 public:
  explicit DeviceCopy(const Column& host);

  [[nodiscard]] const Column& column() const { return column_; }

 private:
  std::shared_ptr<void> memory_;
  Column column_;
};

struct StockAreas {
  double roc_auc = 0;
  double average_precision = 0;
};

/// The plain way with Thrust and CUB: sort by key, scan, select and reduce, one model at a time.
class StockPipeline {
 public:
  /// Takes uint8 device labels of both classes, fewer than 2^31 of them. Counts them and allocates all the memory.
  StockPipeline(const Column& labels, Type score_type);

  /// Takes contiguous device scores of `score_type`, with no NaN.
  StockAreas run(const Column& scores);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Reads every byte of some contiguous device columns once, which no evaluation can beat.
void read_once(std::span<const Column> columns);

}  // namespace scoresweep::detail
