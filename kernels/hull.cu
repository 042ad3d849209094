// Each thread finds the hull of a short piece of a sweep. Few points survive that, and the host finishes the job.
#include <algorithm>

#include "metrics/hull.hpp"
#include "part.cuh"
#include "reduce.hpp"

namespace scoresweep::detail::gpu {
namespace {

constexpr std::int64_t kPieceSteps = 512;

/// Leaves room for the pieces of all earlier sweeps, each of which may end with a short one.
__device__ std::int64_t first_piece(std::int64_t sweep, std::int64_t offset) { return offset / kPieceSteps + sweep; }

struct Piece {
  Sweep sweep;
  std::int64_t first;  ///< step of the sweep; may lie past its end
  Counts* hull;

  /// `points` has a place for each step.
  __device__ Piece(const Sweeps& sweeps, std::int64_t piece, Counts* points) {
    const std::int64_t number =
        last_sweep_from(sweeps, [&](std::int64_t i, std::int64_t offset) { return first_piece(i, offset) <= piece; });
    sweep = sweeps.list[number];
    first = (piece - first_piece(number, sweeps.offset_of(sweep))) * kPieceSteps;
    hull = points + sweeps.offset_of(sweep) + std::min(first, sweep.size);
  }
};

const Count* find_piece_hulls(Context& context, const Sweeps& sweeps, std::int64_t pieces, Counts* points) {
  auto* sizes = context.scratch.take<Count>(pieces);
  for_each_index(context, pieces, [=] __device__(std::int64_t i) {
    const Piece piece(sweeps, i, points);
    std::int64_t size = 0;
    for (std::int64_t step = piece.first; step < piece.first + kPieceSteps && step < piece.sweep.size; ++step) {
      size = extend_hull(piece.hull, size, piece.sweep.at(step));
    }
    sizes[i] = size;
  });
  return prefix_sums<Count>(context, pieces, [=] __device__(std::int64_t i) -> Count { return sizes[i]; });
}

}  // namespace

void fetch_hulls(Context& context, const Sweeps& sweeps, std::vector<Counts>* hulls) {
  const Arena::Scope temporaries(context.scratch);
  const std::int64_t pieces = sweeps.capacity / kPieceSteps + sweeps.count;
  auto* points = context.scratch.take<Counts>(sweeps.capacity);
  const Count* kept_before = find_piece_hulls(context, sweeps, pieces, points);

  auto* device_starts = context.scratch.take<Count>(sweeps.count + 1);
  for_each_index(context, sweeps.count + 1, [=] __device__(std::int64_t i) {
    device_starts[i] = kept_before[i < sweeps.count ? first_piece(i, sweeps.offset_of(sweeps.list[i])) : pieces];
  });
  std::vector<Count> starts(sweeps.count + 1);
  context.fetch(starts.data(), device_starts, sweeps.count + 1);
  context.wait();

  auto* device_kept = context.scratch.take<Counts>(starts.back());
  for_each_index(context, pieces, [=] __device__(std::int64_t i) {
    const Counts* hull = Piece(sweeps, i, points).hull;
    for (Count k = kept_before[i]; k < kept_before[i + 1]; ++k) device_kept[k] = *hull++;
  });
  std::vector<Counts> kept(starts.back());
  context.fetch(kept.data(), device_kept, starts.back());
  context.wait();
  for (std::int64_t i = 0; i < sweeps.count; ++i) hulls[i].assign(kept.data() + starts[i], kept.data() + starts[i + 1]);
}

}  // namespace scoresweep::detail::gpu
