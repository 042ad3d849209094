#include "driver/row_store.hpp"

#include <unistd.h>

#include <cstring>
#include <fstream>
#include <mutex>

#include "driver/dataset_checks.hpp"
#include "metrics/values.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail {

struct RowStore::State {
  Evaluator evaluator;
  std::mutex mutex;
  Dataset dataset;
  std::vector<Buffer> buffers;
};

RowStore::RowStore(Execution execution, std::int64_t) : state_(new State{Evaluator(execution)}) {}
RowStore::~RowStore() = default;

void RowStore::append(const Dataset& piece) {
  const std::scoped_lock lock(state_->mutex);
  std::vector<Column> incoming;
  for_each_column(piece, [&](const Column& column) { incoming.push_back(column); });
  if (state_->buffers.empty()) {
    state_->dataset = piece;
    state_->buffers.resize(incoming.size());
    for_each_column(state_->dataset, [](Column& column) { column = {nullptr, column.type, 0}; });
  }
  std::size_t index = 0;
  for_each_column(state_->dataset, [&](Column& stored) {
    const Column& from = incoming[index];
    Buffer& buffer = state_->buffers[index++];
    if (from.type != stored.type && stored.type != Type::float64) {
      Buffer wide;
      auto* values = wide.reserve<double>(stored.size);
      for (std::int64_t row = 0; row < stored.size; ++row) values[row] = value_at(stored, row);
      buffer = std::move(wide);
      stored.type = Type::float64;
    }
    const int width = size_of(stored.type);
    char* end = buffer.reserve<char>((stored.size + from.size) * width) + stored.size * width;
    if (from.type == stored.type) {
      std::memcpy(end, from.data, from.size * width);
    } else {
      for (std::int64_t row = 0; row < from.size; ++row) reinterpret_cast<double*>(end)[row] = value_at(from, row);
    }
    stored = {buffer.data<char>(), stored.type, stored.size + from.size};
  });
}

Report RowStore::evaluate(Ids ids, const Request& request) {
  Dataset& dataset = state_->dataset;
  if (dataset.labels.size == 0) throw InputError("there are no rows to evaluate");
  for (std::size_t i = 0; i < dataset.slicings.size(); ++i) dataset.slicings[i].slices = std::move(ids.slices[i]);
  if (dataset.groups) dataset.groups->count = ids.groups;
  return state_->evaluator.evaluate(dataset, request);
}

std::int64_t default_memory_limit() {
  std::int64_t allowed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::int64_t limit = 0; std::ifstream(file) >> limit) allowed = std::min(allowed, limit);
  }
  return allowed / 2;
}

}  // namespace scoresweep::detail
