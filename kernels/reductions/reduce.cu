// Areas and scanned objectives are folded in a tree of fixed shape, so that floating-point sums repeat. Each level has
// a partial result for every so many steps of a sweep, and a sweep too short for a level is finished from the one
// below.
#include <algorithm>
#include <bit>
#include <cub/warp/warp_reduce.cuh>

#include "builders/part.cuh"
#include "reductions/reduce.hpp"

namespace scoresweep::detail::gpu {
namespace {

/// A warp folds this many items into one.
constexpr std::int64_t kFanIn = 256;
constexpr int kMaxLevels = 3;  // A fourth would need more than kMaxElements steps.

/// Items `first`, `first + stride`, … below `last`.
struct Strip {
  std::int64_t first;
  std::int64_t last;
  std::int64_t stride;
};

struct AreaReduction {
  using Partial = Mean;

  Area area;
  Mean* answer;

  __device__ Mean fold(const Sweep& sweep, Strip steps) const {
    const auto sum = [&](Area::Kind kind) {
      Area own = area;
      own.kind = kind;
      return sum_area(own, sweep, steps.first, steps.last, steps.stride);
    };
    // The usual kinds get loops of their own, from which the compiler drops the other formulas.
    if (area.kind == Area::Kind::roc) return sum(Area::Kind::roc);
    return area.kind == Area::Kind::pr_step ? sum(Area::Kind::pr_step) : sum(area.kind);
  }
  __device__ Mean operator()(Mean a, Mean b) const { return a + b; }
};

struct ObjectiveReduction {
  using Partial = BestPoint;

  Objective objective;
  BestPoint* answer;

  __device__ BestPoint fold(const Sweep& sweep, Strip steps) const {
    return scan(objective, sweep, steps.first, steps.last, steps.stride);
  }
  __device__ BestPoint operator()(const BestPoint& a, const BestPoint& b) const { return better(a, b); }
};

constexpr std::int64_t kPartialBytes = std::max(sizeof(Mean), sizeof(BestPoint));

/// The areas and then the scanned objectives, numbered together so that they share their launches.
struct Folded {
  DeviceQuery asked;
  DeviceResult result;

  __host__ __device__ Count count() const { return asked.area_count + asked.scanned_count; }

  template <class Use>
  __device__ void with(Count number, std::int64_t sweep, Use use) const {
    if (number < asked.area_count) {
      return use(AreaReduction{asked.areas[number], result.areas + sweep * asked.area_count + number});
    }
    const int objective = asked.scanned[number - asked.area_count];
    use(ObjectiveReduction{asked.objectives[objective],
                           result.best_points + sweep * asked.objective_count + objective});
  }
};

struct Level {
  std::byte* memory = nullptr;  ///< partial results by query, then by slot; null for the steps themselves
  int span_bits = 0;            ///< a slot stands for 2^span_bits steps
  std::int64_t slots = 0;

  /// A single partial result would only be copied.
  __host__ __device__ bool serves(std::int64_t steps) const { return steps >> span_bits >= 2; }

  template <class Reduction>
  __device__ Reduction::Partial* partials(const Reduction&, Count number) const {
    return reinterpret_cast<Reduction::Partial*>(memory + number * slots * kPartialBytes);
  }
};

struct Tree {
  Level levels[kMaxLevels + 1];  ///< the first stands for the steps

  /// The highest level that serves a sweep. Indexing by a variable would move the tree to slow local memory.
  __device__ Level top_for(std::int64_t steps) const {
    Level top;
#pragma unroll
    for (const Level& level : levels) {
      if (level.memory != nullptr && level.serves(steps)) top = level;
    }
    return top;
  }
};

/// A warp, or else one thread, folds a sweep's items from `first` up to `last` at a level. Its first lane gets the
/// result.
template <int kLanes, class Reduction>
__device__ Reduction::Partial fold_items(const Reduction& reduction, Count number, const Sweeps& sweeps,
                                         const Sweep& sweep, const Level& level, std::int64_t first,
                                         std::int64_t last) {
  const Strip strip{first + threadIdx.x % kLanes, last, kLanes};
  typename Reduction::Partial folded;
  if (level.memory == nullptr) {
    folded = reduction.fold(sweep, strip);
  } else {
    const auto* partials = level.partials(reduction, number) + (sweeps.offset_of(sweep) >> level.span_bits);
    for (std::int64_t i = strip.first; i < last; i += kLanes) folded = reduction(folded, partials[i]);
  }
  if constexpr (kLanes == 1) return folded;
  using Reduce = cub::WarpReduce<typename Reduction::Partial>;
  typename Reduce::TempStorage unused;  // A whole warp reduces by shuffles alone.
  return Reduce(unused).Reduce(folded, reduction);
}

/// Asks for the steps that a warp is about to fold. It reads them one after another, and would wait for each.
__device__ void prefetch_steps(const Sweep& sweep, std::int64_t first) {
  constexpr int kStepsPerLane = kFanIn / kWarpSize;
  for (const double* values : {sweep.tp, sweep.fp_above, sweep.fp}) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(values + first + threadIdx.x % kWarpSize * kStepsPerLane));
  }
}

