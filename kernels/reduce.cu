// Areas and scanned goals are folded in a tree of fixed shape, so that floating-point sums repeat. Each level has a
// partial result for every so many steps of a sweep, and a sweep too short for a level is finished from the one below.
#include <algorithm>

#include "algorithms.cuh"
#include "reduce.hpp"
#include "slots.cuh"

namespace scoresweep::detail::gpu {
namespace {

constexpr std::int64_t kLanes = 32;
constexpr std::int64_t kFanIn = 32;
constexpr int kMaxLevels = 5;  // a sixth would need more than kMaxElements steps

/// Items `first`, `first + stride`, … below `last`.
struct Strip {
  std::int64_t first;
  std::int64_t last;
  std::int64_t stride;
};

/// What slot number `slot` of `slots` folds, when each stands for `depth` items. The slots of a tile take turns, so
/// that a warp reads neighbouring items, and the last tile takes the remainder.
__device__ Strip strip_of(std::int64_t slot, std::int64_t slots, std::int64_t items, std::int64_t depth) {
  const std::int64_t lane = slot % kLanes;
  const std::int64_t tile = slot - lane;
  if (tile + kLanes >= slots) return {tile * depth + lane, items, slots - tile};
  return {tile * depth + lane, (tile + kLanes) * depth, kLanes};
}

struct AreaQuestions {
  using Partial = Mean;
  using Answer = Mean;

  const Area* areas;
  std::int64_t count;

  __device__ Partial fold(std::int64_t question, const Sweep& sweep, Strip steps) const {
    const Area area = areas[question];
    return sum_area(area, sweep, steps.first, steps.last, steps.stride);
  }
  __device__ static Partial join(Partial a, Partial b) { return a + b; }
  __device__ Answer finish(std::int64_t, const Sweep&, Partial whole) const { return whole; }
};

struct GoalQuestions {
  /// A choice without its step, which the key finds again.
  struct Partial {
    double merit = 0;
    WideKey key = kFlagNothing;
  };
  using Answer = Choice;

  const Goal* goals;
  std::int64_t count;

  __device__ Partial fold(std::int64_t question, const Sweep& sweep, Strip steps) const {
    const Goal goal = goals[question];
    const Choice best = goal.is_search() ? Choice{} : scan(goal, sweep, steps.first, steps.last, steps.stride);
    return {best.merit, best.key};
  }
  __device__ static Partial join(Partial a, Partial b) {
    const Choice best = better({a.merit, a.key}, {b.merit, b.key});
    return {best.merit, best.key};
  }
  __device__ Answer finish(std::int64_t question, const Sweep& sweep, Partial best) const {
    if (goals[question].is_search()) return search(goals[question], sweep);
    if (best.merit == 0) return {};
    const std::int64_t step = first_where(sweep.size, [&](std::int64_t i) { return sweep.key[i] >= best.key; });
    return {best.merit, best.key, sweep.step(step)};
  }
};

template <class Partial>
struct Level {
  Partial* partials = nullptr;  ///< by question, then by slot; null for the steps themselves
  std::int64_t span = 1;        ///< the steps that a slot stands for
  std::int64_t slots = 0;

  /// A single partial result would only be copied.
  __host__ __device__ bool serves(std::int64_t steps) const { return steps >= 2 * span; }
};

template <class Partial>
struct Tree {
  Level<Partial> levels[kMaxLevels + 1];  ///< the first stands for the steps

