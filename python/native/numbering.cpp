// Numbers a column's distinct values as they first appear. Both functions fill in each row's number, and return the
// first row that has each.
#include <fmt/format.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <cstring>
#include <numeric>
#include <optional>

#include <scoresweep/error.hpp>

#include "ingest/batch_dictionary.hpp"
#include "module.hpp"
#include "support/text.hpp"

namespace scoresweep::detail::python {
namespace {

using Codes = nb::ndarray<std::int32_t, nb::ndim<1>, nb::c_contig>;

Rows number_objects(const nb::list& objects, const Codes& codes) {
  Rows firsts;
  const nb::dict numbers;
  for (std::int32_t row = 0; const nb::handle object : objects) {
    const nb::handle number = PyDict_GetItemWithError(numbers.ptr(), object.ptr());
    if (!number && PyErr_Occurred() != nullptr) {
      PyErr_Clear();
      throw InputError(fmt::format("row {} holds a {}, where one value is needed", with_commas(row + 1),
                                   nb::inst_name(object).c_str()),
                       "give several labels in a row as a matrix of 0 and 1, with a column for each class");
    }
    codes(row) = number ? nb::cast<std::int32_t>(number) : static_cast<std::int32_t>(firsts.size());
    if (!number) {
      numbers[object] = firsts.size();
      firsts.push_back(row);
    }
    ++row;
  }
  return firsts;
}

using Records = nb::ndarray<const std::uint8_t, nb::ndim<2>, nb::c_contig>;

/// NumPy's text has four bytes for each letter, and labels of text are few. A small table that hashes and compares
/// eight bytes at a time numbers them sooner than the general one. None if the values are not few.
std::optional<Rows> number_few_records(const Records& records, std::int32_t* codes) {
  constexpr int kSlotBits = 12;
  constexpr std::size_t kMostValues = 256;
  const std::size_t width = records.shape(1);
  const auto fold = [width](auto combine) {  // the last word may overlap the one before
    std::uint64_t folded = 0;
    for (std::size_t at = 0; at + sizeof folded < width; at += sizeof folded) folded = combine(folded, at);
    return combine(folded, width - sizeof folded);
  };
  const auto word = [data = records.data(), width](std::size_t row, std::size_t at) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, data + row * width + at, sizeof bytes);
    return bytes;
  };
  std::vector<std::int16_t> slots(1 << kSlotBits, -1);
  Rows firsts;
  for (std::size_t row = 0, rows = records.shape(0); row < rows; ++row) {
    const auto differs_from = [&](std::size_t other) {
      return fold([&](std::uint64_t bits, std::size_t at) { return bits | (word(row, at) ^ word(other, at)); }) != 0;
    };
    const std::uint64_t hash =
        fold([&](std::uint64_t sum, std::size_t at) { return std::rotl(sum, 7) + word(row, at); });
    std::size_t slot = scatter(hash) >> (64 - kSlotBits);
    while (slots[slot] >= 0 && differs_from(firsts[slots[slot]])) slot = (slot + 1) % (1 << kSlotBits);
    if (slots[slot] < 0) {
      if (firsts.size() == kMostValues) return std::nullopt;
      slots[slot] = static_cast<std::int16_t>(firsts.size());
      firsts.push_back(static_cast<std::int32_t>(row));
    }
    codes[row] = slots[slot];
  }
  return firsts;
}

/// Values of one size, told apart by their bytes.
Rows number_records(const Records& records, const Codes& codes) {
  if (records.shape(0) > INT32_MAX) throw InputError("there are more than 2^31 - 1 values to tell apart");
  const nb::gil_scoped_release unlocked;
  if (auto few = records.shape(1) >= 8 ? number_few_records(records, codes.data()) : std::nullopt) return *few;
  Rows rows(records.shape(0));
  std::iota(rows.begin(), rows.end(), 0);
  const auto width = static_cast<int>(records.shape(1));
  const auto kind = width == 8 ? Cells::Kind::unsigned_integer : Cells::Kind::bytes;
  BatchDictionary categories;
  categories.read({.kind = kind, .width = width, .size = std::ssize(rows), .values = records.data()}, rows);
  std::ranges::copy(categories.codes(), codes.data());
  Rows firsts(categories.size());
  for (int category = 0; category < categories.size(); ++category) firsts[category] = categories.first(category);
  return firsts;
}

}  // namespace

void bind_numbering(nb::module_& module) {
  module.def("number_objects", number_objects);
  module.def("number_records", number_records);
}

}  // namespace scoresweep::detail::python
