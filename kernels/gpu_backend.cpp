#include <thread>

#include <scoresweep/error.hpp>

#include "backend/gpu.hpp"
#include "calibrate.hpp"
#include "judge.hpp"
#include "pair.hpp"
#include "pool.hpp"
#include "redraw.hpp"
#include "reduce.hpp"
#include "schedule.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace gpu {
namespace {

Sweeps take_sweeps(Arena& arena, const Part& part, const Method& method) {
  const std::int64_t capacity = part.job_count * method.steps;
  return {arena.take<Sweep>(part.sweep_count()),
          part.sweep_count(),
          arena.take<WideKey>(capacity),
          arena.take<double>(capacity),
          arena.take<double>(capacity),
          arena.take<double>(capacity),
          capacity,
          method.steps};
}

/// The back end on one device. When a call returns, even by an exception, the device has finished with it.
class DeviceBackend : public Backend {
 public:
  DeviceBackend(Workers& workers, Builder builder) : builder_(builder), uploader_(workers) { measure_room(); }

  [[nodiscard]] int device() const { return context_.limits.device; }

  std::int64_t max_rows(const Batch& batch) override {
    if (const std::int64_t most = most_rows_within(batch, room_); most >= batch.rows) return most;
    measure_room();
    return most_rows_within(batch, room_);
  }

  Census load(const Batch& batch) override {
    load_batch(batch, true);
    return std::move(loaded_.census);
  }

  Answers measure(const Questions& questions) override {
    Answers answers(batch_->sweep_count(), questions);
    if (batch_->sweep_count() == 0) return answers;
    if (questions.calibration) {
      answers.calibration = {*questions.calibration, std::ssize(batch_->jobs), batch_->segment_count()};
    }
    or_abandon([&] { answer(questions, answers); });
    return answers;
  }

  std::vector<GroupSums> pool_groups(const Batch& batch, Pools pools) override {
    load_batch(batch, false);
    std::vector<GroupSums> sums(batch.jobs.size() * pools.count);
    or_abandon([&] {
      const Questions questions{.areas = {Area{}}};
      const Schedule schedule = plan(questions, pooling_bytes(batch, pools));
      const DevicePools sent{pools.by_group.empty() ? nullptr : context_.send(pools.by_group), pools.count};
      const auto pool = [&](const Part& part, const Sweeps& sweeps, std::int64_t first_job) {
        pool_sweeps(context_, part, sweeps, sent, &sums[first_job * pools.count]);
      };
      run(schedule, questions, pool, [](const Sweeps&, std::int64_t) {});
    });
    return sums;
  }

  KeyedMasses judge(const ClassBatch& batch) override {
    context_.stream = batch.stream;
    measure_room();
    return or_abandon([&] { return gpu::judge(context_, uploader_, batch, room_ - resident_.capacity()); });
  }

  std::shared_ptr<Redrawer> make_redrawer(const std::vector<Lineup>& lineups, std::int64_t members) override {
    measure_room();
    return gpu::make_redrawer(context_, lineups, members, room_ - resident_.capacity());
  }

 private:
  template <class Work>
  std::invoke_result_t<Work> or_abandon(Work work) {
    try {
      return work();
    } catch (...) {
      uploader_.abandon();
      context_.abandon();
      throw;
    }
  }

  void load_batch(const Batch& batch, bool with_census) {
    if (batch.rows > kMaxElements || batch.segment_count() > kMaxElements) {
      throw SystemError("a GPU takes at most " + with_commas(kMaxElements) + " rows at once");
    }
    batch_ = &batch;
    context_.stream = batch.stream;
    make_room(load_bytes(batch, batch.rows));
    loaded_ = or_abandon([&] { return load_rows(context_, uploader_, resident_, batch, with_census); });
  }

  /// Asking is slow, so sweeps do it only when memory is short. A tenth is left for CUDA and other programs.
  void measure_room() {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    room_ = (static_cast<std::int64_t>(free) + resident_.capacity() + context_.scratch.capacity()) / 10 * 9;
  }

  void make_room(LoadBytes bytes) {
    // Neither arena may hold on to memory that the other needs.
    if (!resident_.has_room(bytes.resident) || resident_.capacity() > bytes.resident + room_ / 20 + Arena::kSlack) {
      resident_ = {};
      context_.scratch = {};
    }
    resident_.reset(bytes.resident);
    context_.scratch.reset(bytes.scratch);
  }

  /// Leaves `extra` bytes of scratch memory to the caller.
  Schedule plan(const Questions& questions, std::int64_t extra) {
    const auto within_room = [&] {
      return schedule_parts(*batch_, loaded_, questions, context_.limits, builder_,
                            room_ - resident_.capacity() - extra);
    };
    Schedule schedule = within_room();
    if (!context_.scratch.has_room(schedule.bytes() + extra)) {
      measure_room();
      schedule = within_room();
    }
    context_.scratch.reset(schedule.bytes() + extra);
    return schedule;
  }

