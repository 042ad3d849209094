// The passes over arrays of rows that NumPy would make in several, or with a branch at each row.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "array.hpp"
#include "call.hpp"
#include "module.hpp"
#include "multiclass/losses.hpp"

// The baseline of x86-64 has no vector comparison of 64-bit integers, which is the usual type of PyTorch's labels.
#ifdef __x86_64__
#define SCORESWEEP_ALSO_AVX2 [[gnu::target_clones("avx2", "default")]]
#else
#define SCORESWEEP_ALSO_AVX2
#endif

namespace scoresweep::detail::python {
namespace {

template <class T>
using Contiguous = nb::ndarray<T, nb::c_contig, nb::device::cpu>;

template <class T>
[[gnu::always_inline]] inline bool narrow(const void* data, std::size_t count, std::int8_t* __restrict out,
                                          std::int8_t instead) {
  constexpr T kMost = 127;
  constexpr T kLeast = std::is_signed_v<T> ? -kMost : 0;
  const T* const labels = static_cast<const T*>(data);
  for (std::size_t row = 0; row < count; ++row) {
    const T label = labels[row];
    const auto small = static_cast<std::int8_t>(label >= kLeast && label <= kMost ? label : 0);
    out[row] = static_cast<T>(small) == label ? small : instead;
  }
  return std::memchr(out, instead, count) == nullptr;
}

/// Writes `instead` for each label that is not a whole number from -127 to 127. Returns whether all are.
SCORESWEEP_ALSO_AVX2 bool narrow_any(nb::dlpack::dtype type, const void* labels, std::size_t count, std::int8_t* out,
                                     std::int8_t instead) {
  if (type == nb::dtype<std::int64_t>()) return narrow<std::int64_t>(labels, count, out, instead);
  if (type == nb::dtype<std::uint64_t>()) return narrow<std::uint64_t>(labels, count, out, instead);
  if (type == nb::dtype<std::int32_t>()) return narrow<std::int32_t>(labels, count, out, instead);
  if (type == nb::dtype<std::uint32_t>()) return narrow<std::uint32_t>(labels, count, out, instead);
  if (type == nb::dtype<std::int16_t>()) return narrow<std::int16_t>(labels, count, out, instead);
  if (type == nb::dtype<std::uint16_t>()) return narrow<std::uint16_t>(labels, count, out, instead);
  if (type == nb::dtype<std::int8_t>()) return narrow<std::int8_t>(labels, count, out, instead);
  if (type == nb::dtype<std::uint8_t>()) return narrow<std::uint8_t>(labels, count, out, instead);
  if (type == nb::dtype<float>()) return narrow<float>(labels, count, out, instead);
  if (type == nb::dtype<double>()) return narrow<double>(labels, count, out, instead);
  throw nb::type_error("labels to narrow must be integers, float32 or float64");
}

bool to_int8(const Contiguous<nb::ro>& labels, const Contiguous<std::int8_t>& out, std::int8_t instead) {
  return out.size() == 0 || narrow_any(labels.dtype(), labels.data(), out.size(), out.data(), instead);
}

/// Ignored pixels come in runs, so most blocks are copied whole. The others are copied without a branch.
template <std::size_t kWidth>
void compress_values(const std::uint8_t* kept, std::size_t rows, const std::uint8_t* values, std::uint8_t* out) {
  constexpr std::size_t kBlock = 32;
  while (rows > 0 && kept[rows - 1] == 0) --rows;  // a row that is not kept is written too, so one must follow it
  for (std::size_t first = 0; first < rows; first += kBlock) {
    std::uint8_t all = 0;
    if (first + kBlock <= rows) {
      all = 1;
      for (std::size_t row = first; row < first + kBlock; ++row) all &= kept[row];
    }
    if (all != 0) {
      std::memcpy(out, values + first * kWidth, kBlock * kWidth);
      out += kBlock * kWidth;
      continue;
    }
    for (std::size_t row = first; row < std::min(first + kBlock, rows); ++row) {
      std::memcpy(out, values + row * kWidth, kWidth);
      out += kept[row] != 0 ? kWidth : 0;
    }
  }
}

/// `values` are the bytes of a column of 1, 2, 4 or 8 bytes a row, and `out` has room for exactly the rows kept.
void compress(const Contiguous<const bool>& kept, const Contiguous<const std::uint8_t>& values,
              const Contiguous<std::uint8_t>& out) {
  if (out.size() == 0) return;
  const std::size_t width = values.size() / kept.size();
  const auto run = width == 1   ? compress_values<1>
                   : width == 2 ? compress_values<2>
                   : width == 4 ? compress_values<4>
                                : compress_values<8>;
  run(reinterpret_cast<const std::uint8_t*>(kept.data()), kept.size(), values.data(), out.data());
}

/// Whether fewer than `k` classes rank above each row's own. Among equal scores the later class is the higher.
template <class Score>
void mark_top_classes(const Contiguous<const std::int32_t>& labels, const Contiguous<const Score>& scores, int k,
                      const Contiguous<bool>& hits) {
  const auto classes = static_cast<int>(scores.shape(1));
  const Score* own = scores.data();
  for (std::size_t row = 0; row < labels.size(); ++row, own += classes) {
    const int label = labels.data()[row];
    const Score score = own[label];
    int above = 0;
    for (int other = 0; other < classes; ++other) {
      above += static_cast<int>(own[other] > score) | (static_cast<int>(own[other] == score) & (other > label));
    }
    hits.data()[row] = above < k;
  }
}

std::pair<double, double> class_loss(bool logarithmic, Array labels, const Array& matrix, std::optional<Array> weight) {
  std::vector<Column> chances;
  for (Array& column : matrix.split(1)) chances.push_back(column.numbers(nullptr));
  Call call({});
  const MeanLoss loss =
      mean_loss(logarithmic ? ClassLoss::neg_log : ClassLoss::squared_error, labels.view_or_numbers(nullptr), chances,
                weight ? std::optional(weight->amounts(nullptr)) : std::nullopt, call.engine().workers());
  call.finish(0);
  return {loss.value, loss.worst_total};
}

}  // namespace

void bind_rows(nb::module_& module) {
  const auto unlocked = nb::call_guard<nb::gil_scoped_release>();
  module.def("to_int8", to_int8);
  module.def("compress", compress);
  module.def("mark_top_classes", mark_top_classes<float>, unlocked);
  module.def("mark_top_classes", mark_top_classes<double>, unlocked);
  module.def("class_loss", class_loss, nb::arg("logarithmic"), nb::arg("labels"), nb::arg("matrix"),
             nb::arg("weight").none());
}

}  // namespace scoresweep::detail::python
