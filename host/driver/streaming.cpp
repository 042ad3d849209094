#include "driver/streaming.hpp"

#include <algorithm>
#include <climits>

#include "cpu/calibrate.hpp"
#include "cpu/census.hpp"
#include "cpu/piece.hpp"
#include "cpu/reduce.hpp"

namespace scoresweep::detail {
namespace {

/// Of the memory, this part is for cutting rows into parts and the rest for evaluating one.
constexpr std::int64_t kPartitioningShare = 5;

void add_to(Census& sum, const Census& more) {
  sum.totals.resize(more.totals.size());
  sum.rows.resize(more.rows.size());
  std::ranges::transform(sum.totals, more.totals, sum.totals.begin(), std::plus());
  std::ranges::transform(sum.rows, more.rows, sum.rows.begin(), std::plus());
}

}  // namespace

/// One model. Each range's sweeps start where those of the range above ended.
class Streaming::RangedSource : public RowSource {
 public:
  RangedSource(Streaming& streaming, StoredRows one_model, const std::vector<Census>& censuses)
      : streaming_(streaming),
        rows_(std::move(one_model)),
        censuses_(censuses),
        ranges_(streaming.cut_into_ranges(rows_)) {}

  Census load(Cut cut) override {
    cut_ = cut;
    return census();
  }

  Answers measure(const Questions& questions) override {
    const std::int64_t sweeps = std::ssize(census().rows);
    const auto probes = questions.probes.empty() ? std::span<const WideKey>() : questions.probes.front();
    std::vector<Surroundings> surroundings;
    for (const Masses total : census().totals) surroundings.push_back({{}, total});

    Answers answers(sweeps, questions);
    for (std::size_t range = 0; range < ranges_.size(); ++range) {
      const auto first = std::ranges::lower_bound(probes, ranges_.first_key(range));
      const std::span inside(first, std::ranges::upper_bound(probes, ranges_.last_key(range)));
      Questions asked = questions;
      asked.probes.assign(inside.empty() ? 0 : 1, inside);
      asked.surroundings = surroundings;
      const bool at_most_one_score = ranges_.rows(range).empty() || ranges_.first_key(range) == ranges_.last_key(range);
      const auto [held, found] = at_most_one_score ? measure_tie(range, asked) : measure_range(range, asked);
      answers.calibration.add(found.calibration);
      for (std::int64_t sweep = 0; sweep < sweeps; ++sweep) {
        answers.extend(sweep, found, sweep, questions);
        std::copy_n(found.probed.begin() + sweep * std::ssize(inside), inside.size(),
                    answers.probed.begin() + sweep * std::ssize(probes) + (first - probes.begin()));
        surroundings[sweep].start = surroundings[sweep].start + held.totals[sweep];
      }
    }
    return answers;
  }

 private:
  [[nodiscard]] const Census& census() const { return censuses_[cut_ ? *cut_ + 1 : 0]; }

  Batch load_batch(const Extents& some) {
    Batch batch = batch_of(rows_.load(some, streaming_.loader_, streaming_.workers_), cut_);
    batch.units = census().units;
    return batch;
  }

  std::pair<Census, Answers> measure_range(std::size_t range, const Questions& questions) {
    const Batch batch = load_batch(ranges_.rows(range));
    Census held = streaming_.backend_.load(batch);
    return {std::move(held), streaming_.backend_.measure(questions)};
  }

  /// Rows of one score are one step, so counting them is enough, however many they are.
  std::pair<Census, Answers> measure_tie(std::size_t range, const Questions& questions) {
    Census held{.totals = std::vector<Masses>(census().totals.size())};
    Answers answers(std::ssize(held.totals), questions);
    for (const Extents& run : runs_of(ranges_.rows(range), streaming_.most_rows(rows_.outline))) {
      const Batch batch = load_batch(run);
      add_to(held, cpu::take_census(batch, streaming_.workers_));
      if (const auto binning = questions.calibration) {
        answers.calibration.add(cpu::calibrate(batch, census().units, *binning, streaming_.workers_));
      }
    }
    const bool weighted = rows_.outline.weights.has_value();
    cpu::Steps steps;
    steps.reserve(1);
    for (std::int64_t index = 0; index < std::ssize(held.totals); ++index) {
      const auto [start, total] = questions.surroundings[index];
      const Counts above = to_counts(start, weighted);
      const Counts at = to_counts(start + held.totals[index], weighted);
      std::tie(*steps.key, *steps.tp, *steps.fp_above, *steps.fp) =
          std::tuple(ranges_.first_key(range), at.tp, above.fp, at.fp);
      const Sweep sweep = steps.sweep(ranges_.rows(range).empty() ? 0 : 1, above, to_counts(total, weighted));
      cpu::reduce(sweep, questions, answers, index);
      std::fill_n(answers.probed.begin() + index * questions.probe_count(), questions.probe_count(), at);
      if (questions.on_sweep) questions.on_sweep(index, sweep);
    }
    return {std::move(held), std::move(answers)};
  }

