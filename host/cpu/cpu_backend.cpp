// Chooses how each job is swept, and whether the threads share a job or take one each.
#include <deque>

#include "cpu/calibrate.hpp"
#include "cpu/census.hpp"
#include "cpu/group_sweeper.hpp"
#include "cpu/histogram.hpp"
#include "cpu/judge.hpp"
#include "cpu/neighbours.hpp"
#include "cpu/pairing.hpp"
#include "cpu/reduce.hpp"
#include "cpu/sweep_job.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// Below this, visiting every 16-bit value takes longer than ranking.
constexpr std::int64_t kLeastRowsToCount = 1 << 17;
/// Below this many scores in a batch, waking the threads takes longer than the work.
constexpr std::int64_t kLeastScoresToShare = 1 << 16;
/// Above this, a job for each thread would need too much memory.
constexpr std::int64_t kMostRowsForOneThread = 1 << 21;

Builder choose_builder(const Batch& batch, const Job& job, const Questions& questions, Builder forced) {
  const bool can_count = size_of(job.scores.type) == 2 && !batch.weights && !batch.segments;
  if (can_count && (forced == Builder::count || (forced == Builder::automatic && batch.rows >= kLeastRowsToCount))) {
    return Builder::count;
  }
  return questions.complete || forced == Builder::general ? Builder::general : Builder::rank;
}

/// The working memory for one job at a time.
struct alignas(64) Workshop {
  template <class Key>
  struct Bench {
    Pieces<Key> pieces;
    GroupSweeper<Key> groups;
  };

  Buffer separated;
  Histogram histogram;
  Bench<std::uint32_t> narrow;
  Bench<std::uint64_t> wide;

  void sweep(const Errand& errand, std::int64_t index, Builder forced, Workers& workers) {
    const Job& job = errand.batch.jobs[index];
    const Builder builder = choose_builder(errand.batch, job, errand.questions, forced);
    if (builder == Builder::count) {
      const Sweep sweep = histogram.sweep(errand.batch, job, errand.surroundings(index, 0), workers);
      reduce(sweep, errand.questions, errand.answers, index);
      errand.deliver(index, 0, sweep, 0, errand.questions.probe_count());
    } else {
      with_bench(job,
                 [&](auto& bench) { sweep_job(bench.pieces, errand, index, builder == Builder::general, workers); });
    }
  }

  template <class Use>
  void with_bench(const Job& job, Use use) {
    job.scores.type == Type::float64 ? use(wide) : use(narrow);
  }
};

class CpuBackend : public Backend {
 public:
  CpuBackend(Workers& workers, Builder forced) : workers_(workers), forced_(forced), workshops_(workers.count()) {}

  Census load(const Batch& batch) override {
    batch_ = &batch;
    census_ = take_census(batch, workers_);
    bins_ = Bins(batch, census_);
    return census_;
  }

  Answers measure(const Questions& questions) override {
    Answers answers(batch_->sweep_count(), questions);
    Batch batch = *batch_;  // whose jobs may be pointed at copies
    const Errand errand{batch, census_, bins_, questions, answers};
    const std::int64_t jobs = std::ssize(batch_->jobs);
    Workers alone(1);
    Workers& team = batch_->rows * jobs < kLeastScoresToShare ? alone : workers_;
    if (questions.paired) {
      for (std::int64_t job = 0; job < jobs; ++job) {
        workshops_.front().with_bench(batch.jobs[job],
                                      [&](auto& bench) { pairing_.add(bench.pieces, errand, job, team); });
      }
      return answers;
    }
    const bool job_each = !questions.on_sweep && batch_->rows <= kMostRowsForOneThread &&
                          jobs >= std::min<std::int64_t>(bins_.size(), 4 * team.count());
    const auto runs = runs_of_neighbours(batch.jobs, job_each ? (jobs + team.count() - 1) / team.count() : 1);
    (job_each ? team : alone).run(std::ssize(runs), [&](std::int64_t index, int worker) {
      Workshop& workshop = workshops_[worker];
      if (runs[index].size() > 1) separate(runs[index], batch.rows, workshop.separated);
      for (const Job& job : runs[index])
        workshop.sweep(errand, &job - batch.jobs.data(), forced_, job_each ? alone : team);
    });
    if (questions.calibration) answers.calibration = calibrate(*batch_, census_.units, *questions.calibration, team);
    return answers;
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
      workshops_[worker].with_bench(job, [&](auto& bench) {
        bench.groups.pool(bench.pieces.dealer, batch, job, pools, job_each ? alone : team, &sums[index * pools.count]);
      });
    });
    return sums;
  }

  KeyedMasses judge(const ClassBatch& batch) override { return cpu::judge(batch, workers_); }

 private:
  Workers& workers_;
  Builder forced_;
  std::deque<Workshop> workshops_;  // by worker
  const Batch* batch_ = nullptr;
  Census census_;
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
