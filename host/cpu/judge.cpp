// The pass over the rows of a multiclass or multilabel model.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/judge.cpp"
#include "cpu/judge.hpp"

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <array>
#include <numeric>

#include "cpu/rows.hpp"
#include "support/buffer.hpp"

HWY_BEFORE_NAMESPACE();
namespace scoresweep::detail::cpu::HWY_NAMESPACE {

/// Writes the rows' keys and amounts to `out`, and returns their end; null if a row is invalid.
HWY_FLATTEN hwy::K64V64* judge_rows(const ClassRows& shared, RowRange range, hwy::K64V64* out) {
  const ClassRows rows = shared;  // a copy, which the stores cannot alias
  for (std::int64_t row = range.first; row < range.first + range.count; ++row) {
    const auto add = [&](std::uint64_t key, double amount) { *out++ = {bits_as<std::uint64_t>(amount), key}; };
    if (!judge_row(rows, row, add)) return nullptr;
  }
  return out;
}

}  // namespace scoresweep::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scoresweep::detail::cpu {

HWY_EXPORT(judge_rows);

namespace {

/// One thread's sums: in a table where the possible keys are few, and else by sorting the amounts that have piled up.
class KeyAdder {
 public:
  KeyAdder(const ClassBatch& batch, const ClassRows& rows) : rows_(rows), unit_exponent_(batch.unit_exponent) {
    constexpr std::int64_t kLargestTable = 1 << 22;
    const std::int64_t keys = batch.places * rows.keys_per_place();
    if (keys <= std::min(kLargestTable, batch.size() * rows.most_amounts_per_row())) {
      table_ = {table_memory_.reserve<Mass>(keys), static_cast<std::size_t>(keys)};
    }
  }

  void add(RowRange range) {
    constexpr std::int64_t kLeastToSort = 1 << 18;
    const std::int64_t step = kBlockRows / rows_.most_amounts_per_row() + 1;
    for (std::int64_t done = 0; done < range.count; done += step) {
      auto* const pile = pile_.reserve<hwy::K64V64>(room_for(piled_ + step * rows_.most_amounts_per_row()));
      const RowRange some{range.first + done, std::min(step, range.count - done)};
      const hwy::K64V64* end = HWY_DYNAMIC_DISPATCH(judge_rows)(rows_, some, pile + piled_);
      if (end == nullptr) throw InvalidRows();
      piled_ = end - pile;
      if (!table_.empty()) {
        add_to_table(take_pile());
      } else if (piled_ > std::max(kLeastToSort, 2 * std::ssize(sums_))) {
        sort_pile();
      }
    }
  }

  KeyedMasses finish() && {
    sort_pile();
    sums_.reserve(table_.size() - std::ranges::count(table_, 0));
    for (std::int64_t key = 0; key < std::ssize(table_); ++key) {
      if (table_[key] != 0) sums_.push_back({key, table_[key]});
    }
    return std::move(sums_);
  }

 private:
  static std::int64_t room_for(std::uint64_t amounts) { return static_cast<std::int64_t>(std::bit_ceil(amounts)); }

  [[nodiscard]] Mass mass(const hwy::K64V64& amount) const {
    return mass_of(bits_as<double>(amount.value), unit_exponent_);
  }

  std::span<hwy::K64V64> take_pile() {
    return {pile_.data<hwy::K64V64>(), static_cast<std::size_t>(std::exchange(piled_, 0))};
  }

  void add_to_table(std::span<const hwy::K64V64> pile) {
    constexpr std::size_t kAhead = 32;
    const Mass whole = mass_of(1, std::max(unit_exponent_, 1));  // the usual amount, where it can occur
    for (std::size_t i = 0; i < pile.size(); ++i) {
      __builtin_prefetch(&table_[pile[std::min(i + kAhead, pile.size() - 1)].key], 1);
      table_[pile[i].key] += bits_as<double>(pile[i].value) == 1 ? whole : mass(pile[i]);
    }
  }

  void sort_pile() {
    const std::span pile = take_pile();
    if (pile.empty()) return;
    hwy::VQSort(pile.data(), pile.size(), hwy::SortAscending());
    KeyedMasses more;
    more.reserve(pile.size());
    for (const hwy::K64V64& amount : pile) {
      const auto key = static_cast<std::int64_t>(amount.key);
      if (more.empty() || more.back().key != key) more.push_back({key});
      more.back().mass += mass(amount);
    }
    add_to(sums_, std::move(more));
  }

  ClassRows rows_;
  int unit_exponent_;
  Buffer pile_;
  std::int64_t piled_ = 0;
  Buffer table_memory_;
  std::span<Mass> table_;
  KeyedMasses sums_;
};

/// The commonest case, which needs only counting: predicted classes, of which there are few, and nothing else.
bool is_plain(const ClassRows& rows, RowRange range) {
  return !rows.has_scores && !rows.multilabel && rows.weights.data == nullptr && rows.slicing_count == 0 &&
         std::int64_t{rows.classes} * rows.classes <= std::min<std::int64_t>(range.count, 1 << 16);
}

KeyedMasses count_plain(const ClassRows& rows, RowRange range, int unit_exponent) {
  constexpr std::int64_t kLanes = 4;  // so that a run of one cell does not wait for its own counter
  std::vector<std::int64_t> counts(kLanes * rows.classes * rows.classes);
  std::array<std::uint32_t, kBlockRows> actual{};
  std::array<std::uint32_t, kBlockRows> predicted{};
  range.for_each_block([&, classes = rows.classes](RowRange block) {
    read_segments({rows.labels, classes}, block, actual.data());
    read_segments({rows.outputs[0].values, classes}, block, predicted.data());
    for (std::int64_t i = 0; i < block.count; ++i) ++counts[kLanes * (actual[i] * classes + predicted[i]) + i % kLanes];
  });
  KeyedMasses sums;
  for (auto lanes = counts.begin(); lanes != counts.end(); lanes += kLanes) {
    const std::int64_t count = std::reduce(lanes, lanes + kLanes);
    if (count > 0) sums.push_back({kRowSums + (lanes - counts.begin()) / kLanes, mass_of(1, unit_exponent) * count});
  }
  return sums;
}

}  // namespace

KeyedMasses judge(const ClassBatch& batch, Workers& workers) {
  constexpr std::int64_t kLeastValuesForAThread = 1 << 16;
  const ClassRows rows = batch.host_rows();
  const std::int64_t values = batch.size() * std::ssize(batch.outputs);
  const std::int64_t parts = std::clamp<std::int64_t>(values / kLeastValuesForAThread, 1, workers.count());
  std::vector<KeyedMasses> sums(parts);
  workers.run(parts, [&](std::int64_t part, int) {
    const RowRange range = RowRange{0, batch.size()}.part(part, parts);
    if (is_plain(rows, range)) {
      sums[part] = count_plain(rows, range, batch.unit_exponent);
      return;
    }
    KeyAdder adder(batch, rows);
    adder.add(range);
    sums[part] = std::move(adder).finish();
  });
  for (std::int64_t gap = 1; gap < parts; gap *= 2) {
    workers.run((parts + gap - 1) / (2 * gap), [&](std::int64_t pair, int) {
      add_to(sums[2 * gap * pair], std::exchange(sums[2 * gap * pair + gap], {}));
    });
  }
  return std::move(sums.front());
}

}  // namespace scoresweep::detail::cpu
#endif