  Streaming& streaming_;
  StoredRows rows_;
  const std::vector<Census>& censuses_;
  ScoreRanges ranges_;
  Cut cut_;
};

void Streaming::measure(const StoredRows& rows, const Request& request, Results& results) {
  const std::vector<Census> censuses = take_censuses(rows);
  for (std::size_t model = 0; model < rows.outline.models.size(); ++model) {
    StoredRows one_model = rows.select(model, 1, false);
    const Dataset outline = one_model.outline;
    RangedSource source(*this, std::move(one_model), censuses);
    results.add(source, outline, request);
  }
  if (rows.outline.groups) measure_groups(rows, results);
}

void Streaming::for_each_part(const StoredRows& rows, std::size_t model,
                              const std::function<void(const Dataset&)>& visit) {
  StoredRows one_model = rows.select(model, 1, false);
  const ScoreRanges ranges = cut_into_ranges(one_model);
  for (std::size_t range = 0; range < ranges.size(); ++range) {
    const bool tie = ranges.first_key(range) == ranges.last_key(range);
    for (const Extents& run : runs_of(ranges.rows(range), tie ? most_rows(one_model.outline) : INT64_MAX)) {
      visit(one_model.load(run, loader_, workers_));
    }
  }
}

std::int64_t Streaming::most_rows(const Dataset& outline) const {
  // Memory that is touched for the first time is slow, so parts stay well below a generous limit.
  constexpr std::int64_t kEnoughRows = 1 << 25;
  constexpr std::int64_t kEnoughParts = 256;
  constexpr std::int64_t kLeastRows = 4096;
  const std::int64_t fit = std::min((memory_ - memory_ / kPartitioningShare) / bytes_per_row(outline, device_),
                                    backend_.max_rows(widest_batch_of(outline)));
  return std::max(std::min(fit, std::max(kEnoughRows, outline.labels.size / kEnoughParts)), kLeastRows);
}

ScoreRanges Streaming::cut_into_ranges(const StoredRows& one_model) {
  constexpr std::size_t kScores = 1;
  return {one_model.extents,
          one_model.types(),
          kScores,
          one_model.outline.models.front().lower,
          most_rows(one_model.outline),
          memory_ / kPartitioningShare,
          workers_};
}

/// Overall, and then by each slicing.
std::vector<Census> Streaming::take_censuses(const StoredRows& rows) {
  StoredRows truth = rows.select(0, 0, false);
  const std::vector<Extents> runs = runs_of(truth.extents, most_rows(rows.outline));
  Loader loader;
  const auto census_of = [&](const Dataset& loaded, Cut cut, std::optional<Units> units) {
    Batch batch = batch_of(loaded, cut);
    batch.units = units;
    return cpu::take_census(batch, workers_);
  };

  Units units{INT_MIN, INT_MIN};
  for (const Extents& run : truth.outline.weights ? std::span(runs) : std::span<const Extents>()) {
    const Census census = census_of(truth.load(run, loader, workers_), std::nullopt, std::nullopt);
    if (census.totals[0].tp > 0)
      units.positive_exponent = std::max(units.positive_exponent, census.units.positive_exponent);
    if (census.totals[0].fp > 0)
      units.negative_exponent = std::max(units.negative_exponent, census.units.negative_exponent);
  }
  for (int* exponent : {&units.positive_exponent, &units.negative_exponent})
    *exponent = *exponent == INT_MIN ? 0 : *exponent;

  std::vector<Census> censuses(1 + truth.outline.slicings.size(), {.units = units});
  for (const Extents& run : runs) {
    const Dataset& loaded = truth.load(run, loader, workers_);
    for (std::size_t i = 0; i < censuses.size(); ++i) {
      add_to(censuses[i], census_of(loaded, i == 0 ? std::nullopt : Cut(i - 1), units));
    }
  }
  return censuses;
}

/// Group g goes to part g mod n, where it is group g / n.
void Streaming::measure_groups(StoredRows rows, Results& results) {
  const std::int64_t group_count = rows.outline.groups.value_or(Groups{}).count;
  const std::int64_t parts = 2 * rows.outline.labels.size / most_rows(rows.outline) + 1;
  const auto assign = [&](std::span<const Column> columns, std::uint32_t* part) {
    for (std::int64_t row = 0; row < columns.back().size; ++row) {
      const auto id = value_at<std::int64_t>(columns.back(), row);
      if (id < 0 || id >= group_count) throw InvalidRows();
      part[row] = id % parts;
    }
  };
  const Partition partition(rows.extents, rows.types(), parts, assign, memory_ / kPartitioningShare, workers_);
  GroupAreas& areas = results.groups.emplace(rows.outline);
  loader_ = {};
  std::vector<std::int64_t> ids;
  for (const Extents& part : partition.parts) {
    if (part.empty()) continue;
    Dataset loaded = rows.load(part, loader_, workers_);
    const Column stored_ids = columns_of(loaded).back();
    ids.resize(stored_ids.size);
    for (std::int64_t row = 0; row < stored_ids.size; ++row) ids[row] = value_at<std::int64_t>(stored_ids, row) / parts;
    loaded.groups = {column(ids), group_count / parts + 1};
    areas.add(backend_, loaded, results.common().units(), nullptr);
  }
}

}  // namespace scoresweep::detail
