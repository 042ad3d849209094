#pragma once

#include <string>
#include <utility>
#include <vector>

#include "array.hpp"
#include "ingest/selection.hpp"
#include "support/buffer.hpp"
#include "support/workers.hpp"

namespace scoresweep::detail::python {

using NamedArray = std::pair<std::string, Array>;
/// The arrays that each slicing crosses.
using Crossings = std::vector<std::vector<NamedArray>>;

/// Reads labels, slice values and groups as the command does, while the scores stay where they are. What it returns
/// views its own memory or the arrays'.
class Encoder {
 public:
  Encoder(Workers& workers, CUstream_st* stream) : workers_(workers), stream_(stream) {}

  Column labels(Array& labels, const Selection& selection);
  std::vector<Slicing> slicings(Crossings& by);
  Groups groups(Array& groups);

  /// Adds what it has noticed to the report's notes.
  void annotate(Report& report) const;

 private:
  template <class T>
  std::span<T> allocate(std::int64_t count) {
    return {buffers_.emplace_back().reserve<T>(count), static_cast<std::size_t>(count)};
  }

  Workers& workers_;
  CUstream_st* stream_;
  std::vector<Buffer> buffers_;
  std::vector<Note> notes_;
};

}  // namespace scoresweep::detail::python
