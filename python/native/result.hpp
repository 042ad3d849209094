// A report with its curves, for Python.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <scoresweep/classes.hpp>
#include <scoresweep/report.hpp>
#include <scoresweep/request.hpp>

#include "monitor/request.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail::python {

namespace nb = nanobind;

/// A curve put together from its pieces. Copies share the points.
class WholeCurve {
 public:
  /// With the model, slice and totals of `like`, and no points.
  explicit WholeCurve(const CurvePiece& like)
      : model_(like.model), slice_(like.slice), positives_(like.positives), negatives_(like.negatives) {}

  void append(const CurvePiece& piece, std::int64_t first, std::int64_t count);

  [[nodiscard]] CurvePiece all() const;

 private:
  std::string model_;
  Slice slice_;
  double positives_;
  double negatives_;
  std::int64_t size_ = 0;
  std::shared_ptr<std::array<Buffer, 3>> columns_ = std::make_shared<std::array<Buffer, 3>>();  // threshold, tp, fp
};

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
  std::variant<Request, ClassRequest, MonitorRequest> request{};
  CurveSet curves{};
};

}  // namespace scoresweep::detail::python
