#include "binary/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "binary/tables.hpp"
#include "engine/streaming.hpp"
#include "rows/downloads.hpp"
#include "uncertainty/bootstrap/replicate_sweeps.hpp"

namespace scoresweep::detail {
namespace {

/// The sums of group AUC in a replicate, from their cells. The unseen row is of the rarer class, and ranks wrong or
/// right against all of its group. A unit of a sweep holds `rows`.
GroupSums group_sums(const Replicate& replicate, std::span<const double> cells, double quanta, Counts rows) {
  using enum GroupSums::Sum;
  if (cells[kUsed] == 0) return {};
  const double share =
      quanta / std::max(std::min(cells[kPositives] * rows.pos, cells[kNegatives] * rows.neg), cells[kUsed]);
  const auto weight = [&](GroupSums::Sum sum) { return cells[sum] / quanta; };
  const auto mean = [&](GroupSums::Sum areas, GroupSums::Sum of) {
    const double right = replicate.successes.pos * share;
    return (cells[areas] / cells[of] + right) / (1 + right + replicate.mistakes.pos * share);
  };
  const double used = std::ceil(weight(kUsed));
  return {{static_cast<FixedSum>(used), static_cast<FixedSum>(std::round(weight(kSkipped))),
           to_quanta(used * mean(kAreas, kUsed)), to_quanta(weight(kPositives)), to_quanta(weight(kNegatives)),
           to_quanta(weight(kPositives) * mean(kAreasByPositives, kPositives)),
           to_quanta(weight(kNegatives) * mean(kAreasByNegatives, kNegatives))}};
}

class BinaryIntervals : public IntervalSource {
 public:
  BinaryIntervals(Engine& engine, Device device, const Results& results, std::span<const RowSet> rows,
                  CountScores count)
      : engine_(engine), device_(device), results_(results), rows_(rows), count_remote_(std::move(count)) {}

  void pair_with(std::size_t baseline) override {
    Dataset dataset = rows_.front().schema;
    const bool fits = rows_.front().in_memory() && dataset.labels.size <= std::numeric_limits<std::int32_t>::max();
    if (!rows_are_alike_ || !fits) return;
    std::rotate(dataset.models.begin(), dataset.models.begin() + baseline, dataset.models.begin() + baseline + 1);
    if (device_ != Device::gpu) dataset = downloads_.fetch_all(dataset);
    WholeSource source(engine_.backend(device_), dataset, rows_.front().stream);
    for (std::size_t cut = 0; cut <= dataset.slicings.size(); ++cut) {
      const std::int64_t segments = std::ssize(source.load(cut).rows);
      std::vector<Counts>& found = disagreements_.emplace_back(source.measure({.paired = true}).disagreements);
      std::rotate(found.begin(), found.begin() + segments, found.begin() + (baseline + 1) * segments);
    }
    for (std::size_t model = 0; const Results::Model& own : results_.models) {
      const bool is_perfect = std::ranges::any_of(results_.slices, [&](const Results::NamedSlice& slice) {
        const double area = own.measurement->area(own.index, slice.place, {});
        return area == 0 || area == 1;
      });
      copies_.push_back(is_perfect && have_same_values(rows_of_model(model).schema.models.front().scores,
                                                       rows_of_model(baseline).schema.models.front().scores));
      ++model;
    }
  }

  [[nodiscard]] std::optional<Interval> interval(std::size_t model, const Estimate& estimate) const override {
    if (!rows_are_alike_) return std::nullopt;
    const auto& [measured, index] = results_.models[model];
    const SliceRef place = place_of(estimate);
    const Counts rows = measured->in_weight(measured->total(place));
    if (estimate.name->column == "roc_auc") {
      const Counts squares{measured->area(index, place, {Area::Kind::positives_squared_loss}),
                           measured->area(index, place, {Area::Kind::negatives_squared_loss})};
      return roc_auc_interval(estimate.value, squares, rows, asked_.level());
    }
    if (estimate.formula == nullptr || estimate.scenario > 0) return std::nullopt;
    if (!rule_of(*measured, estimate).is_fixed() && !estimate.is_held) return std::nullopt;
    const Counts flagged = measured->in_weight(point_of(*measured, index, estimate).value_or(Point()).flagged);
    std::optional<Interval> interval = rate_interval(estimate.name->column, flagged, rows, asked_.level());
    if (!interval || estimate.name->column != "precision" || request_.negative_rate == 1) return interval;
    // The trials are the rows that were kept. Weighing the negatives back up moves the limits as it moves the value.
    for (double* limit : {&interval->low, &interval->high}) *limit /= *limit + (1 - *limit) / request_.negative_rate;
    return interval;
  }

