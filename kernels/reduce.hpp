// Answering questions about all sweeps of a part together.
#pragma once

#include <cstdint>
#include <vector>

#include "part.hpp"

namespace scoresweep::detail::gpu {

/// Addresses that kernels can write to, laid out like Answers.
struct DeviceAnswers {
  Mean* areas = nullptr;
  Choice* choices = nullptr;
  Counts* probed = nullptr;
};

/// Keeps its scratch memory. The order of a sum depends only on the sweep's size and the number of questions.
void answer_on_device(Context& context, const Part& part, const Sweeps& sweeps, const Questions& questions,
                      DeviceAnswers answers);

/// The same into `answers`, from `first_sweep` on, by the end of the next `wait`.
void answer_questions(Context& context, const Part& part, const Sweeps& sweeps, const Questions& questions,
                      Answers& answers, std::int64_t first_sweep);

/// For each sweep, ROC points in order, with every vertex of its hull among them. Synchronises.
void fetch_hulls(Context& context, const Sweeps& sweeps, std::vector<Counts>* hulls);

/// Hands every sweep to `on_sweep`, numbered from `first_sweep`. Synchronises.
void deliver_sweeps(Context& context, const Sweeps& sweeps, std::int64_t first_sweep, const Questions& questions);

/// Enough scratch memory for any of these, answers aside.
constexpr std::int64_t kReductionBytesPerStep = 18;
constexpr std::int64_t kReductionBytesPerSweep = 16;

}  // namespace scoresweep::detail::gpu
