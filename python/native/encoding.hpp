// Encodes arrays of labels, slices and groups as the integers that the engine takes.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "array.hpp"
#include "engine/engine.hpp"
#include "ingest/selection.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail::python {

using NamedArray = std::pair<std::string, Array>;
/// The arrays that each slicing crosses.
using Crossings = std::vector<std::vector<NamedArray>>;

/// Reads labels, slice values and groups as the command does, while the scores stay where they are. Integers on
/// a GPU are read there. What it returns views its own memory or the arrays'.
class Encoder {
 public:
  Encoder(Engine& engine, CUstream_st* stream) : engine_(engine), workers_(engine.workers()), stream_(stream) {}

  /// Numbers whose negatives are 0 stay as they are, and the sweep checks them as it goes.
  Column labels(Array& labels, const Selection& selection);
  std::vector<Slicing> slicings(Crossings& by);
  Groups groups(Array& groups);

  /// What it has noticed in the arrays.
  [[nodiscard]] const std::vector<Note>& notes() const { return notes_; }

 private:
  std::optional<Column> zeros_and_ones(const Array& array);
  std::optional<Column> zeros_and_ones_on_gpu(const Column& labels);
  std::optional<Groups> as_ids(Array& array, std::int64_t limit);
  std::optional<Slicing> as_slicing(std::vector<NamedArray>& crossed);
  std::optional<Slicing> number_on_gpu(const std::vector<NamedArray>& crossed);
  std::vector<Slicing> number_on_host(Crossings& by);

  template <class T>
  std::span<T> allocate(std::int64_t count) {
    return {buffers_.emplace_back().reserve<T>(count), static_cast<std::size_t>(count)};
  }

  Engine& engine_;
  Workers& workers_;
  CUstream_st* stream_;
  std::vector<Buffer> buffers_;
  std::vector<DeviceColumn> on_gpu_;
  std::vector<Note> notes_;
};

}  // namespace scoresweep::detail::python
