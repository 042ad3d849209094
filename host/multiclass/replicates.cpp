#include "multiclass/replicates.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "metrics/agreement.hpp"
#include "support/sorted.hpp"
#include "support/text.hpp"
#include "uncertainty/bootstrap/replicate_sweeps.hpp"

namespace scoresweep::detail {
namespace {

// The counts of a slice have a cell for each RowSum, one for the total, and three for each class that the slice has.
constexpr int kTotalCell = kRowSums;
enum ClassCell : std::uint8_t { kHits, kMisses, kFalseAlarms, kClassCells };

std::int64_t cell_of(std::int64_t position, ClassCell cell) { return kTotalCell + 1 + kClassCells * position + cell; }

/// Averages take one unseen row among all their classes.
Replicate shared_among(std::size_t classes, Replicate replicate) {
  for (Counts* rows : {&replicate.mistakes, &replicate.successes}) {
    *rows = {rows->pos / static_cast<double>(classes), rows->neg / static_cast<double>(classes)};
  }
  return replicate;
}

/// One model's table of buckets. No bucket's weight is zero, so every replicate has the observed slices and classes.
class BucketedClasses {
 public:
  BucketedClasses(const ObservedClasses& observed, std::size_t model) : observed_(observed), model_(model) {
    alone_.model_slices.assign(slices_.begin(), slices_.end());
    for (const ClassSums& sums : slices_.front().classes) {
      if (own_.scores.empty()) break;
      if ((request_.areas || !request_.at.empty()) && slices_.front().lists(sums.id)) swept_.push_back(sums.id);
      if (request_.ovo && sums.support > 0) paired_.push_back(sums.id);
    }
    std::vector<TopClass> tops(request_.calibration ? dataset_.labels.front().size : 0);
    for (cut_ = 0; cut_ <= dataset_.slicings.size(); ++cut_) {
      segments_.assign(cut_ == kOverall ? 1 : dataset_.slicings[cut_ - 1].slices.size(), &no_rows_);
      for (const ModelSlice& slice : slices_) {
        if (place_of(slice).cut == cut_) segments_[place_of(slice).segment] = &slice;
      }
      add_counts(tops);
      for (const std::int32_t id : swept_) add_class(id, false);
      for (const std::int32_t id : paired_) add_class(id, true);
      if (!swept_.empty() && request_.areas && request_.micro_areas) add_pool();
      if (!tops.empty()) add_top_class(tops);
    }
  }

  void draw(Replicates& replicates) const {
    replicates.draw(sums_, request_.uncertainty, observed_.engine.workers(),
                    std::bind_front(&BucketedClasses::size_of, this),
                    [&](std::span<const Replicate> batch) { read(batch, replicates); });
  }

 private:
  struct SliceCells {
    std::int64_t first = 0;
    double quanta = 0;               ///< of a weight of 1
    double buckets = 0;              ///< their effective number
    std::vector<double> of_class{};  ///< the same for the true rows of each class
    std::vector<Counts> mistakes{};  ///< by class: what an unseen miss and an unseen false alarm weigh
  };

  [[nodiscard]] double weight_of(FixedSum sum) const { return results_.scale.positive().of(to_double(sum, true)); }
  [[nodiscard]] SliceRef place_of(const ModelSlice& slice, std::size_t job = 0) const {
    return {results_.slices[slice.slice].place.cut, results_.slices[slice.slice].place.segment, job};
  }
  [[nodiscard]] std::function<void(CellWindow)> counting(std::function<void(RowBlock&)> add) const {
    return [this, add = std::move(add)](CellWindow window) {
      count_cells(observed_.rows, observed_.buckets, cut_, add, window, observed_.engine.workers());
    };
  }

