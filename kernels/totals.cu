#include <algorithm>
#include <array>

#include "algorithms.cuh"
#include "mass_sum.cuh"
#include "totals.hpp"

namespace scoresweep::detail::gpu {
namespace {

/// One segment under one truth.
struct Cell {
  MassSum tp;
  MassSum fp;
  AtomicWord rows;

  __device__ void add(Masses masses, AtomicWord more_rows) {
    tp.add(masses.tp);
    fp.add(masses.fp);
    atomicAdd(&rows, more_rows);
  }
};

/// Threads that share the rows of one truth, each taking every so many.
std::int64_t threads_over(const Context& context, const Rows& rows) {
  return std::min<std::int64_t>(divide_up(rows.count, 16), context.limits.threads());
}

__device__ void add_rows(const Rows& rows, int truth, std::int64_t first, std::int64_t stride, Cell* cells,
                         int* invalid) {
  std::int64_t open = 0;
  Masses masses;
  std::uint64_t count = 0;
  for (std::int64_t row = first; row < rows.count; row += stride) {
    const std::int64_t segment = segment_of(rows, row);
    const double weight = weight_of(rows, row);
    if (segment < 0 || segment >= rows.segments || !(weight >= 0 && weight < HUGE_VAL)) return set_flag(invalid);
    if (weight == 0) continue;
    if (segment != open && count > 0) {
      cells[open].add(masses, count);
      masses = {};
      count = 0;
    }
    open = segment;
    masses = masses + masses_of(rows, weight, is_positive(rows, truth, row));
    ++count;
  }
  if (count > 0) cells[open].add(masses, count);
}

}  // namespace

Units find_units(Context& context, const Rows& rows, std::int64_t truths) {
  // Doubles above zero have the order of their bits.
  auto* largest_bits = context.zeros<AtomicWord>(2);
  const std::int64_t threads = threads_over(context, rows);
  for_each_index(context, truths * threads, [=] __device__(std::int64_t i) {
    double positive = 0;
    double negative = 0;
    const auto truth = static_cast<int>(i / threads);
    for (std::int64_t row = i % threads; row < rows.count; row += threads) {
      const double weight = weight_of(rows, row);
      const bool marked = is_positive(rows, truth, row);
      if (marked && weight > positive) positive = weight;
      if (!marked && weight > negative) negative = weight;
    }
    raise_to(largest_bits, bits_as<AtomicWord>(positive));
    raise_to(largest_bits + 1, bits_as<AtomicWord>(negative));
  });
  std::array<AtomicWord, 2> largest{};
  context.fetch(largest.data(), largest_bits, 2);
  context.wait();
  return {unit_exponent(bits_as<double>(largest[0])), unit_exponent(bits_as<double>(largest[1]))};
}

const std::int64_t* add_up_totals(Context& context, const Rows& rows, std::int64_t truths, Masses* totals) {
  int* invalid = context.invalid();
  const std::int64_t cells = truths * rows.segments;
  const std::int64_t copies = copies_of(cells);
  const std::int64_t threads = threads_over(context, rows);
  Cell* sums = context.zeros<Cell>(copies * cells);
  for_each_index(context, truths * threads, [=] __device__(std::int64_t i) {
    const auto truth = static_cast<int>(i / threads);
    add_rows(rows, truth, i % threads, threads, sums + i % copies * cells + truth * rows.segments, invalid);
  });
  auto* rows_by_segment = context.scratch.take<std::int64_t>(rows.segments);
  for_each_index(context, cells, [=] __device__(std::int64_t cell) {
    Masses masses;
    std::int64_t count = 0;
    for (std::int64_t copy = 0; copy < copies; ++copy) {
      const Cell& sum = sums[copy * cells + cell];
      masses = masses + Masses{sum.tp.total(), sum.fp.total()};
      count += static_cast<std::int64_t>(sum.rows);
    }
    totals[cell] = masses;
    if (cell < rows.segments) rows_by_segment[cell] = count;
  });
  return rows_by_segment;
}

std::int64_t totals_bytes(std::int64_t truths, std::int64_t segments) {
  return copies_of(truths * segments) * truths * segments * sizeof(Cell) + segments * sizeof(std::int64_t);
}

}  // namespace scoresweep::detail::gpu
