// Answering questions about all sweeps of a part together.
#pragma once

#include <cstdint>
#include <vector>

#include "part.hpp"

namespace scoresweep::detail::gpu {

/// In scratch memory, and laid out like Answers.
struct DeviceAnswers {
  const Mean* areas = nullptr;
  const Choice* choices = nullptr;
  const Counts* probed = nullptr;
};

/// Does not synchronise. The order of a sum depends only on the sweep's size and the number of questions.
DeviceAnswers answer_questions(Context& context, const Part& part, const Sweeps& sweeps, const Questions& questions);

/// For each sweep, ROC points in order, with every vertex of its hull among them. Synchronises.
void fetch_hulls(Context& context, const Sweeps& sweeps, std::vector<Counts>* hulls);

/// Hands every sweep to `on_sweep`, numbered from `first_sweep`. Synchronises.
void deliver_sweeps(Context& context, const Sweeps& sweeps, std::int64_t first_sweep, const Questions& questions);

/// Enough scratch memory for any of these, answers aside.
constexpr std::int64_t kReductionBytesPerStep = 18;
constexpr std::int64_t kReductionBytesPerSweep = 16;

}  // namespace scoresweep::detail::gpu