  [[nodiscard]] std::optional<Interval> paired_interval(std::size_t model, const Estimate& estimate,
                                                        double delta) const override {
    if (disagreements_.empty() || estimate.name->column != "roc_auc") return std::nullopt;
    const SliceRef place = place_of(estimate);
    const Measurement& common = results_.common();
    const Counts sums = disagreements_[place.cut][model * common.segment_count(place.cut) + place.segment];
    const Counts total = common.total(place);
    const Disagreement found{{sums.pos / total.pos, sums.neg / total.neg}, copies_[model]};
    return roc_auc_delta_interval(estimate.value, delta, found, common.in_weight(total), asked_.level());
  }

  void resample(std::size_t model, Replicates& replicates) override {
    const auto& [measured, index] = results_.models[model];
    const RowSet rows = rows_of_model(model);
    if (buckets_.count == 0) buckets_ = assign_buckets(rows, asked_.seed, engine_.workers());
    BucketSums sums(buckets_.count, engine_.memory());
    if (results_.groups) count_groups(rows, sums);
    BucketedSweeps sweeps(sums, measured->plan().request(), rows_are_alike_);
    for (Cut cut = 0; cut <= rows.schema.slicings.size(); ++cut) {
      const ScoreCells cells = ScoreCells::of(*measured, index, cut);
      const auto count = [&](CellWindow window) {
        if (count_remote_) return count_remote_(model, cells, buckets_, window);
        count_scores(rows, 0, cells, buckets_, window, engine_.workers());
      };
      sweeps.add(cells, count, rows.schema.models.front());
    }
    const auto size_of = [&](const Estimate& estimate) {
      SampleSize size = sweeps.size_of(estimate, place_of(estimate), results_.groups.has_value());
      if (const std::optional<Groups>& groups = rows.schema.groups) {
        const auto [positives, negatives] = measured->in_weight(measured->total(place_of(estimate)));
        const double rarer = std::min(positives, negatives) / (positives + negatives);
        const auto slice_rows = static_cast<double>(results_.slices[estimate.slice].rows);
        size.group_rows = std::fmax(rarer * slice_rows / static_cast<double>(groups->count), 1);
      }
      return size;
    };
    replicates.draw(sums, asked_, engine_.workers(), size_of,
                    [&](std::span<const Replicate> batch) { read(batch, sweeps, rows.schema, replicates); });
  }

 private:
  [[nodiscard]] SliceRef place_of(const Estimate& estimate) const { return results_.slices[estimate.slice].place; }
  static const PointRule& rule_of(const Measurement& measured, const Estimate& estimate) {
    return measured.plan().rules()[estimate.row % measured.plan().rules().size()];
  }
  [[nodiscard]] std::optional<Point> point_of(const Measurement& measured, std::size_t model,
                                              const Estimate& estimate) const {
    return measured.point(model, place_of(estimate), measured.plan().scenarios()[estimate.scenario],
                          rule_of(measured, estimate));
  }

  /// One model's rows, with their columns on the host.
  RowSet rows_of_model(std::size_t model) {
    const bool together = rows_.size() == 1;
    RowSet own = rows_[together ? 0 : model].select(together ? model : 0, 1, true);
    own.schema = downloads_.fetch_all(std::move(own.schema));
    return own;
  }

  /// The sums of group AUC are the first cells, by slice.
  void count_groups(const RowSet& rows, BucketSums& sums) {
    GroupAreas areas(rows.schema, buckets_.count, buckets_.of_group);
    Backend& backend = engine_.backend(device_);
    const WeightUnits units = results_.common().units();
    if (rows.in_memory()) {
      areas.add(backend, rows.schema, units, rows_.front().stream);
    } else {
      Streaming(backend, device_, engine_.workers(), engine_.memory()).measure_groups(rows, units, areas);
    }
    sums.append(std::ssize(results_.slices) * GroupSums::kSums, [&](CellWindow window) {
      for (std::int64_t i = 0; i < std::ssize(window.sums); ++i) {
        const auto [slice, sum] = std::div(window.first + i / buckets_.count, std::int64_t{GroupSums::kSums});
        const GroupSums& own = areas.of(0, results_.slices[slice].place, static_cast<int>(i % buckets_.count));
        window.sums[i] = std::llround(to_double(own.sums[sum], sum >= GroupSums::kAreas) * group_quanta_);
      }
    });
  }

