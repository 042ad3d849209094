#include "driver/source.hpp"

namespace scoresweep::detail {

Batch batch_of(const Dataset& dataset, Cut cut, CUstream_st* stream) {
  Batch batch{.rows = dataset.labels.size, .truths = {{dataset.labels}}, .stream = stream};
  batch.jobs.reserve(dataset.models.size());
  for (const Model& model : dataset.models) batch.jobs.push_back({model.scores, model.lower});
  if (dataset.weights) batch.weights = dataset.weights->values;
  if (cut) batch.segments = {dataset.slicings[*cut].ids, std::ssize(dataset.slicings[*cut].slices)};
  return batch;
}

}  // namespace scoresweep::detail
