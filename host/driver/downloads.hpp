#pragma once

#include <vector>

#include "backend/gpu.hpp"
#include "driver/dataset_checks.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail {

/// Stands host copies in for device columns, for as long as it lives.
class Downloads {
 public:
  explicit Downloads(CUstream_st* stream) : stream_(stream) {}

  void fetch(Column& column) {
    if (column.memory == Memory::host) return;
    char* copy = buffers_.emplace_back().reserve<char>(column.size * size_of(column.type));
    download(column, copy, stream_);
    column = {copy, column.type, column.size};
  }

  template <class AnyDataset>
  AnyDataset fetch_all(AnyDataset dataset) {
    for_each_column(dataset, [&](Column& column) { fetch(column); });
    return dataset;
  }

 private:
  CUstream_st* stream_;
  std::vector<Buffer> buffers_;
};

}  // namespace scoresweep::detail
