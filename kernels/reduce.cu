// Areas and scanned goals are folded in a tree of fixed shape, so that floating-point sums repeat. Each level has a
// partial result for every so many steps of a sweep, and a sweep too short for a level is finished from the one below.
#include <algorithm>

#include "part.cuh"
#include "reduce.hpp"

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

struct AreaQuestion {
  using Partial = Mean;

  Area area;
  Mean* answer;

  __device__ Partial fold(const Sweep& sweep, Strip steps) const {
    return sum_area(area, sweep, steps.first, steps.last, steps.stride);
  }
  __device__ static Partial join(Partial a, Partial b) { return a + b; }
  __device__ void finish(const Sweep&, Partial whole) const { *answer = whole; }
};

struct GoalQuestion {
  /// A choice without its step, which the key finds again.
  struct Partial {
    double merit = 0;
    WideKey key = kFlagNothing;
  };

  Goal goal;
  Choice* answer;

  __device__ Partial fold(const Sweep& sweep, Strip steps) const {
    const Choice best = goal.is_search() ? Choice{} : scan(goal, sweep, steps.first, steps.last, steps.stride);
    return {best.merit, best.key};
  }
  __device__ static Partial join(Partial a, Partial b) {
    const Choice best = better({a.merit, a.key}, {b.merit, b.key});
    return {best.merit, best.key};
  }
  __device__ void finish(const Sweep& sweep, Partial best) const {
    if (best.merit == 0) {
      *answer = goal.is_search() ? search(goal, sweep) : Choice{};
      return;
    }
    const std::int64_t step = first_where(sweep.size, [&](std::int64_t i) { return sweep.key[i] >= best.key; });
    *answer = {best.merit, best.key, sweep.step(step)};
  }
};

/// The areas and then the goals, numbered together so that they share their launches.
struct Asked {
  const Area* areas;
  const Goal* goals;
  std::int64_t area_count;
  std::int64_t count;
  Mean* means;
  Choice* choices;

  template <class Use>
  __device__ void with(std::int64_t question, std::int64_t sweep, Use use) const {
    if (question < area_count) return use(AreaQuestion{areas[question], means + sweep * area_count + question});
    const std::int64_t goal = question - area_count;
    use(GoalQuestion{goals[goal], choices + sweep * (count - area_count) + goal});
  }
};

constexpr std::int64_t kPartialBytes = sizeof(AreaQuestion::Partial);
static_assert(sizeof(GoalQuestion::Partial) == kPartialBytes);

struct Level {
  void* memory = nullptr;  ///< partial results by question, then by slot; null for the steps themselves
  std::int64_t span = 1;   ///< the steps that a slot stands for
  std::int64_t slots = 0;

  /// A single partial result would only be copied.
  __host__ __device__ bool serves(std::int64_t steps) const { return steps >= 2 * span; }

  template <class Question>
  __device__ Question::Partial* partials(const Question&, std::int64_t number) const {
    return static_cast<Question::Partial*>(memory) + number * slots;
  }
};

struct Tree {
  Level levels[kMaxLevels + 1];  ///< the first stands for the steps

  /// The highest that serves a sweep. Indexing by a variable would move the tree to slow local memory.
  __device__ Level top_for(std::int64_t steps) const {
    Level top;
    SCORESWEEP_UNROLL
    for (const Level& level : levels) {
      if (level.memory != nullptr && level.serves(steps)) top = level;
    }
    return top;
  }
};

template <class Question>
__device__ Question::Partial fold_strip(const Question& question, std::int64_t number, const Sweeps& sweeps,
                                        const Sweep& sweep, const Level& level, Strip strip) {
  if (level.memory == nullptr) return question.fold(sweep, strip);
  const auto* partials = level.partials(question, number) + sweeps.offset_of(sweep) / level.span;
  typename Question::Partial result;
  for (std::int64_t i = strip.first; i < strip.last; i += strip.stride) result = Question::join(result, partials[i]);
  return result;
}

