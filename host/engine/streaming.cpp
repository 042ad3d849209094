#include "engine/streaming.hpp"

#include <algorithm>
#include <cstdint>

#include "backend/host/calibrate.hpp"
#include "backend/host/label_totals.hpp"
#include "engine/ranges.hpp"
#include "rows/dataset_columns.hpp"

namespace scoresweep::detail {
namespace {

/// Of the memory, this part is for cutting rows into parts and the rest for evaluating one.
constexpr std::int64_t kPartitioningShare = 5;

}  // namespace

/// One model. Each range's sweeps start where those of the range above ended.
class Streaming::RangedSource : public RowSource {
 public:
  RangedSource(Streaming& streaming, RowSet one_model, const std::vector<LabelTotals>& all_counted)
      : streaming_(streaming),
        rows_(std::move(one_model)),
        all_counted_(all_counted),
        ranges_(streaming.cut_into_ranges(rows_)) {}

  LabelTotals load(Cut cut) override {
    cut_ = cut;
    return counted();
  }

  SweepResult measure(const SweepQuery& query) override {
    const std::int64_t sweeps = std::ssize(counted().rows);
    std::vector<RangeCarry> carry = carry_at_top(counted());
    SweepResult result(sweeps, query);
    for (std::size_t range = 0; range < ranges_.size(); ++range) {
      // The disk reads the next range while this one is swept. A range of one score may be too large for that.
      if (const std::size_t next = range + 1; next < ranges_.size() && !ranges_.keys(next).is_one_score()) {
        std::ranges::for_each(ranges_.rows(next), &Extent::prefetch);
      }
      const KeyRange keys = ranges_.keys(range);
      const SweepQuery asked = about_range(query, keys, carry);
      const bool at_most_one_score = ranges_.rows(range).empty() || keys.is_one_score();
      const auto [held, found] = at_most_one_score ? measure_tie(range, asked) : measure_range(range, asked);
      add_range(result, query, keys, found, sweeps);
      move_past(carry, held);
    }
    return result;
  }

 private:
  [[nodiscard]] const LabelTotals& counted() const { return all_counted_[cut_]; }

  Batch load_batch(const Extents& some) {
    Batch batch = batch_of(rows_.load(some, streaming_.loader_, streaming_.workers_), cut_);
    batch.units = counted().units;
    return batch;
  }

  std::pair<LabelTotals, SweepResult> measure_range(std::size_t range, const SweepQuery& query) {
    const Batch batch = load_batch(ranges_.rows(range));
    LabelTotals held = streaming_.backend_.load(batch);
    return {std::move(held), streaming_.backend_.measure(query)};
  }

  std::pair<LabelTotals, SweepResult> measure_tie(std::size_t range, const SweepQuery& query) {
    LabelTotals held{.totals = std::vector<FixedSums>(counted().totals.size())};
    CalibrationSums calibration;
    if (query.calibration) calibration = {*query.calibration, 1, std::ssize(counted().totals)};
    for (const Extents& run : runs_of(ranges_.rows(range), streaming_.most_rows(rows_.schema))) {
      const Batch batch = load_batch(run);
      add_to(held, cpu::count_labels(batch, streaming_.workers_));
      cpu::CalibrationJob job{batch, 0, counted().units, calibration};
      if (query.calibration) cpu::calibrate(job, streaming_.workers_);
    }
    SweepResult result = answer_tie(ranges_.keys(range).first, held, rows_.schema.weights.has_value(), query);
    result.calibration = std::move(calibration);
    return {std::move(held), std::move(result)};
  }