  void add_counts(std::vector<TopClass>& tops) {
    const std::int64_t first = sums_.cells();
    std::int64_t size = 0;
    for (const ModelSlice* slice : segments_) {
      if (slice == &no_rows_) continue;
      counts_[slice->slice] = {first + size, quanta_for(weight_of(slice->total))};
      size += cell_of(std::ssize(slice->classes), kHits);
    }
    ClassBatch batch = plain_batch_of(dataset_, own_, results_);
    if (!tops.empty()) batch.form.tops = tops.data();
    const ClassRows form = batch.host_rows();
    const auto add_row = [&](RowBlock& block, std::int64_t row) {
      const ModelSlice& slice = *segments_[block.segment(row)];
      const SliceCells& cells = counts_[slice.slice];
      const auto add = [&](std::int64_t cell, double share) {
        block.add(row, cells.first - first + cell, cells.quanta * share);
      };
      const auto add_to_class = [&](std::int64_t id, ClassCell cell) {
        add(cell_of(slice.find(static_cast<std::int32_t>(id)) - slice.classes.data(), cell), 1);
      };
      add(kTotalCell, 1);
      accumulate_row(form, block.range().first + row, [&](std::int64_t key, double share) {
        if (key < kRowSums) return add(key, share);
        const std::int64_t cell = key - kRowSums;
        if (form.multilabel) {
          const ClassCell if_true = (cell & kPredicted) == 0 ? kMisses : kHits;
          return add_to_class(cell / kLabelCells, (cell & kActual) == 0 ? kFalseAlarms : if_true);
        }
        const auto [actual, predicted] = std::div(cell, std::int64_t{form.classes});
        add_to_class(actual, actual == predicted ? kHits : kMisses);
        if (actual != predicted) add_to_class(predicted, kFalseAlarms);
      });
    };
    sums_.append(size, counting([&](RowBlock& block) {
                   for (std::int64_t row = 0; row < block.range().count; ++row) {
                     if (block.weight(row) > 0) add_row(block, row);
                   }
                 }));
    for (const ModelSlice* slice : segments_) {
      if (slice != &no_rows_) weigh_classes(counts_[slice->slice], std::ssize(slice->classes));
    }
  }

  /// An unseen mistake is like those that were seen or, if there are none, like the heavier of the rows.
  void weigh_classes(SliceCells& cells, std::int64_t classes) const {
    const auto shares_of = [&](std::int64_t cell) { return BucketShares(sums_).add(cells.first + cell); };
    const auto weight_in = [&](std::int64_t cell) {
      return observed_.rows_are_alike ? 1 : shares_of(cell).dispersion() / cells.quanta;
    };
    cells.buckets = shares_of(kTotalCell).effective_count();
    const double any_row = weight_in(kTotalCell);
    for (std::int64_t position = 0; position < classes; ++position) {
      const double miss = weight_in(cell_of(position, kMisses));
      const double alarm = weight_in(cell_of(position, kFalseAlarms));
      cells.mistakes.push_back(
          {miss > 0 ? miss : std::max(any_row, weight_in(cell_of(position, kHits))), alarm > 0 ? alarm : any_row});
      cells.of_class.push_back(
          shares_of(cell_of(position, kHits)).add(cells.first + cell_of(position, kMisses)).effective_count());
    }
  }

  /// Adds a job that pools some classes, each against the rest. `factor_of(slice, id, row)` weighs their rows.
  template <class EdgesOf, class FactorOf>
  void add_job(BucketedSweeps& sweeps, ScoreOrder order, std::span<const std::int32_t> ids, EdgesOf edges_of,
               FactorOf factor_of) {
    ScoreCells cells{cut_, order, {exponent_, exponent_}};
    for (const ModelSlice* slice : segments_) {
      const double total = weight_of(slice->total) * static_cast<double>(ids.size());
      cells.add_segment(edges_of(*slice), {total, total});
    }
    const ScoreCounter counter(cells);
    sweeps.add(cells, counting([&](RowBlock& block) {
                 std::array<double, cpu::kBlockRows> factors;
                 for (const std::int32_t id : ids) {
                   for (std::int64_t row = 0; row < block.range().count; ++row) {
                     factors[row] = block.weight(row) > 0
                                        ? factor_of(*segments_[block.segment(row)], id, block.range().first + row)
                                        : 0;
                   }
                   counter.count(own_.scores[id], truth_of(dataset_, id), block, factors.data());
                 }
               }));
  }

  /// `against_each` other class is against the rest, once every class weighs the same.
  void add_class(std::int32_t id, bool against_each) {
    const auto edges_of = [&](const ModelSlice& slice) {
      return slice.find(id) ? slice.find(id)->edges : std::vector<WideKey>();
    };
    const auto factor_of = [&](const ModelSlice& slice, std::int32_t, std::int64_t row) {
      if (!against_each) return 1.0;
      const FixedSum support = slice.find(value_at<std::int32_t>(dataset_.labels.front(), row))->support;
      return weight_of(slice.total) / weight_of(support * slice.classes.size());
    };
    add_job(against_each ? pairs_ : each_, {own_.scores[id].type, own_.lower}, {&id, 1}, edges_of, factor_of);
  }

