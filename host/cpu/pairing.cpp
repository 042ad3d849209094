#include "cpu/pairing.hpp"

#include <atomic>

#include "cpu/piles.hpp"
#include "metrics/placements.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// There are more piles than the hardware can follow, so each asks for its own.
const char* next_line(const void* address) { return static_cast<const char*>(address) + kCacheLine; }

template <class T>
void scatter(const T* values, const std::uint32_t* places, std::int64_t count, T* out) {
#pragma GCC unroll 8
  for (std::int64_t i = 0; i < count; ++i) {
    out[places[i]] = values[i];
    __builtin_prefetch(next_line(out + places[i]), 1);
  }
}

void write_placements(const Sweep& sweep, int side, double* by_slot) {
  for (std::int64_t slot = 0; slot < 2 * sweep.size + side; ++slot) by_slot[slot] = placement(sweep, slot, side == 0);
}

}  // namespace

/// One job's turn.
template <class Key>
class Pairing::Round {
 public:
  Round(Pairing& memory, const Batch& batch, const Census& census, const Job& job, Workers& workers)
      : memory_(memory),
        batch_(batch),
        census_(census),
        workers_(workers),
        piles_(batch, census, job, workers),
        keys_(memory.dealt_keys_.reserve<Key>(batch.rows + kPadding)),
        weights_(batch.weights ? memory.dealt_weights_.reserve<double>(batch.rows + kPadding) : nullptr),
        entries_(memory.dealt_entries_.reserve<std::uint32_t>(batch.rows + kPadding)),
        entries_by_row_(memory.entries_.reserve<std::uint32_t>(batch.rows)) {}

  void note_placements() {
    std::int64_t capacity = 0;
    for (std::int64_t piece = 0; piece < piles_.pieces(); ++piece) capacity += 2 * piles_.places(piece, 0).count + 1;
    if (capacity > UINT32_MAX) throw std::bad_alloc();
    for (Buffer& table : memory_.tables_) table.reserve<double>(capacity);
    std::atomic<std::uint32_t> taken = 0;
    deal(false);
    for_each_piece([&](std::int64_t piece, const Sweep& sweep, Tools&) {
      const std::uint32_t first = taken.fetch_add(2 * sweep.size + 1);
      for (const int side : {0, 1}) {
        write_placements(sweep, side, memory_.tables_[side].template data<double>() + first);
        const RowRange pile = piles_.places(piece, side);
        std::transform(slots_of(pile), slots_of(pile) + pile.count, entries_ + pile.first,
                       [first](std::uint32_t slot) { return first + slot; });
      }
    });
    share_rows(workers_, batch_.rows, [entries = entries_, by_row = entries_by_row_](const RowRange rows) {
      for (const std::int64_t row : rows.each()) {
        const std::uint32_t* entry = entries + by_row[row];
        __builtin_prefetch(next_line(entry));
        by_row[row] = *entry;
      }
    });
  }

  void add_disagreements(Counts* by_segment) {
    const Units units = batch_.weights ? census_.units : Units{unit_exponent(1), unit_exponent(1)};
    std::vector<Masses> sums(piles_.pieces());
    deal(true);
    for_each_piece([&](std::int64_t piece, const Sweep& sweep, Tools& tools) {
      double* const own = tools.placements.template reserve<double>(2 * sweep.size + 1);
      for (const int side : {0, 1}) {
        write_placements(sweep, side, own);
        (side == 0 ? sums[piece].tp : sums[piece].fp) = disagreement(
            piles_.places(piece, side), own, memory_.tables_[side].template data<double>(), units.exponent(side == 0));
      }
    });
    std::vector<Masses> totals(batch_.segment_count());
    for (std::int64_t piece = 0; piece < piles_.pieces(); ++piece) {
      Masses& total = totals[piles_.segment_of(piece)];
      total = total + sums[piece];
    }
    const double unit = batch_.weights ? 1 : power_of_two(units.positive_exponent);
    for (const Masses& total : totals)
      *by_segment++ = {to_double(total.tp, true) * unit, to_double(total.fp, true) * unit};
  }

 private:
  /// They take the place of the keys.
  [[nodiscard]] std::uint32_t* slots_of(RowRange pile) const {
    return reinterpret_cast<std::uint32_t*>(keys_ + pile.first);
  }

