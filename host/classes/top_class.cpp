// Calibration of the top class: a binary evaluation of each row's winning score against whether it was right.
#include <hwy/base.h>

#include "classes/measure.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail {
namespace {

/// Bin edges are rounded to the type of the scores, so they go back to it.
Column scores_in(Type type, std::span<const TopClass> tops, Buffer& memory) {
  const auto fill = [&]<class Score>(Score) {
    std::ranges::transform(tops, memory.reserve<Score>(std::ssize(tops)),
                           [](const TopClass& top) { return hwy::ConvertScalarTo<Score>(top.score); });
  };
  switch (type) {
    case Type::float16: fill(hwy::float16_t()); break;
    case Type::bfloat16: fill(hwy::bfloat16_t()); break;
    case Type::float32: fill(float()); break;
    default: fill(double());
  }
  return {memory.data<char>(), type, std::ssize(tops)};
}

}  // namespace

void calibrate_top_class(const ClassErrand& errand, std::span<const TopClass> tops) {
  const ClassRequest& asked = errand.results.request;
  Request request = Request::areas_only();
  request.calibration = true;
  request.bins = asked.bins;
  request.logits = asked.logits;
  Buffer memory;
  const Column scores = scores_in(asked.logits ? Type::float64 : common_type(errand.model.scores), tops, memory);
  const Dataset dataset{{&tops.front().right, Type::uint8, std::ssize(tops), sizeof(TopClass)},
                        {{errand.model.name, scores, errand.model.lower && !asked.logits}},
                        errand.dataset.weights,
                        errand.dataset.slicings};
  WholeSource source(errand.backend, dataset, errand.stream);
  errand.results.top_class.add(source, dataset, request);
}

}  // namespace scoresweep::detail