  void add_pool() {
    const auto is_listed = [&](const ModelSlice& slice, std::int32_t id, std::int64_t) {
      return slice.listed.size() == swept_.size() || slice.lists(id) ? 1 : 0;
    };
    add_job(pooled_, results_.models[model_].order, swept_, std::mem_fn(&ModelSlice::micro_edges), is_listed);
  }

  void add_top_class(const std::vector<TopClass>& tops) {
    const ScoreCells cells = ScoreCells::of(*results_.top_class.models[model_].measurement, 0, cut_);
    const ScoreCounter counter(cells);
    const Column scores{&tops.front().score, Type::float64, std::ssize(tops), sizeof(TopClass) / sizeof(double)};
    const Column right{&tops.front().right, Type::uint8, std::ssize(tops), sizeof(TopClass)};
    top_class_.add(cells, counting([&](RowBlock& block) { counter.count(scores, {right}, block); }));
  }

  /// A mean over classes has the shortfall of variance of its typical class, and the freedom of them all.
  [[nodiscard]] SampleSize size_of(const Estimate& estimate) const {
    const SliceCells& cells = counts_[estimate.slice];
    const bool grouped = dataset_.groups.has_value();
    if (const ClassSums* sums = observed_.class_of(model_, estimate)) {
      const double own = cells.of_class[sums - slices_[estimate.slice].classes.data()];
      return SampleSize::of(estimate.name->column, {own, cells.buckets}, grouped);
    }
    const SampleSize all = SampleSize::of({}, {cells.buckets, cells.buckets}, grouped);
    if (!is_one_of(estimate.name->where, {"macro", "weighted"})) return all;
    DefinedMean inverse;
    for (const double own : cells.of_class) inverse.add(own > 0 ? 1 / own : NAN);
    return {SampleSize::of({}, {std::fmax(1 / inverse.value(), 1), cells.buckets}, grouped).units, all.freedom};
  }

  /// Each class gets the replicate's unseen rows. The total gets them all if the classes have `shared` them, or else
  /// one's.
  void count(const Replicate& replicate, ModelSlice& slice, bool shared) const {
    const SliceCells& own = counts_[slice.slice];
    const auto sum = [&](std::int64_t cell, double unseen) {
      return to_quanta((replicate.cells[own.first + cell] / own.quanta + unseen) * power_of_two(-exponent_));
    };
    // Among classes, one's miss is another's false alarm. Among labels, they are rows of their own.
    const double miss = replicate.mistakes.pos;
    const double alarm = dataset_.multilabel ? replicate.mistakes.neg : miss;
    const double hit = replicate.successes.pos;
    double weight = 0;
    FixedSum least_total = 0;
    for (std::int64_t position = 0; ClassSums& sums : slice.classes) {
      const double row = sums.support > 0 ? own.mistakes[position].pos : 0;
      // The least share of a row would give a class that is never predicted a precision, and move the average by it.
      const bool is_predicted =
          !shared || sum(cell_of(position, kHits), 0) + sum(cell_of(position, kFalseAlarms), 0) > 0;
      sums.flagged = {sum(cell_of(position, kHits), is_predicted ? hit * row : 0),
                      sum(cell_of(position, kFalseAlarms), is_predicted ? alarm * own.mistakes[position].neg : 0)};
      sums.support = sums.flagged.pos + sum(cell_of(position++, kMisses), miss * row);
      least_total = std::max(least_total, sums.support + sums.flagged.neg);
      weight += shared ? row : row / static_cast<double>(slice.classes.size());
    }
    slice.total = std::max(sum(kTotalCell, (miss + hit + (dataset_.multilabel ? alarm : 0)) * weight), least_total);

    std::array<double, kRowSums> unseen{};
    unseen[kTopHits] = unseen[kAllRight] = hit;
    std::fill_n(&unseen[kRowRates], kRates, hit);
    // A miss gave its true class the chance of one row in all, and was sure of another.
    unseen[kLogLoss] = miss * std::log(static_cast<double>(results_.slices[slice.slice].rows)) / kLogLossUnit;
    unseen[kBrier] = miss * 2 / static_cast<double>(results_.classes.size());
    unseen[kUndefinedRates] = miss;       // it has no label flagged, and so no precision
    unseen[kUndefinedRates + 1] = alarm;  // it has none true, and so no recall
    for (int cell = 0; cell < kRowSums; ++cell) slice.row_sums[cell] = sum(cell, unseen[cell] * weight);
  }