/// Threads go by tile, then by question, so that all questions about a tile find its steps in the cache.
void fill_level(Context& context, const Asked& asked, const Sweeps& sweeps, const Level& below, const Level& level) {
  for_each_index(context, round_up(level.slots, kLanes) * asked.count, [=] __device__(std::int64_t i) {
    const std::int64_t number = i / kLanes % asked.count;
    const std::int64_t slot = i / kLanes / asked.count * kLanes + i % kLanes;
    const std::int64_t owner =
        last_sweep_from(sweeps, [&](std::int64_t, std::int64_t offset) { return offset < (slot + 1) * level.span; });
    const Sweep sweep = sweeps.list[owner];
    const std::int64_t own = slot - sweeps.offset_of(sweep) / level.span;
    const std::int64_t slots = sweep.size / level.span;
    if (own >= slots || !level.serves(sweep.size)) return;
    const Strip strip = strip_of(own, slots, sweep.size / below.span, level.span / below.span);
    asked.with(number, owner, [&](const auto& question) {
      level.partials(question, number)[slot] = fold_strip(question, number, sweeps, sweep, below, strip);
    });
  });
}

Tree fill_tree(Context& context, const Asked& asked, const Sweeps& sweeps) {
  Tree tree;
  Level* top = tree.levels;
  // With many questions a slot takes more steps, so that there is never more than a partial result for each step.
  for (Level level{.span = std::max(kFanIn, asked.count)}; level.serves(sweeps.longest); level.span *= kFanIn) {
    level.slots = sweeps.capacity / level.span;
    level.memory = context.scratch.take<std::byte>(level.slots * asked.count * kPartialBytes);
    fill_level(context, asked, sweeps, *top, level);
    *++top = level;
  }
  return tree;
}

}  // namespace

void answer_on_device(Context& context, const Part& part, const Sweeps& sweeps, const Questions& questions,
                      DeviceAnswers answers) {
  const std::int64_t areas = std::ssize(questions.areas);
  const std::int64_t probes = part.workload.probes;
  const Asked asked{context.send(questions.areas),
                    context.send(questions.goals),
                    areas,
                    areas + std::ssize(questions.goals),
                    answers.areas,
                    answers.choices};

  const Arena::Scope temporaries(context.scratch);
  const bool folds = areas > 0 || !std::ranges::all_of(questions.goals, &Goal::is_search);
  const Tree tree = folds ? fill_tree(context, asked, sweeps) : Tree{};
  const auto finish = [=] __device__(std::int64_t i) {
    const Sweep sweep = sweeps.list[i / asked.count];
    const std::int64_t number = i % asked.count;
    const Level top = tree.top_for(sweep.size);
    asked.with(number, i / asked.count, [&](const auto& question) {
      question.finish(sweep, fold_strip(question, number, sweeps, sweep, top, {0, sweep.size / top.span, 1}));
    });
  };
  const auto probe = [=] __device__(std::int64_t i) {
    const std::int64_t sweep = i / probes;
    answers.probed[i] = counts_at(sweeps.list[sweep], part.probes[sweep / part.rows.segments * probes + i % probes]);
  };
  run_loops(context, Loop{sweeps.count * asked.count, finish}, Loop{sweeps.count * probes, probe});
}

void answer_questions(Context& context, const Part& part, const Sweeps& sweeps, const Questions& questions,
                      Answers& answers, std::int64_t first_sweep) {
  const auto receive = [&](auto& all, std::int64_t each) {
    return context.receive(all.data() + first_sweep * each, sweeps.count * each);
  };
  answer_on_device(
      context, part, sweeps, questions,
      {receive(answers.areas, std::ssize(questions.areas)), receive(answers.choices, std::ssize(questions.goals)),
       receive(answers.probed, part.workload.probes)});
}

}  // namespace scoresweep::detail::gpu