  Streaming& streaming_;
  RowSet rows_;
  const std::vector<LabelTotals>& all_counted_;
  ScoreRanges ranges_;
  Cut cut_ = kOverall;
};

void Streaming::measure(const RowSet& rows, const Request& request, Results& results) {
  const std::vector<LabelTotals> all_counted = count_labels_by_cut(rows);
  for (std::size_t model = 0; model < rows.schema.models.size(); ++model) {
    RowSet one_model = rows.select(model, 1, false);
    const Dataset schema = one_model.schema;
    RangedSource source(*this, std::move(one_model), all_counted);
    results.add(source, schema, request);
  }
  if (rows.schema.groups) measure_groups(rows, results.common().units(), results.groups.emplace(rows.schema));
}

SweepResult Streaming::measure(const RowSet& rows, Cut cut, const SweepQuery& query) {
  const std::vector<LabelTotals> all_counted = count_labels_by_cut(rows);
  SweepResult result;
  for (std::size_t model = 0; model < rows.schema.models.size(); ++model) {
    RangedSource source(*this, rows.select(model, 1, false), all_counted);
    const std::int64_t first_sweep = model * source.load(cut).rows.size();
    SweepQuery own = about_model(query, model);
    if (own.on_sweep) {
      own.on_sweep = [&](std::int64_t sweep, const Sweep& range) { query.on_sweep(first_sweep + sweep, range); };
    }
    result.append(source.measure(own));
  }
  return result;
}

void Streaming::for_each_part(const RowSet& rows, std::size_t model, const std::function<void(const Dataset&)>& visit) {
  RowSet one_model = rows.select(model, 1, false);
  const ScoreRanges ranges = cut_into_ranges(one_model);
  for (std::size_t range = 0; range < ranges.size(); ++range) {
    const bool tie = ranges.keys(range).is_one_score();
    for (const Extents& run : runs_of(ranges.rows(range), tie ? most_rows(one_model.schema) : INT64_MAX)) {
      visit(one_model.load(run, loader_, workers_));
    }
  }
}

std::int64_t Streaming::most_rows(const Dataset& schema) const {
  // Memory that is touched for the first time is slow, so parts stay well below a generous limit.
  constexpr std::int64_t kEnoughRows = 1 << 25;
  constexpr std::int64_t kEnoughParts = 256;
  constexpr std::int64_t kLeastRows = 4096;
  Batch part = widest_batch_of(schema);
  part.rows = std::min((memory_ - memory_ / kPartitioningShare) / bytes_per_row(schema, device_),
                       std::max(kEnoughRows, part.rows / kEnoughParts));
  return std::max(backend_.max_rows(part), kLeastRows);
}

ScoreRanges Streaming::cut_into_ranges(const RowSet& one_model) {
  constexpr std::size_t kScores = 1;
  const Model& model = one_model.schema.models.front();
  const auto sample = [&](std::int64_t count) { return sample_keys(one_model.extents, kScores, model, count); };
  std::vector<WideKey> first_keys = choose_first_keys(rows_in(one_model.extents), most_rows(one_model.schema), sample);
  return ScoreRanges(one_model.extents, one_model.types(), kScores, model.lower, std::move(first_keys),
                     memory_ / kPartitioningShare, workers_);
}

/// Overall, and then by each slicing.
std::vector<LabelTotals> Streaming::count_labels_by_cut(const RowSet& rows) {
  RowSet truth = rows.select(0, 0, false);
  const std::vector<Extents> runs = runs_of(truth.extents, most_rows(rows.schema));
  Loader loader;
  const auto label_totals_of = [&](const Dataset& loaded, Cut cut, std::optional<WeightUnits> units) {
    Batch batch = batch_of(loaded, cut);
    batch.units = units;
    return cpu::count_labels(batch, workers_);
  };

  CommonUnits common;
  for (const Extents& run : truth.schema.weights ? std::span(runs) : std::span<const Extents>()) {
    common.add(label_totals_of(truth.load(run, loader, workers_), kOverall, std::nullopt));
  }
  const WeightUnits units = common.get();

  std::vector<LabelTotals> all_counted(1 + truth.schema.slicings.size(), {.units = units});
  for (const Extents& run : runs) {
    const Dataset& loaded = truth.load(run, loader, workers_);
    for (std::size_t i = 0; i < all_counted.size(); ++i) {
      add_to(all_counted[i], label_totals_of(loaded, i, units));
    }
  }
  return all_counted;
}

/// Group g goes to part g mod n, where it is group g / n.
void Streaming::measure_groups(RowSet rows, WeightUnits units, GroupAreas& areas) {
  const std::int64_t group_count = rows.schema.groups.value_or(Groups{}).count;
  const std::int64_t parts = 2 * rows.schema.labels.size / most_rows(rows.schema) + 1;
  const auto assign = [&](std::span<const Column> columns, std::uint32_t* part) {
    for (std::int64_t row = 0; row < columns.back().size; ++row) {
      const auto id = value_at<std::int64_t>(columns.back(), row);
      if (id < 0 || id >= group_count) throw InvalidRows();
      part[row] = id % parts;
    }
  };
  const Partition partition(rows.extents, rows.types(), parts, assign, memory_ / kPartitioningShare, workers_);
  loader_ = {};
  std::vector<std::int64_t> ids;
  for (const Extents& part : partition.parts) {
    if (part.empty()) continue;
    Dataset loaded = rows.load(part, loader_, workers_);
    const Column stored_ids = columns_of(loaded).back();
    ids.resize(stored_ids.size);
    for (std::int64_t row = 0; row < stored_ids.size; ++row) ids[row] = value_at<std::int64_t>(stored_ids, row) / parts;
    loaded.groups = {column(ids), group_count / parts + 1};
    areas.add(backend_, loaded, units, nullptr, &part - partition.parts.data(), parts);
  }
}

}  // namespace scoresweep::detail
