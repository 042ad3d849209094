#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <scoresweep/report.hpp>
#include <scoresweep/request.hpp>

#include "report/composing.hpp"
#include "report/document.hpp"

namespace scoresweep::detail::python {

struct WholeCurve {
  std::string model;
  Slice slice;
  double positives = 0;
  double negatives = 0;
  std::vector<double> threshold{};
  std::vector<double> tp{};
  std::vector<double> fp{};
};

/// Puts curves together from their pieces.
class CurveSet {
 public:
  void add(const CurvePiece& piece);

  [[nodiscard]] const std::vector<WholeCurve>& all() const { return curves_; }

 private:
  std::vector<WholeCurve> curves_;
  std::map<std::pair<std::string, Slice>, std::size_t> positions_;
};

/// What a Python Report wraps.
struct Result {
  Report report{};
  std::function<Document(const Report&, Length)> describe{};
  CurveSet curves{};
};

}  // namespace scoresweep::detail::python