  void measure_classes(const Replicate& replicate, bool shared, ReplicateSweeps& each, ClassResults& drawn) const {
    for (ModelSlice& slice : drawn.model_slices)
      count(shared_among(shared ? slice.classes.size() : 1, replicate), slice, shared);
    if (swept_.empty()) return;
    const Measurement& measured = *each.measure(shared_among(shared ? swept_.size() : 1, replicate));
    for (ModelSlice& slice : drawn.model_slices) {
      for (const std::int32_t position : slice.listed) {
        const std::size_t job = position_in(swept_, slice.classes[position].id);
        keep_sweep(measured, job, place_of(slice, job), slice.classes[position]);
      }
    }
  }

  void read(std::span<const Replicate> batch, Replicates& replicates) const {
    const auto drawn = std::make_shared<ClassResults>(alone_);
    ReplicateSweeps each(each_);
    ReplicateSweeps pooled(pooled_);
    ReplicateSweeps pairs(pairs_);
    ReplicateSweeps top_class(top_class_);
    for (const Replicate& replicate : batch) {
      if (!top_class_.empty()) drawn->top_class.models = {{top_class.measure(replicate), 0}};
      const auto* pool = pooled_.empty() ? nullptr : pooled.measure(replicate).get();
      const auto* pair = pairs_.empty() ? nullptr : pairs.measure(shared_among(paired_.size(), replicate)).get();
      for (ModelSlice& slice : drawn->model_slices) {
        DefinedMean mean;
        for (std::size_t job = 0; job < paired_.size(); ++job) mean.add(pair->area(job, place_of(slice, job), {}));
        slice.roc_auc_ovo = mean.value();
        if (pool == nullptr) continue;
        const Area precision = Plan::pr_area(Area::Kind::pr_step, pool->plan().observed());
        slice.micro = {pool->area(0, place_of(slice), {}), pool->area(0, place_of(slice), precision)};
      }
      // A class's own figures take the unseen rows in full, and so need a reading of their own.
      const bool has_unseen = replicate.mistakes.pos + replicate.successes.pos > 0;
      for (const bool shared : {true, false}) {
        if (!shared && !has_unseen) break;
        measure_classes(replicate, shared, each, *drawn);
        const std::vector<Table> tables = tables_of(drawn);
        replicates.set(replicate, [&](const Estimate& estimate) -> std::optional<double> {
          if (has_unseen && shared == estimate.class_name.has_value()) return std::nullopt;
          if (!estimate.is_held) return number_in(tables[estimate.table], estimate.field, estimate.row);
          const std::size_t job = position_in(swept_, observed_.class_of(model_, estimate)->id);
          return each.held_value(estimate, place_of(slices_[estimate.slice], job));
        });
      }
    }
  }

  const ObservedClasses& observed_;
  std::size_t model_;
  const ClassDataset& dataset_ = observed_.dataset;
  const ClassResults& results_ = observed_.results;
  const ClassRequest& request_ = results_.request;
  const ClassModel& own_ = dataset_.models[model_];
  std::span<const ModelSlice> slices_{&results_.model_slices[model_ * results_.slices.size()], results_.slices.size()};
  ClassResults alone_ = results_;  // with this model's slices only
  int exponent_ = std::ilogb(results_.scale.positive().of(1));
  std::vector<std::int32_t> swept_;   // the classes that are listed overall
  std::vector<std::int32_t> paired_;  // those that have true rows
  Cut cut_ = kOverall;                // the one that is being counted
  const ModelSlice no_rows_{};
  std::vector<const ModelSlice*> segments_;  // of that cut
  BucketSums sums_{observed_.buckets.count, observed_.engine.memory()};
  std::vector<SliceCells> counts_{slices_.size()};
  BucketedSweeps each_{sums_, binary_request(request_), observed_.rows_are_alike};
  BucketedSweeps pooled_{sums_, Request::areas_only(), observed_.rows_are_alike};
  BucketedSweeps pairs_{sums_, Request::areas_only(), false};
  BucketedSweeps top_class_{sums_, request_.calibration ? results_.top_class.common().plan().request() : Request{},
                            observed_.rows_are_alike};
};

}  // namespace

void resample_classes(const ObservedClasses& observed, std::size_t model, Replicates& replicates) {
  BucketedClasses(observed, model).draw(replicates);
}

}  // namespace scoresweep::detail
