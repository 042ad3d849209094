// Copies device columns to the host.
#pragma once

#include <map>
#include <tuple>

#include "backend/gpu.hpp"
#include "rows/dataset_columns.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail {

/// Stands host copies in for device columns, for as long as it lives.
class Downloads {
 public:
  explicit Downloads(CUstream_st* stream) : stream_(stream) {}

  void fetch(Column& column) {
    if (column.memory == Memory::host) return;
    // Classes against the rest share their labels, which are copied once.
    const auto [entry, is_new] = copies_.try_emplace({column.data, column.type, column.size, column.stride});
    char* copy = entry->second.reserve<char>(column.size * size_of(column.type));
    if (is_new) download(column, copy, stream_);
    column = {copy, column.type, column.size};
  }

  template <class AnyDataset>
  AnyDataset fetch_all(AnyDataset dataset) {
    for_each_column(dataset, [&](Column& column) { fetch(column); });
    return dataset;
  }

 private:
  CUstream_st* stream_;
  std::map<std::tuple<const void*, Type, std::int64_t, std::int64_t>, Buffer> copies_;
};

}  // namespace scoresweep::detail
