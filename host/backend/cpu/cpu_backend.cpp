// Chooses how each job is swept, and whether the threads share a job or take one each.
#include <deque>

#include "backend/cpu/confusion.hpp"
#include "backend/cpu/count_builder.hpp"
#include "backend/cpu/delong.hpp"
#include "backend/cpu/group_sweeper.hpp"
#include "backend/cpu/sweep_job.hpp"
#include "backend/cpu/transpose.hpp"
#include "backend/host/label_totals.hpp"
#include "backend/host/reduce.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// Below this many scores in a batch, waking the threads takes longer than the work.
constexpr std::int64_t kLeastScoresToShare = 1 << 16;
/// Above this, a job for each thread would need too much memory.
constexpr std::int64_t kMostRowsForOneThread = 1 << 21;

/// The working memory for one job at a time.
struct alignas(64) Workspace {
  template <class Key>
  struct KeyWorkspace {
    Pieces<Key> pieces;
    GroupSweeper<Key> groups;
  };

  Buffer transposed;
  CountBuilder counter;
  KeyWorkspace<std::uint32_t> narrow;
  KeyWorkspace<std::uint64_t> wide;

  void sweep(const SweepContext& context, std::int64_t index, Builder forced, Workers& workers) {
    const Job& job = context.batch.jobs[index];
    if (const std::optional<Sweep> sweep =
            counter.sweep(context.batch, job, context.carry(index, 0), forced, workers)) {
      reduce(*sweep, context.query, context.result, index);
      context.deliver(index, 0, *sweep, 0, context.query.probe_count());
      if (CalibrationJob own = context.calibration_of(index); context.query.calibration) calibrate(own, workers);
      return;
    }
    with_key_type(job,
                  [&](auto& keyed) { sweep_job(keyed.pieces, context, index, forced == Builder::general, workers); });
  }

  template <class Use>
  void with_key_type(const Job& job, Use use) {
    job.scores.type == Type::float64 ? use(wide) : use(narrow);
  }
};

class CpuBackend : public Backend {
 public:
  CpuBackend(Workers& workers, Builder forced) : workers_(workers), forced_(forced), workspaces_(workers.count()) {}

  LabelTotals load(const Batch& batch) override {
    batch_ = &batch;
    counted_ = count_labels(batch, workers_);
    bins_ = Bins(batch, counted_);
    return counted_;
  }

  SweepResult measure(const SweepQuery& query) override {
    SweepResult result(batch_->sweep_count(), query);
    Batch batch = *batch_;  // whose jobs may be pointed at copies
    const SweepContext context{batch, counted_, bins_, query, result};
    const std::int64_t jobs = std::ssize(batch_->jobs);
    Workers alone(1);
    Workers& team = batch_->rows * jobs < kLeastScoresToShare ? alone : workers_;
    if (query.paired) {
      for (std::int64_t job = 0; job < jobs; ++job) {
        workspaces_.front().with_key_type(batch.jobs[job],
                                          [&](auto& keyed) { pairing_.add(keyed.pieces, context, job, team); });
      }
      return result;
    }
    if (query.calibration) result.calibration = {*query.calibration, jobs, batch.segment_count()};
    const bool job_each = !query.on_sweep && batch_->rows <= kMostRowsForOneThread &&
                          jobs >= std::min<std::int64_t>(bins_.size(), 4 * team.count());
    const auto runs = runs_of_neighbours(batch.jobs, job_each ? (jobs + team.count() - 1) / team.count() : 1);
    (job_each ? team : alone).run(std::ssize(runs), [&](std::int64_t index, int worker) {
      Workspace& workspace = workspaces_[worker];
      if (runs[index].size() > 1) transpose(runs[index], batch.rows, workspace.transposed);
      for (const Job& job : runs[index])
        workspace.sweep(context, &job - batch.jobs.data(), forced_, job_each ? alone : team);
    });
    return result;
  }

  std::vector<GroupSums> pool_groups(const Batch& batch, Pools pools) override {
    if (!has_small_groups(batch)) return Backend::pool_groups(batch, pools);
    const std::int64_t jobs = std::ssize(batch.jobs);
    std::vector<GroupSums> sums(jobs * pools.count);
    Workers alone(1);
    Workers& team = batch.rows * jobs < kLeastScoresToShare ? alone : workers_;
    const bool job_each = batch.rows <= kMostRowsForOneThread && jobs >= std::int64_t{4} * team.count();
    (job_each ? team : alone).run(jobs, [&](std::int64_t index, int worker) {
      const Job& job = batch.jobs[index];
      workspaces_[worker].with_key_type(job, [&](auto& keyed) {
        keyed.groups.pool(keyed.pieces.partitioner, batch, job, pools, job_each ? alone : team,
                          &sums[index * pools.count]);
      });
    });
    return sums;
  }

  KeyedSums count_confusion(const ClassBatch& batch) override { return cpu::count_confusion(batch, workers_); }

 private:
  Workers& workers_;
  Builder forced_;
  std::deque<Workspace> workspaces_;  // by worker
  const Batch* batch_ = nullptr;
  LabelTotals counted_;
  Bins bins_;
  Pairing pairing_;
};

}  // namespace
}  // namespace scoresweep::detail::cpu

namespace scoresweep::detail {

std::unique_ptr<Backend> make_cpu_backend(Workers& workers, Builder builder) {
  return std::make_unique<cpu::CpuBackend>(workers, builder);
}

}  // namespace scoresweep::detail
