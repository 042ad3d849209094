#include "curves.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

namespace scoresweep::detail::python {
namespace {

template <std::span<const double> CurvePiece::* Member>
nb::ndarray<nb::numpy, const double> stored(const WholeCurve& curve) {
  const std::span<const double> values = curve.all().*Member;
  return {values.data(), {values.size()}};
}

template <double (CurvePiece::*Rate)(std::int64_t) const>
nb::object derived(const WholeCurve& curve) {
  const CurvePiece all = curve.all();
  nb::object rates = nb::module_::import_("numpy").attr("empty")(all.tp.size());
  double* const out = nb::cast<nb::ndarray<double>>(rates).data();
  for (std::int64_t point = 0; point < std::ssize(all.tp); ++point) out[point] = (all.*Rate)(point);
  return rates;
}

/// The ends of a curve, and the points between them for which `keep(all, point)` holds.
template <class Keep>
WholeCurve thinned(const WholeCurve& curve, Keep keep) {
  const CurvePiece all = curve.all();
  WholeCurve thin(all);
  for (std::int64_t point = 0, last = std::ssize(all.tp) - 1; point <= last; ++point) {
    if (point == 0 || point == last || keep(all, point)) thin.append(all, point, 1);
  }
  return thin;
}

WholeCurve without_even_steps(const WholeCurve& curve) {
  return thinned(curve, [](const CurvePiece& all, std::int64_t at) {
    const auto bends = [at](auto counts) { return counts[at + 1] - counts[at] != counts[at] - counts[at - 1]; };
    return bends(all.tp) || bends(all.fp);
  });
}

WholeCurve without_level_steps(const WholeCurve& curve) {
  return thinned(curve, [](const CurvePiece& all, std::int64_t at) { return all.tp[at - 1] != all.tp[at + 1]; });
}

}  // namespace

void WholeCurve::append(const CurvePiece& piece, std::int64_t first, std::int64_t count) {
  Buffer* column = columns_->data();
  for (const std::span<const double> values : {piece.threshold, piece.tp, piece.fp}) {
    std::copy_n(values.data() + first, count, column++->reserve<double>(size_ + count) + size_);
  }
  size_ += count;
}

CurvePiece WholeCurve::all() const {
  const auto column = [this](int index) { return std::span((*columns_)[index].data<const double>(), size_); };
  return {model_, slice_, positives_, negatives_, column(0), column(1), column(2)};
}

void CurveSet::add(const CurvePiece& piece) {
  const auto [position, is_new] = positions_.try_emplace({std::string(piece.model), piece.slice}, curves_.size());
  if (is_new) curves_.emplace_back(piece);
  curves_[position->second].append(piece, 0, std::ssize(piece.tp));
}

nb::class_<WholeCurve> bind_curve(nb::module_& module) {
  return nb::class_<WholeCurve>(module, "Curve",
                                "A point for every distinct score of one model and slice, highest first.")
      .def_prop_ro("model", [](const WholeCurve& curve) { return curve.all().model; })
      .def_prop_ro("threshold", stored<&CurvePiece::threshold>)
      .def_prop_ro("tp", stored<&CurvePiece::tp>)
      .def_prop_ro("fp", stored<&CurvePiece::fp>)
      .def_prop_ro("fpr", derived<&CurvePiece::fpr>)
      .def_prop_ro("recall", derived<&CurvePiece::recall>)
      .def_prop_ro("precision", derived<&CurvePiece::precision>)
      .def("without_even_steps", without_even_steps, "Without the points that lie midway between their neighbours.")
      .def("without_level_steps", without_level_steps, "Without the points whose neighbours have the same recall.");
}

}  // namespace scoresweep::detail::python