  void answer(const Questions& questions, Answers& answers) {
    const Schedule schedule = plan(questions, questions.paired ? pairing_bytes(*batch_) : 0);
    double* first_placements = questions.paired ? context_.scratch.take<double>(batch_->rows) : nullptr;
    const std::int64_t segments = batch_->segment_count();
    const auto ask = [&](const Part& part, const Sweeps& sweeps, std::int64_t first_job) {
      if (questions.paired) {
        pair_with_first(context_, part, sweeps, first_placements, first_job == 0,
                        &answers.disagreements[first_job * segments]);
      }
      answer_questions(context_, part, sweeps, questions, answers, first_job * segments);
      if (questions.calibration) calibrate(context_, part, first_job, answers.calibration);
    };
    run(schedule, questions, ask, [&](const Sweeps& sweeps, std::int64_t first_job) {
      if (questions.hull) fetch_hulls(context_, sweeps, answers.hulls.data() + first_job * segments);
      if (questions.on_sweep) deliver_sweeps(context_, sweeps, first_job * segments, questions);
    });
  }

  /// Builds each part's sweeps. `ask` queues work on them, and `finish` is called once that is done.
  template <class Ask, class Finish>
  void run(const Schedule& schedule, const Questions& questions, Ask ask, Finish finish) {
    std::byte* buffers = context_.scratch.take<std::byte>(schedule.score_buffers() * schedule.score_bytes);
    const auto upload = [&](std::size_t part) {
      return start_upload(schedule.parts[part], buffers + part % 2 * schedule.score_bytes);
    };
    std::vector<DeviceJob> jobs = upload(0);
    for (std::size_t i = 0; i < schedule.parts.size(); ++i) {
      const Arena::Scope temporaries(context_.scratch);
      const PlannedPart& planned = schedule.parts[i];
      const Part part = send_part(planned, jobs, questions);
      const Sweeps sweeps = take_sweeps(context_.scratch, part, planned.method);
      uploader_.finish_before(context_.stream);
      {
        const Arena::Scope building(context_.scratch);
        planned.method.build(context_, part, sweeps);
      }
      ask(part, sweeps, planned.first_job);
      // The other buffer is free, since the part before this one has been waited for.
      if (i + 1 < schedule.parts.size()) jobs = upload(i + 1);
      context_.wait();
      finish(sweeps, planned.first_job);
    }
  }

  std::vector<DeviceJob> start_upload(const PlannedPart& planned, std::byte* buffer) {
    const auto jobs = std::span(batch_->jobs).subspan(planned.first_job, planned.job_count);
    std::vector<Column> scores;
    for (const Job& job : jobs) scores.push_back(job.scores.rows(0, batch_->rows));
    uploader_.start(scores, buffer);
    std::vector<DeviceJob> uploaded;
    for (const Job& job : jobs) {
      uploaded.push_back({scores[uploaded.size()], job.lower, job.truth, loaded_.positives[job.truth]});
    }
    return uploaded;
  }

  Part send_part(const PlannedPart& planned, const std::vector<DeviceJob>& jobs, const Questions& questions) {
    Part part{planned.workload, loaded_.rows, context_.send(jobs), planned.job_count};
    part.invalid = context_.invalid();
    if (!questions.probes.empty()) {
      std::vector<WideKey> probes;
      for (const auto& list : std::span(questions.probes).subspan(planned.first_job, planned.job_count)) {
        probes.insert(probes.end(), list.begin(), list.end());
      }
      part.probes = context_.send(probes);
    }
    if (!questions.surroundings.empty()) {
      const auto own = questions.surroundings.subspan(planned.first_job * part.rows.segments, part.sweep_count());
      part.surroundings = context_.send(own);
    }
    return part;
  }

  Builder builder_;
  Context context_;
  Uploader uploader_;
  Arena resident_;
  std::int64_t room_ = 0;  ///< the bytes that both arenas may have
  const Batch* batch_ = nullptr;
  LoadedRows loaded_;
};

/// Follows the caller from one current device to another.
class GpuBackend : public Backend {
 public:
  GpuBackend(Workers& workers, Builder builder)
      : workers_(workers), builder_(builder), backend_(std::make_unique<DeviceBackend>(workers, builder)) {}

  /// Freeing from a thread with another current device would start CUDA on that one too, and take its memory. So would
  /// changing this thread's device and changing it back.
  ~GpuBackend() override {
    if (int current = 0; cudaGetDevice(&current) != cudaSuccess || current == backend_->device()) return;
    const std::jthread freeing([this] {
      cudaSetDevice(backend_->device());
      backend_.reset();
    });
  }

  std::int64_t max_rows(const Batch& batch) override { return on_current_device().max_rows(batch); }
  Census load(const Batch& batch) override { return on_current_device().load(batch); }
  Answers measure(const Questions& questions) override { return backend_->measure(questions); }
  std::shared_ptr<Redrawer> make_redrawer(const std::vector<Lineup>& lineups, std::int64_t members) override {
    return on_current_device().make_redrawer(lineups, members);
  }
  std::vector<GroupSums> pool_groups(const Batch& batch, Pools pools) override {
    return on_current_device().pool_groups(batch, pools);
  }
  KeyedMasses judge(const ClassBatch& batch) override { return on_current_device().judge(batch); }

 private:
  Backend& on_current_device() {
    if (backend_->device() != current_device()) backend_ = std::make_unique<DeviceBackend>(workers_, builder_);
    return *backend_;
  }

  Workers& workers_;
  Builder builder_;
  std::unique_ptr<DeviceBackend> backend_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Backend> make_gpu_backend(Workers& workers, Builder builder) {
  if (const GpuSearch search = find_gpus(); search.usable.empty()) {
    throw SystemError("there is no GPU to use: " + search.why_none, "--device cpu gives the same results without one");
  }
  return std::make_unique<gpu::GpuBackend>(workers, builder);
}

}  // namespace scoresweep::detail
