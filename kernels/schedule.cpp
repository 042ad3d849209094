#include "schedule.hpp"

#include <algorithm>

#include "features/calibrate.hpp"
#include "reductions/hull.hpp"
#include "reductions/reduce.hpp"

namespace scoresweep::detail::gpu {
namespace {

/// The limit of a grid's second dimension.
constexpr std::int64_t kMostJobs = 65'535;

/// Uploaded parts are kept small, so that there is little to compute once the last has arrived.
constexpr std::int64_t kUploadedPartBytes = 32 << 20;

/// The jobs from `first` on whose scores have the same width.
Workload workload_from(const Batch& batch, const LoadedRows& loaded, const SweepQuery& query, std::int64_t first) {
  const auto count = [&](Objective::Kind kind) { return std::ranges::count(query.objectives, kind, &Objective::kind); };
  const bool needs_all_steps = query.on_sweep || count(Objective::Kind::flagged_at_most) > 0;
  Workload workload{.rows = batch.rows,
                    .segments = batch.segment_count(),
                    .jobs = 0,
                    .score_bytes = size_of(batch.jobs[first].scores.type),
                    .fewest_positives = batch.rows,
                    .probes = query.probe_count(),
                    .top_objectives = needs_all_steps ? 0 : count(Objective::Kind::flagged_at_least),
                    .weighted = batch.weights.has_value(),
                    .complete = query.complete};
  for (const Job& job : std::span(batch.jobs).subspan(first)) {
    if (size_of(job.scores.type) != workload.score_bytes) break;
    const std::int64_t positives = loaded.positives[job.truth];
    workload.most_positives = std::max(workload.most_positives, positives);
    workload.fewest_positives = std::min(workload.fewest_positives, positives);
    workload.uploaded |= job.scores.memory == Memory::host;
    ++workload.jobs;
  }
  return workload;
}

std::int64_t score_bytes_per_job(const Workload& workload) {
  const Column scores{.type = Type::uint8, .memory = workload.uploaded ? Memory::host : Memory::device};
  return upload_bytes(scores, workload.rows * workload.score_bytes);
}

std::int64_t work_bytes_per_job(const Workload& workload, const Method& method, const SweepQuery& query) {
  const std::int64_t inputs = sizeof(DeviceJob) + workload.probes * sizeof(WideKey) +
                              (query.carry.empty() ? 0 : workload.segments * sizeof(RangeCarry));
  const std::int64_t sweeps = method.steps * Sweeps::kStepBytes + workload.segments * sizeof(Sweep);
  const std::int64_t reducing = reduction_bytes(query, method.steps, workload.segments) +
                                (query.hull ? method.steps * HullCandidates::kBytesPerStep : 0);
  const std::int64_t sums = query.calibration ? calibration_bytes(*query.calibration, workload.segments) : 0;
  return inputs + sweeps + sums + std::max(method.scratch_bytes, reducing);
}

/// Parts are made equal, so that the last is not left nearly empty.
std::int64_t jobs_per_part(const Workload& workload, const Method& method, std::int64_t score_bytes,
                           std::int64_t work_bytes, std::int64_t budget) {
  const std::int64_t most = std::min({kMostJobs, budget / (2 * score_bytes + work_bytes),
                                      kMaxElements / (std::max(workload.rows, method.steps + workload.segments)),
                                      score_bytes > 0 ? kUploadedPartBytes / score_bytes : kMostJobs});
  return divide_up(workload.jobs, divide_up(workload.jobs, std::max<std::int64_t>(most, 1)));
}

}  // namespace

Schedule schedule_parts(const Batch& batch, const LoadedRows& loaded, const SweepQuery& query, const Limits& limits,
                        Builder forced, std::int64_t budget) {
  Schedule schedule;
  for (std::int64_t first = 0; first < std::ssize(batch.jobs);) {
    const Workload workload = workload_from(batch, loaded, query, first);
    const std::int64_t scores = score_bytes_per_job(workload);
    const auto bytes_of = [&](const Method& method) { return work_bytes_per_job(workload, method, query); };
    Method method = choose_method(workload, limits, forced);
    // The fastest builder may have fixed needs that a small budget cannot meet.
    if (const Method general = general_method(workload); bytes_of(method) > std::max(budget, bytes_of(general))) {
      method = general;
    }
    const std::int64_t work = bytes_of(method);
    const std::int64_t each = jobs_per_part(workload, method, scores, work, budget);
    for (std::int64_t done = 0; done < workload.jobs; done += each) {
      schedule.parts.push_back({workload, method, first + done, std::min(each, workload.jobs - done)});
    }
    schedule.score_bytes = std::max(schedule.score_bytes, each * scores);
    schedule.work_bytes = std::max(schedule.work_bytes, each * work);
    first += workload.jobs;
  }
  return schedule;
}

LoadBytes most_bytes(const Batch& batch, std::int64_t rows) {
  // Complete sweeps from the general builder take the most memory.
  Workload worst{.rows = rows,
                 .segments = batch.segment_count(),
                 .jobs = std::ssize(batch.jobs),
                 .weighted = batch.weights.has_value(),
                 .complete = true};
  for (const Job& job : batch.jobs) {
    worst.score_bytes = std::max(worst.score_bytes, size_of(job.scores.type));
    worst.uploaded |= job.scores.memory == Memory::host;
  }
  LoadBytes bytes = load_bytes(batch, rows);
  const std::int64_t job = 2 * score_bytes_per_job(worst) + work_bytes_per_job(worst, general_method(worst), {});
  bytes.scratch = std::max(bytes.scratch, job);
  return bytes;
}

}  // namespace scoresweep::detail::gpu
