#include "engine/measure_rows.hpp"

#include "backend/gpu.hpp"
#include "engine/streaming.hpp"
#include "rows/downloads.hpp"
#include "support/memory.hpp"

namespace scoresweep::detail {
namespace {

/// Hands the GPU all rows at once. The memory that their sweeps need is known only once the positives are counted and
/// the query is known. If the GPU then lacks it, the rows go to the host, and come back in ranges of score.
class GpuSource : public RowSource {
 public:
  GpuSource(GpuBackend& gpu, Streaming& streaming, const Dataset& dataset, CUstream_st* stream)
      : gpu_(gpu), streaming_(streaming), dataset_(dataset), whole_(gpu, dataset, stream), downloads_(stream) {}

  LabelTotals load(Cut cut) override {
    cut_ = cut;
    return whole_.load(cut);
  }

  SweepResult measure(const SweepQuery& query) override {
    if (std::optional<SweepResult> result = gpu_.try_measure(query)) return std::move(*result);
    if (!on_host_) on_host_ = RowSet{downloads_.fetch_all(dataset_)}.as_extents();
    return streaming_.measure(*on_host_, cut_, query);
  }

  [[nodiscard]] bool has_used_host() const { return on_host_.has_value(); }

 private:
  GpuBackend& gpu_;
  Streaming& streaming_;
  const Dataset& dataset_;
  WholeSource whole_;
  Downloads downloads_;
  std::optional<RowSet> on_host_;
  Cut cut_ = kOverall;
};

Streaming streaming_for(Engine& engine, Device device, const Dataset& schema, const Request& request) {
  const std::int64_t for_results =
      ResultSize(request).most_bytes(std::ssize(schema.models), count_slices(schema.slicings));
  return {engine.backend(device), device, engine.workers(), left_for_rows(engine.memory(), for_results)};
}

void measure_columns(Engine& engine, Device device, const Dataset& dataset, CUstream_st* stream, const Request& request,
                     Results& results) {
  Downloads downloads(stream);
  if (device != Device::gpu && has_device_column(dataset)) {
    return measure_columns(engine, device, downloads.fetch_all(dataset), stream, request, results);
  }
  if (device != Device::gpu) {
    WholeSource source(engine.backend(device), dataset, stream);
    results.add(source, dataset, request);
  } else if (engine.gpu().can_load(widest_batch_of(dataset, stream))) {
    Streaming streaming = streaming_for(engine, device, dataset, request);
    GpuSource source(engine.gpu(), streaming, dataset, stream);
    results.add(source, dataset, request);
    if (source.has_used_host()) engine.note_gpu_ran_short();
  } else {
    engine.note_gpu_ran_short();
    return measure_rows(engine, device, RowSet{downloads.fetch_all(dataset)}.as_extents(), request, results);
  }
  if (dataset.groups) {
    results.groups.emplace(dataset).add(engine.backend(device), dataset, results.common().units(), stream);
  }
}

}  // namespace

void measure_rows(Engine& engine, Device device, const RowSet& rows, const Request& request, Results& results) {
  switch (rows.storage()) {
    case RowSet::Storage::columns: return measure_columns(engine, device, rows.schema, rows.stream, request, results);
    case RowSet::Storage::extents:
      return streaming_for(engine, device, rows.schema, request).measure(rows, request, results);
    case RowSet::Storage::remote: return results.add(*rows.remote, rows.schema, request);
  }
}

}  // namespace scoresweep::detail