  /// The highest that serves a sweep. Indexing by a variable would move the tree to slow local memory.
  __device__ Level<Partial> top_for(std::int64_t steps) const {
    Level<Partial> top;
    SCORESWEEP_UNROLL
    for (const Level<Partial>& level : levels) {
      if (level.partials != nullptr && level.serves(steps)) top = level;
    }
    return top;
  }
};

template <class Asked>
__device__ Asked::Partial fold_strip(const Asked& asked, std::int64_t question, const Sweeps& sweeps,
                                     const Sweep& sweep, const Level<typename Asked::Partial>& level, Strip strip) {
  if (level.partials == nullptr) return asked.fold(question, sweep, strip);
  const auto* partials = level.partials + question * level.slots + sweeps.offset_of(sweep) / level.span;
  typename Asked::Partial result;
  for (std::int64_t i = strip.first; i < strip.last; i += strip.stride) result = Asked::join(result, partials[i]);
  return result;
}

/// Threads go by tile, then by question, so that all questions about a tile find its steps in the cache.
template <class Asked>
void fill_level(Context& context, const Asked& asked, const Sweeps& sweeps, const Level<typename Asked::Partial>& below,
                const Level<typename Asked::Partial>& level) {
  for_each_index(context, round_up(level.slots, kLanes) * asked.count, [=] __device__(std::int64_t i) {
    const std::int64_t question = i / kLanes % asked.count;
    const std::int64_t slot = i / kLanes / asked.count * kLanes + i % kLanes;
    const Sweep sweep = sweeps.list[last_sweep_from(
        sweeps, [&](std::int64_t, std::int64_t offset) { return offset < (slot + 1) * level.span; })];
    const std::int64_t own = slot - sweeps.offset_of(sweep) / level.span;
    const std::int64_t slots = sweep.size / level.span;
    if (own >= slots || !level.serves(sweep.size)) return;
    const Strip strip = strip_of(own, slots, sweep.size / below.span, level.span / below.span);
    level.partials[question * level.slots + slot] = fold_strip(asked, question, sweeps, sweep, below, strip);
  });
}

/// The tree is built for sweeps of up to `longest` steps.
template <class Asked>
const Asked::Answer* answer_all(Context& context, const Asked& asked, const Sweeps& sweeps, std::int64_t longest) {
  using Partial = Asked::Partial;
  auto* answers = context.scratch.take<typename Asked::Answer>(sweeps.count * asked.count);
  const Arena::Scope temporaries(context.scratch);
  Tree<Partial> tree;
  int height = 0;
  // With many questions a slot takes more steps, so that there is never more than a partial result for each step.
  for (Level<Partial> level{.span = std::max(kFanIn, asked.count)}; level.serves(longest); level.span *= kFanIn) {
    level.slots = sweeps.capacity / level.span;
    level.partials = context.scratch.take<Partial>(level.slots * asked.count);
    fill_level(context, asked, sweeps, tree.levels[height], level);
    tree.levels[++height] = level;
  }
  for_each_index(context, sweeps.count * asked.count, [=] __device__(std::int64_t i) {
    const Sweep sweep = sweeps.list[i / asked.count];
    const std::int64_t question = i % asked.count;
    const Level<Partial> top = tree.top_for(sweep.size);
    const Strip all{0, sweep.size / top.span, 1};
    answers[i] = asked.finish(question, sweep, fold_strip(asked, question, sweeps, sweep, top, all));
  });
  return answers;
}

const Counts* count_at_probes(Context& context, const Part& part, const Sweeps& sweeps) {
  const std::int64_t probes = part.workload.probes;
  auto* probed = context.scratch.take<Counts>(sweeps.count * probes);
  for_each_index(context, sweeps.count * probes, [=] __device__(std::int64_t i) {
    const std::int64_t sweep = i / probes;
    probed[i] = counts_at(sweeps.list[sweep], part.probes[sweep / part.rows.segments * probes + i % probes]);
  });
  return probed;
}

}  // namespace

DeviceAnswers answer_questions(Context& context, const Part& part, const Sweeps& sweeps, const Questions& questions) {
  const AreaQuestions areas{context.send(questions.areas), std::ssize(questions.areas)};
  const GoalQuestions goals{context.send(questions.goals), std::ssize(questions.goals)};
  const bool scans = !std::ranges::all_of(questions.goals, &Goal::is_search);
  return {answer_all(context, areas, sweeps, sweeps.longest),
          answer_all(context, goals, sweeps, scans ? sweeps.longest : 0), count_at_probes(context, part, sweeps)};
}

}  // namespace scoresweep::detail::gpu