/// Warps go by slot, then by query, so that all queries about a slot find its steps in the cache.
struct LevelFiller {
  Folded folded;
  Sweeps sweeps;
  Level below;
  Level level;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t warp = thread / kWarpSize;
    const std::int64_t slot = warp / folded.count();
    const auto number = static_cast<Count>(warp - slot * folded.count());
    const std::int64_t owner = sweep_holding(sweeps, ((slot + 1) << level.span_bits) - 1);
    const Sweep sweep = sweeps.list[owner];
    const std::int64_t own = slot - (sweeps.offset_of(sweep) >> level.span_bits);
    const std::int64_t slots = sweep.size >> level.span_bits;
    if (own >= slots || !level.serves(sweep.size)) return;
    if (below.memory == nullptr && number == 0) prefetch_steps(sweep, own * kFanIn);
    // A sweep's last slot takes the remainder.
    const std::int64_t last = own + 1 == slots ? sweep.size >> below.span_bits : (own + 1) * kFanIn;
    folded.with(number, owner, [&](const auto& reduction) {
      const auto folded = fold_items<kWarpSize>(reduction, number, sweeps, sweep, below, own * kFanIn, last);
      if (thread % kWarpSize == 0) level.partials(reduction, number)[slot] = folded;
    });
  }
};

template <int kLanes>
struct FinishLevel {
  Folded folded;
  Sweeps sweeps;
  Tree tree;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t owner = thread / kLanes / folded.count();
    const auto number = static_cast<Count>(thread / kLanes - owner * folded.count());
    const Sweep sweep = sweeps.list[owner];
    const Level top = tree.top_for(sweep.size);
    folded.with(number, owner, [&](const auto& reduction) {
      const auto folded = fold_items<kLanes>(reduction, number, sweeps, sweep, top, 0, sweep.size >> top.span_bits);
      if (thread % kLanes == 0) *reduction.answer = folded;
    });
  }
};

/// Answers the objectives that are searches, and the probes. Each sweep has its objectives first.
struct Searcher {
  DeviceQuery asked;
  DeviceResult result;
  Sweeps sweeps;
  const WideKey* probes;
  std::int64_t probe_count;
  std::int64_t segments;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t owner = i / (asked.objective_count + probe_count);
    const std::int64_t number = i - owner * (asked.objective_count + probe_count);
    const Sweep sweep = sweeps.list[owner];
    if (const std::int64_t probe = number - asked.objective_count; probe >= 0) {
      result.probed[owner * probe_count + probe] = counts_at(sweep, probes[owner / segments * probe_count + probe]);
    } else if (const Objective objective = asked.objectives[number]; objective.is_search()) {
      result.best_points[owner * asked.objective_count + number] = search(objective, sweep);
    }
  }
};

}  // namespace

void answer_on_device(Context& context, const Part& part, const Sweeps& sweeps, DeviceResult result) {
  constexpr int kFanInBits = std::countr_zero<std::uint64_t>(kFanIn);
  const Arena::Scope temporaries(context.scratch);
  const Folded folded{part.query, result};
  Tree tree;
  Level* top = tree.levels;
  for (Level level{.span_bits = kFanInBits}; folded.count() > 0 && level.serves(sweeps.longest);
       level.span_bits += kFanInBits) {
    level.slots = sweeps.capacity >> level.span_bits;
    level.memory = context.scratch.take<std::byte>(level.slots * folded.count() * kPartialBytes);
    for_each_index(context, level.slots * folded.count() * kWarpSize, LevelFiller{folded, sweeps, *top, level});
    *++top = level;
  }
  const std::int64_t probes = part.workload.probes;
  const Loop searches{sweeps.count * (part.query.objective_count + probes),
                      Searcher{part.query, result, sweeps, part.probes, probes, part.rows.segments}};
  const std::int64_t folds = sweeps.count * folded.count();
  // Groups make many sweeps of a few steps, which would leave most of a warp idle.
  if (sweeps.capacity < sweeps.count * (kWarpSize / 4)) {
    run_loops(context, searches, Loop{folds, FinishLevel<1>{folded, sweeps, tree}});
  } else {
    run_loops(context, searches, Loop{folds * kWarpSize, FinishLevel<kWarpSize>{folded, sweeps, tree}});
  }
}

void reduce_sweeps(Context& context, const Part& part, const Sweeps& sweeps, SweepResult& result,
                   std::int64_t first_sweep) {
  const auto receive = [&](auto& all, std::int64_t each) {
    return context.receive(all.data() + first_sweep * each, sweeps.count * each);
  };
  answer_on_device(
      context, part, sweeps,
      {receive(result.areas, part.query.area_count), receive(result.best_points, part.query.objective_count),
       receive(result.probed, part.workload.probes)});
}

std::int64_t reduction_bytes(const SweepQuery& query, std::int64_t steps, std::int64_t sweeps) {
  const std::int64_t folded =
      std::ssize(query.areas) + std::ranges::count(query.objectives, false, &Objective::is_search);
  const std::int64_t result = query.areas.size() * sizeof(Mean) + query.objectives.size() * sizeof(BestPoint) +
                              query.probe_count() * sizeof(Counts);
  return divide_up(steps * folded * kPartialBytes, kFanIn - 1) + sweeps * result;
}

}  // namespace scoresweep::detail::gpu
