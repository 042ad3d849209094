#include "cluster/coordinator.hpp"

#include <algorithm>

#include "binary/evaluate.hpp"
#include "cluster/executor.hpp"
#include "rows/dataset_columns.hpp"
#include "support/sampling.hpp"

namespace scoresweep::detail {
namespace {

void check_rows(std::int64_t found, std::int64_t expected) {
  if (found == expected) return;
  throw InputError("the rows changed while they were evaluated: a lost partition came out differently the next time",
                   "checkpoint the DataFrame, or write it out and read it back");
}

/// Rows that have been shuffled to a cluster's parts. All ranges of all models are swept in one pass for each cut,
/// since the label totals of every range say where each starts.
class ClusterSource : public RowSource {
 public:
  ClusterSource(Cluster& cluster, const Layout& layout) : cluster_(cluster), layout_(layout) {
    const auto nothing_in = [](std::size_t segments) {
      return LabelTotals{{}, std::vector<FixedSums>(segments), std::vector<std::int64_t>(segments)};
    };
    std::vector<LabelTotals> empty = {nothing_in(1)};
    for (const Slicing& slicing : layout.schema.slicings) empty.push_back(nothing_in(slicing.slices.size()));
    for (const std::vector<WideKey>& keys : layout.first_keys) all_counted_.emplace_back(keys.size(), empty);
    ask({}, [this](Reply& reply) {
      std::vector<LabelTotals>& sums = all_counted_[reply.address.model][reply.address.range];
      for (std::size_t cut = 0; cut < sums.size(); ++cut) add_to(sums[cut], reply.all_counted[cut]);
    });
  }

  LabelTotals load(Cut cut) override {
    cut_ = cut;
    whole_ = {.units = layout_.units};
    for (std::size_t range = 0; range < all_counted_.front().size(); ++range) add_to(whole_, label_totals_of(0, range));
    return whole_;
  }

  SweepResult measure(const SweepQuery& query) override {
    TaskRequest task{.cut = cut_};
    ByRange<SweepResult> found;
    for (std::size_t model = 0; model < all_counted_.size(); ++model) {
      const SweepQuery whole = about_model(query, model);
      std::vector<RangeCarry> carry = carry_at_top(whole_);
      auto& asked = task.asked.emplace_back();
      auto& result = found.emplace_back(all_counted_[model].size());
      for (std::size_t range = 0; range < result.size(); ++range) {
        const KeyRange keys = range_at(layout_.first_keys[model], range);
        const SweepQuery own = about_range(whole, keys, carry);
        if (needs_sweep(model, range)) {
          asked.push_back(RangeQuery::copy_of(own));
        } else {
          asked.push_back({{.calibration = own.calibration}});
          result[range] =
              answer_tie(keys.first, label_totals_of(model, range), layout_.schema.weights.has_value(), own);
        }
        move_past(carry, label_totals_of(model, range));
      }
    }

    ask(std::move(task), [&](Reply& reply) {
      const auto [model, range] = reply.address;
      if (needs_sweep(model, range)) {
        found[model][range] = std::move(reply.result);
      } else {
        found[model][range].calibration.add(reply.result.calibration);
      }
    });

    SweepResult all;
    const std::int64_t sweeps = std::ssize(whole_.rows);
    for (std::size_t model = 0; model < found.size(); ++model) {
      const SweepQuery whole = about_model(query, model);
      SweepResult result(sweeps, whole);
      for (std::size_t range = 0; range < found[model].size(); ++range) {
        add_range(result, whole, range_at(layout_.first_keys[model], range), found[model][range], sweeps);
      }
      all.append(result);
    }
    return all;
  }

  /// A CountScores, which needs no shuffle.
  void count(std::size_t model, const ScoreCells& cells, const Buckets& buckets, CellWindow window) {
    std::int64_t rows = 0;
    const CellRequest request{model, cells, buckets, window.first, window.sums.size()};
    cluster_.count(to_message(request), [&](std::string_view message) {
      const auto reply = from_message<CellReply>(message);
      rows += reply.rows;
      for (std::size_t i = 0; i < reply.places.size(); ++i) window.sums[reply.places[i]] += reply.sums[i];
    });
    check_rows(rows, layout_.schema.labels.size);
  }

 private:
  template <class T>
  using ByRange = std::vector<std::vector<T>>;  // within each model

  void ask(TaskRequest task, const std::function<void(Reply&)>& take) {
    std::int64_t rows = 0;
    cluster_.ask(to_message(std::move(task)), [&](std::string_view message) {
      auto reply = from_message<Reply>(message);
      rows += reply.rows;
      take(reply);
    });
    check_rows(rows, layout_.schema.labels.size * std::ssize(layout_.schema.models));
  }

  [[nodiscard]] const LabelTotals& label_totals_of(std::size_t model, std::size_t range) const {
    return all_counted_[model][range][cut_];
  }

  /// Ranges of one score, and empty ones, are answered from their label totals.
  [[nodiscard]] bool needs_sweep(std::size_t model, std::size_t range) const {
    return all_counted_[model][range].front().rows.front() > 0 &&
           !range_at(layout_.first_keys[model], range).is_one_score();
  }