  /// Replicates are read from the usual tables. Only the many rates of a point share one look at it.
  void read(std::span<const Replicate> batch, const BucketedSweeps& bucketed, const Dataset& schema,
            Replicates& replicates) const {
    ReplicateSweeps sweeps(bucketed);
    const auto drawn = std::make_shared<Results>(Results{{{}}, results_.slices});
    if (results_.groups) drawn->groups.emplace(schema);
    const PointOptions options{request_.cost, request_.beta};
    const Counts unit = results_.common().in_whole_rows() ? results_.common().in_weight({1, 1}) : Counts{1, 1};
    std::vector<Table> tables;
    for (const Replicate& replicate : batch) {
      const Measurement& measured = *(drawn->models.front().measurement = sweeps.measure(replicate));
      if (tables.empty()) tables = tables_of(drawn);
      for (std::size_t slice = 0; drawn->groups && slice < drawn->slices.size(); ++slice) {
        const auto cells = replicate.cells.subspan(slice * GroupSums::kSums);
        drawn->groups->set(0, drawn->slices[slice].place, group_sums(replicate, cells, group_quanta_, unit));
      }
      std::int64_t row = -1;
      std::optional<Confusion> confusion;
      const auto value_of = [&](const Estimate& estimate) {
        if (estimate.formula == nullptr) return number_in(tables[estimate.table], estimate.field, estimate.row);
        if (estimate.is_held) return sweeps.held_value(estimate, place_of(estimate));
        if (std::exchange(row, estimate.row) != estimate.row) {
          const std::optional<Point> point = point_of(measured, 0, estimate);
          const std::optional<Scale>& scale = measured.plan().scenarios()[estimate.scenario].scale;
          confusion.reset();
          if (point && scale) confusion.emplace(point->flagged, measured.total(place_of(estimate)), *scale);
        }
        return confusion ? estimate.formula(*confusion, options) : NAN;
      };
      replicates.set(replicate, value_of);
    }
  }

  Engine& engine_;
  Device device_;
  const Results& results_;
  std::span<const RowSet> rows_;
  CountScores count_remote_;
  const Request& request_ = results_.common().plan().request();
  const Uncertainty& asked_ = request_.uncertainty;
  bool rows_are_alike_ = !results_.groups && results_.common().in_whole_rows();  // as the closed forms assume
  // No group weighs more than it has rows, in the units of a sweep.
  double group_quanta_ = quanta_for(static_cast<double>(results_.slices.front().rows));
  Downloads downloads_{rows_.front().stream};
  std::vector<std::vector<Counts>> disagreements_;  // by cut, then by sweep; empty without the paired test
  std::vector<bool> copies_;  // by model: whether it ranks some slice perfectly, with the baseline's scores
  Buckets buckets_;           // none until the first model is resampled
};

}  // namespace

std::unique_ptr<IntervalSource> binary_intervals(Engine& engine, Device device, const Results& results,
                                                 std::span<const RowSet> rows, CountScores count) {
  return std::make_unique<BinaryIntervals>(engine, device, results, rows, std::move(count));
}

Interval roc_auc_interval(double value, Counts squares, Counts rows, double level) {
  const double variance = delong_variance(1 - value, squares, rows);
  const Interval interval = is_too_thin_for_delong(value, rows) ? wide_delong_interval(value, variance, rows, level)
                                                                : delong_interval(value, variance, level);
  return {std::clamp(interval.low, 0.0, 1.0), std::clamp(interval.high, 0.0, 1.0), interval.method};
}

Interval roc_auc_delta_interval(double value, double delta, const Disagreement& found, Counts rows, double level) {
  const double variance = delong_variance(delta, found.squares, rows);
  // Two models that rank perfectly give each row one placement, without being copies.
  const bool is_copy = variance == 0 && delta == 0 && (found.same_scores || (value > 0 && value < 1));
  const bool thin = is_too_thin_for_delong(value, rows) || is_too_thin_for_delong(value - delta, rows);
  return thin && !is_copy ? wide_delong_interval(delta, variance, rows, level)
                          : delong_interval(delta, variance, level);
}

bool have_same_values(const Column& a, const Column& b) {
  return std::ranges::all_of(cpu::RowRange{0, a.size}.each(),
                             [&](std::int64_t row) { return value_at(a, row) == value_at(b, row); });
}

std::optional<Interval> rate_interval(std::string_view column, Counts flagged, Counts rows, double level) {
  if (column == "recall") return wilson_interval(flagged.pos, rows.pos, level);
  if (column == "fpr") return wilson_interval(flagged.neg, rows.neg, level);
  if (column == "fnr") return wilson_interval(rows.pos - flagged.pos, rows.pos, level);
  if (column == "specificity") return wilson_interval(rows.neg - flagged.neg, rows.neg, level);
  if (column == "precision") return wilson_interval(flagged.pos, flagged.pos + flagged.neg, level);
  if (column == "balanced_accuracy") return posterior_interval(flagged, rows, level);
  return std::nullopt;
}

}  // namespace scoresweep::detail