  /// Until the rows have entries, they keep their places there.
  void deal(bool with_entries) {
    piles_.deal([&](RowRange rows, const Key* keys, const std::uint32_t* places) {
      scatter(keys, places, rows.count, keys_);
      if (with_entries) {
        scatter(entries_by_row_ + rows.first, places, rows.count, entries_);
      } else {
        std::copy_n(places, rows.count, entries_by_row_ + rows.first);
      }
      if (!batch_.weights) return;
      std::array<double, kBlockRows> weights;
      read_weights(*batch_.weights, rows, weights.data());
      scatter(weights.data(), places, rows.count, weights_);
    });
  }

  /// By piece: what the earlier ones of its segment hold.
  std::vector<Masses> starts_of_pieces() {
    const auto mass_in = [&](RowRange pile, int unit_exponent) -> Mass {
      if (!batch_.weights) return pile.count;
      Mass sum = 0;
      pile.for_each_block([&](RowRange rows) {
        sum += sum_mass(weights_ + rows.first, rows.count, unit_exponent, weights_ + rows.first);
      });
      return sum;
    };
    const auto continues = [&](std::int64_t piece) { return piles_.segment_of(piece) == piles_.segment_of(piece - 1); };
    std::vector<Masses> starts(piles_.pieces());
    workers_.run(piles_.pieces() - 1, [&](std::int64_t piece, int) {
      if (!continues(piece + 1)) return;
      starts[piece + 1] = {mass_in(piles_.places(piece, 0), census_.units.positive_exponent),
                           mass_in(piles_.places(piece, 1), census_.units.negative_exponent)};
    });
    for (std::int64_t piece = 1; piece < piles_.pieces(); ++piece) {
      if (continues(piece)) starts[piece] = starts[piece] + starts[piece - 1];
    }
    return starts;
  }

  /// Threads call `visit(piece, sweep, tools)` once the piece's rows have their slots, if its segment has both classes.
  template <class Visit>
  void for_each_piece(Visit visit) {
    const std::vector<Masses> starts = starts_of_pieces();
    workers_.run(piles_.pieces(), [&](std::int64_t piece, int worker) {
      const Masses total = census_.totals[piles_.segment_of(piece)];
      if (total.tp == 0 || total.fp == 0) return;
      const auto stretch = [&](RowRange pile) {
        return std::array{Stretch<Key>{.keys = keys_ + pile.first,
                                       .weights = batch_.weights ? weights_ + pile.first : nullptr,
                                       .size = pile.count,
                                       .slots = slots_of(pile)}};
      };
      const auto positives = stretch(piles_.places(piece, 0));
      const auto negatives = stretch(piles_.places(piece, 1));
      Tools& tools = memory_.tools_[worker];
      const Sweep sweep = std::get<Ranker<Key>>(tools.rankers)
                              .sweep({positives, negatives}, {}, false, {starts[piece], total},
                                     batch_.weights ? std::optional(census_.units) : std::nullopt);
      if (sweep.size == 0) std::fill_n(negatives[0].slots, negatives[0].size, 0);  // the ranker had nothing to do
      visit(piece, sweep, tools);
    });
  }

  /// In fixed point, so that the order of the rows changes no bit.
  [[nodiscard]] Mass disagreement(RowRange pile, const double* by_slot, const double* by_entry, int exponent) const {
    Mass sum = 0;
    std::array<double, kBlockRows> squares;
    pile.for_each_block([&](const RowRange rows) {
      const std::uint32_t* const slots = slots_of(pile) + (rows.first - pile.first);
      for (std::int64_t i = 0; i < rows.count; ++i) {
        const double difference = by_slot[slots[i]] - by_entry[entries_[rows.first + i]];
        squares[i] = difference * difference * (weights_ != nullptr ? weights_[rows.first + i] : 1);
      }
      sum += sum_mass(squares.data(), rows.count, exponent, squares.data());
    });
    return sum;
  }

  Pairing& memory_;
  const Batch& batch_;
  const Census& census_;
  Workers& workers_;
  Piles<Key> piles_;
  Key* keys_;
  double* weights_;
  std::uint32_t* entries_;
  std::uint32_t* entries_by_row_;
};

std::vector<Counts> Pairing::compare(const Batch& batch, const Census& census, Workers& workers) {
  tools_.resize(workers.count());
  std::vector<Counts> found(batch.sweep_count());
  for (std::int64_t index = 0; const Job& job : batch.jobs) {
    const auto take_turn = [&](auto round) {
      index == 0 ? round.note_placements() : round.add_disagreements(&found[index * batch.segment_count()]);
    };
    job.scores.type == Type::float64 ? take_turn(Round<std::uint64_t>(*this, batch, census, job, workers))
                                     : take_turn(Round<std::uint32_t>(*this, batch, census, job, workers));
    ++index;
  }
  return found;
}

}  // namespace scoresweep::detail::cpu
