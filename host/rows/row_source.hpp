// `RowSource`, through which a measurement reaches a back end wherever the rows lie, and the batches of a dataset.
#pragma once

#include <cstddef>
#include <optional>

#include <scoresweep/dataset.hpp>

#include "backend/backend.hpp"

namespace scoresweep::detail {

/// How a dataset is cut into sweeps: 0 for not at all, else 1 + the number of a slicing.
using Cut = std::size_t;
constexpr Cut kOverall = 0;

/// Every model of a dataset as a job.
inline Batch batch_of(const Dataset& dataset, Cut cut, CUstream_st* stream = nullptr) {
  Batch batch{.rows = dataset.labels.size, .truths = {{dataset.labels}}, .stream = stream};
  batch.jobs.reserve(dataset.models.size());
  for (const Model& model : dataset.models) batch.jobs.push_back({model.scores, model.lower});
  if (dataset.weights) batch.weights = dataset.weights->values;
  if (cut != kOverall) batch.segments = {dataset.slicings[cut - 1].ids, std::ssize(dataset.slicings[cut - 1].slices)};
  return batch;
}

/// The batch that needs the most memory among those that evaluating a dataset takes.
inline Batch widest_batch_of(const Dataset& dataset, CUstream_st* stream = nullptr) {
  Batch batch = batch_of(dataset, kOverall, stream);
  const auto widen = [&](Segments segments) {
    if (!batch.segments || segments.count > batch.segments->count) batch.segments = segments;
  };
  for (const Slicing& slicing : dataset.slicings) widen({slicing.ids, std::ssize(slicing.slices)});
  if (dataset.groups) widen({dataset.groups->ids, dataset.groups->count});
  return batch;
}

/// The way from some models' rows to a back end.
class RowSource {
 public:
  virtual ~RowSource() = default;

  /// `measure` then answers for each model, and within it for each slice of this cut.
  virtual LabelTotals load(Cut cut) = 0;
  virtual SweepResult measure(const SweepQuery& query) = 0;
};

/// Hands the back end all rows at once.
class WholeSource : public RowSource {
 public:
  WholeSource(Backend& backend, const Dataset& dataset, CUstream_st* stream)
      : backend_(backend), dataset_(dataset), stream_(stream) {}

  LabelTotals load(Cut cut) override {
    batch_ = batch_of(dataset_, cut, stream_);
    return backend_.load(batch_);
  }
  SweepResult measure(const SweepQuery& query) override { return backend_.measure(query); }

 private:
  Backend& backend_;
  const Dataset& dataset_;
  CUstream_st* stream_;
  Batch batch_;
};

}  // namespace scoresweep::detail
