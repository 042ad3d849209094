#include "binary/flips.hpp"

#include <array>
#include <cmath>

#include "rows/downloads.hpp"
#include "rows/row_set.hpp"
#include "support/record_table.hpp"

namespace scoresweep::detail {
namespace {

/// The weight of the rows that only the model flags, and of those that only the baseline does.
struct FlipSums {
  FixedSums flagged{};
  FixedSums passed{};
};

/// One model's thresholds, by cut, segment and rule. Higher is more positive, and NaN flags nothing.
class Thresholds {
 public:
  Thresholds(const Results& results, const Dataset& schema, std::size_t model)
      : model_(results.models[model]),
        rules_(results.common().plan().rules().size()),
        values_(1, std::vector<double>(rules_, NAN)) {
    for (const Slicing& slicing : schema.slicings) values_.emplace_back(slicing.slices.size() * rules_, NAN);
    const ScoreOrder order = model_.measurement->order(model_.index);
    sign_ = order.lower ? -1 : 1;
    for (const Results::NamedSlice& slice : results.slices) {
      for (std::size_t rule = 0; rule < rules_; ++rule) {
        const WideKey key = point(slice.place, rule).value_or(Point{}).key;
        if (key != kFlagNothing)
          values_[slice.place.cut][slice.place.segment * rules_ + rule] = sign_ * order.threshold(key);
      }
    }
  }

  [[nodiscard]] std::optional<Point> point(SliceRef place, std::size_t rule) const {
    const Plan& plan = model_.measurement->plan();
    return model_.measurement->point(model_.index, place, plan.scenarios().front(), plan.rules()[rule]);
  }

  [[nodiscard]] bool flags(double score, Cut cut, std::int64_t segment, std::size_t rule) const {
    return sign_ * score >= values_[cut][segment * rules_ + rule];
  }

 private:
  const Results::Model& model_;
  std::size_t rules_;
  std::vector<std::vector<double>> values_;
  double sign_ = 1;
};

/// By cut, then by segment and rule.
using SumsByCut = std::vector<std::vector<FlipSums>>;

class FlipCounter {
 public:
  FlipCounter(const Results& results, const Dataset& schema, std::size_t model, std::size_t baseline)
      : own(results, schema, model),
        other(results, schema, baseline),
        measured_(results.common()),
        model_(model),
        baseline_(baseline) {}

  [[nodiscard]] SumsByCut count(const RowSet& rows, Workers& workers) const {
    SumsByCut all(1, std::vector<FlipSums>(rules_));
    for (const Slicing& slicing : rows.schema.slicings) all.emplace_back(slicing.slices.size() * rules_);
    std::vector<SumsByCut> by_worker(workers.count());
    for_each_block(rows, workers, [&](const Dataset& part, std::int64_t first, std::int64_t count, int worker) {
      if (by_worker[worker].empty()) by_worker[worker] = all;
      add_block(part, first, count, by_worker[worker]);
    });
    for (const SumsByCut& sums : by_worker) {
      for (Cut cut = 0; cut < sums.size(); ++cut) {
        for (std::size_t at = 0; at < sums[cut].size(); ++at) {
          all[cut][at] = {all[cut][at].flagged + sums[cut][at].flagged, all[cut][at].passed + sums[cut][at].passed};
        }
      }
    }
    return all;
  }

  Thresholds own;
  Thresholds other;

 private:
  /// Few rows flip, so they are listed first, without a branch. Slices at the overall thresholds share that list.
  void add_block(const Dataset& part, std::int64_t first, std::int64_t count, SumsByCut& sums) const {
    std::array<double, kPassRows> scores;
    std::array<double, kPassRows> baseline_scores;
    std::array<std::int32_t, kPassRows> flipped;
    copy_values(part.models[model_].scores.rows(first, count), Type::float64, scores.data());
    copy_values(part.models[baseline_].scores.rows(first, count), Type::float64, baseline_scores.data());
    const bool per_slice = measured_.plan().request().per_slice_thresholds;
    for (std::size_t rule = 0; rule < rules_; ++rule) {
      std::size_t flips = 0;
      for (Cut cut = 0; cut < sums.size(); ++cut) {
        const auto segment_of = [&](std::int64_t row) {
          return cut == kOverall ? 0 : value_at<std::int64_t>(part.slicings[cut - 1].ids, first + row);
        };
        const auto list_flips = [&](auto chooser_of) {
          flips = 0;
          for (std::int32_t row = 0; row < count; ++row) {
            const std::int64_t segment = chooser_of(row);
            flipped[flips] = row;
            flips +=
                own.flags(scores[row], cut, segment, rule) != other.flags(baseline_scores[row], cut, segment, rule);
          }
        };
        if (cut == kOverall) list_flips([](std::int64_t) { return 0; });
        if (cut != kOverall && per_slice) list_flips(segment_of);
        for (const std::int32_t row : std::span(flipped).first(flips)) {
          const std::int64_t segment = segment_of(row);
          FlipSums& cell = sums[cut][segment * rules_ + rule];
          FixedSums& side = own.flags(scores[row], cut, segment, rule) ? cell.flagged : cell.passed;
          const bool positive = value_at(part.labels, first + row) != 0;
          (positive ? side.pos : side.neg) +=
              part.weights ? to_fixed(value_at(part.weights->values, first + row), measured_.units().exponent(positive))
                           : 1;
        }
      }
    }
  }

  const Measurement& measured_;
  std::size_t rules_ = measured_.plan().rules().size();
  std::size_t model_;
  std::size_t baseline_;
};

struct FlipRow {
  std::string_view model;
  const Slice* slice;
  std::string_view rule;
  double gained = NAN;
  double lost = NAN;
  double new_alarms = NAN;
  double cleared = NAN;
};

}  // namespace

Table flips_table(const std::shared_ptr<const Results>& results, const RowSet& rows, std::size_t baseline,
                  Workers& workers) {
  const Plan& plan = results->common().plan();
  const auto name = [&](std::size_t model) -> std::string_view {
    return results->models[model].measurement->name(results->models[model].index);
  };
  const auto reported = [&](FixedSums sums) { return plan.observed().reported(to_counts(sums, plan.weighted())); };
  Downloads downloads(rows.stream);
  const RowSet on_host{downloads.fetch_all(rows.schema), rows.extents};
  std::vector<FlipRow> records;
  for (std::size_t model = 0; model < results->models.size(); ++model) {
    if (model == baseline) continue;
    const FlipCounter counter(*results, rows.schema, model, baseline);
    const SumsByCut sums = counter.count(on_host, workers);
    for (const Results::NamedSlice& slice : results->slices) {
      for (std::size_t rule = 0; rule < plan.rules().size(); ++rule) {
        FlipRow& record = records.emplace_back(name(model), &slice.slice, plan.rules()[rule].text);
        if (!counter.own.point(slice.place, rule) || !counter.other.point(slice.place, rule)) continue;
        const FlipSums& own = sums[slice.place.cut][slice.place.segment * plan.rules().size() + rule];
        record.gained = reported(own.flagged).pos;
        record.lost = reported(own.passed).pos;
        record.new_alarms = reported(own.flagged).neg;
        record.cleared = reported(own.passed).neg;
      }
    }
  }
  RecordTable table(std::move(records), results);
  table.field("model", &FlipRow::model).field("slice", &FlipRow::slice).field("rule", &FlipRow::rule);
  table.constant("baseline", name(baseline)).field("gained", &FlipRow::gained).field("lost", &FlipRow::lost);
  return table.field("new_alarms", &FlipRow::new_alarms).field("cleared", &FlipRow::cleared).named("flips");
}

}  // namespace scoresweep::detail