  Cluster& cluster_;
  const Layout& layout_;
  ByRange<std::vector<LabelTotals>> all_counted_;  // overall, then by each slicing
  Cut cut_ = kOverall;
  LabelTotals whole_;
};

/// Parts go to tasks by a hash, so it takes several each to even out the work.
constexpr std::int64_t kPartsPerTask = 4;

void refuse_local_options(const Selection& selection, const Request& request) {
  const auto refuse = [](bool given, const std::string& option, const std::string& why) {
    if (given) throw InputError(option + " cannot be used with Spark", why);
  };
  const std::string elsewhere = ": save the columns as Parquet, and run `scoresweep eval` on that";
  refuse(!selection.group.empty(), "group", "it needs each group's rows together" + elsewhere);
  refuse(request.on_curve != nullptr, "curves", "they would bring every score to the driver: ask for a grid instead");
}

/// Gathers what the partitions say of themselves, and lays out the parts.
class LayoutPlanner {
 public:
  void add(PartitionSummary summary, Slices::Ids slice_ids) {
    if (summary.observed.rows_kept == 0) return;
    const bool are_counts = summary.schema.weights && summary.schema.weights->are_counts;
    if (ends_.empty()) layout_.schema = std::move(summary.schema);
    if (layout_.schema.weights) layout_.schema.weights->are_counts &= are_counts;
    layout_.partitions.push_back({summary.checksum, rows(), std::move(slice_ids)});
    ends_.push_back(rows() + summary.observed.rows_kept);
    units_.add(summary.units);
    samples_.push_back(std::move(summary.samples));
  }

  /// Also says into how many tasks the parts are to go.
  std::pair<Layout, std::int64_t> finish(RowStore::Ids ids, Device device, std::int64_t memory) && {
    // As many tasks as the input had, up to this; more only where parts would not fit.
    constexpr std::int64_t kEnoughTasks = 256;
    constexpr std::int64_t kLeastRows = 4096;
    constexpr std::int64_t kScoresWorthATask = 1 << 21;
    Dataset& schema = layout_.schema;
    for_each_column(schema, [&](Column& column) { column = {nullptr, column.type, rows()}; });
    for (std::size_t i = 0; i < ids.slices.size(); ++i) schema.slicings[i].slices = std::move(ids.slices[i]);

    const std::int64_t scores = rows() * std::ssize(schema.models);
    const std::int64_t fit = memory / bytes_per_row(RowSet{schema, {}}.select(0, 1, false).schema, device);
    const std::int64_t even = scores / (kPartsPerTask * std::min(std::ssize(ends_), kEnoughTasks));
    const std::int64_t most_rows = std::max(std::min(fit, even), kLeastRows);
    for (std::size_t model = 0; model < schema.models.size(); ++model) {
      const auto sample = [&](std::int64_t count) { return sample_of(model, count); };
      layout_.first_keys.push_back(choose_first_keys(rows(), most_rows, sample));
    }
    layout_.units = units_.get();
    layout_.tie_parts = rows() / most_rows + 1;
    const std::int64_t tasks = std::min(scores / most_rows / kPartsPerTask, scores / kScoresWorthATask + 1);
    return {std::move(layout_), std::max<std::int64_t>(tasks, 1)};
  }

 private:
  [[nodiscard]] std::int64_t rows() const { return ends_.empty() ? 0 : ends_.back(); }

  /// Draws from the partitions' own samples, in proportion to their rows.
  [[nodiscard]] std::vector<WideKey> sample_of(std::size_t model, std::int64_t count) const {
    std::vector<WideKey> keys(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t row = sampled_row(i, rows());
      const std::int64_t partition = std::ranges::upper_bound(ends_, row) - ends_.begin();
      const std::int64_t start = partition == 0 ? 0 : ends_[partition - 1];
      const std::vector<WideKey>& own = samples_[partition][model];
      keys[i] = own[(row - start) * std::ssize(own) / (ends_[partition] - start)];
    }
    std::ranges::sort(keys);
    return keys;
  }

  Layout layout_;
  CommonUnits units_;
  std::vector<std::int64_t> ends_;                          // of the partitions that have rows
  std::vector<std::vector<std::vector<WideKey>>> samples_;  // by partition and model
};

}  // namespace

Report evaluate_cluster(Cluster& cluster, const Selection& selection, const Binding& binding, const Request& request,
                        Execution execution, std::optional<std::int64_t> memory_limit) {
  refuse_local_options(selection, request);
  const Device device = device_of_executors(execution.device);
  Engine engine({device, execution.threads});
  Ingest ingest(selection, binding, {});
  FirstRowError& row_errors = ingest.errors();

  LayoutPlanner planner;
  cluster.read([&](std::string_view message) {
    auto summary = from_message<PartitionSummary>(message);
    const std::int64_t first_row = ingest.rows_read();
    const ModelMask absent_before = ingest.absent();
    Slices::Ids slice_ids = ingest.add_observed(binding, summary.observed);
    if (summary.row_error) {
      summary.row_error->at.row += first_row;
      row_errors.report(*summary.row_error);
    }
    row_errors.throw_by_row();
    if (summary.refusal) throw InputError(*summary.refusal);
    if (ingest.absent() != absent_before) planner = {};
    if (summary.observed.absent == ingest.absent()) planner.add(std::move(summary), std::move(slice_ids));
  });

  auto [ids, input] = ingest.finish_elsewhere();
  const auto [layout, tasks] = std::move(planner).finish(std::move(ids), device, memory_for_task(memory_limit));
  cluster.shuffle(to_message(layout), tasks);
  const auto source = std::make_shared<ClusterSource>(cluster, layout);
  const RowSet rows{.schema = layout.schema, .remote = source, .input = std::move(input)};
  return evaluate_binary(engine, {&rows, 1}, request, std::bind_front(&ClusterSource::count, source));
}

}  // namespace scoresweep::detail
