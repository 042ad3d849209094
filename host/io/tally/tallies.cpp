#include "io/tally/tallies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <mutex>

#include <scoresweep/error.hpp>

#include "ingest/binding.hpp"
#include "ingest/row_filter.hpp"
#include "ingest/slices.hpp"
#include "io/scan.hpp"
#include "metrics/score_order.hpp"
#include "metrics/values.hpp"
#include "rows/row_store.hpp"

namespace scoresweep::detail {
namespace {

/// Whole, if only rounding kept it from that.
double as_sampled(double negatives, double rate) {
  const double sampled = negatives * rate;
  return rate < 1 && std::abs(sampled - std::round(sampled)) <= 1e-14 * sampled ? std::round(sampled) : sampled;
}

/// The columns of one tally file that are read.
struct TallyBinding {
  /// Slices are those of --by, or else those that the tally was saved with. Throws InputError.
  TallyBinding(const Selection& selection, const TallyInfo& info, Columns available)
      : columns(std::move(available)),
        model(columns.one("model", "save-tally", true)),
        score(columns.one("score", "save-tally", false)),
        rows(columns.one("rows", "save-tally", false)),
        positives(columns.one("positives", "save-tally", false)),
        negatives(columns.one("negatives", "save-tally", false)),
        by(bind_slices(selection, columns)) {
    if (std::ranges::any_of(columns.wanted(), [](const Wanted& wanted) { return wanted.bins.has_value(); })) {
      throw InputError("--by cannot make periods or ranges of a tally's slices",
                       "give the unit or the bounds when the tally is saved");
    }
    for (const auto& names : selection.by.empty() ? info.by : decltype(info.by)()) {
      by.emplace_back();
      for (const std::string& name : names) by.back().push_back(columns.one(name, "by", true));
    }
    if (selection.by.empty() && selection.cross_all_slices) add_crossing_of_all(by);
    for (const std::string& typed : selection.where) where.emplace_back(typed, columns);
  }

  Columns columns;
  Named model, score, rows, positives, negatives;
  SliceColumns by;
  std::vector<Condition> where;
};

/// Turns the batches of tallies into weighted rows, in a store for each model.
class TallyCollector {
 public:
  struct Collected {
    std::vector<RowSet> models;
    std::vector<std::vector<std::int64_t>> rows;  ///< that were tallied: overall, then by each slicing and slice
  };

  /// `saved_rate` is a --negative-rate to take out of the negatives again.
  TallyCollector(const TallyInfo& info, const SliceColumns& by, double saved_rate, Device device, std::int64_t memory,
                 int workers, FirstRowError& row_errors)
      : info_(info),
        saved_rate_(saved_rate),
        device_(device),
        memory_(memory),
        slices_(by),
        scratch_(workers, {RowFilter(row_errors, false)}) {
    for (const TallyInfo::Entry& model : info.models) {
      models_.try_emplace(model.name, model, device, memory / std::ssize(info.models));
    }
  }

  /// Threads with different `worker` numbers may call at once.
  void add(const TallyBinding& binding, const CellBatch& batch, int worker) {
    Scratch& scratch = scratch_[worker];
    RowFilter& filter = scratch.filter;
    filter.start(batch, binding.columns, binding.where);
    const Column scores = filter.scores(binding.score, scratch.numbers);
    filter.amounts(binding.rows, scratch.rows);
    filter.amounts(binding.negatives, scratch.amounts[0]);
    filter.amounts(binding.positives, scratch.amounts[1]);
    if (filter.failed() || filter.rows().empty()) return;

    scratch.models.read(batch.columns[binding.model.slot], filter.rows());
    std::vector<Rows> rows_of(scratch.models.size());
    for (std::size_t at = 0; at < filter.rows().size(); ++at)
      rows_of[scratch.models.codes()[at]].push_back(filter.rows()[at]);
    for (int code = 0; code < scratch.models.size(); ++code) {
      const std::string_view name = scratch.models.text(code);
      if (Gathered* model = find_model(name, scores.type)) {
        append(*model, binding, rows_of[code], scores, scratch);
      } else {
        filter.row_error(binding.model, rows_of[code].front(),
                         fmt::format("has {}, which is not a model of this tally", in_quotes(name)));
      }
    }
  }

  /// For a tally that says so itself: weights can add up to whole rows by chance.
  void mark_weighted() { weighted_ = true; }

  /// The models that `scores` name, or all. Refers to this collector. Throws InputError if there are no rows, or the
  /// models do not have the same ones.
  Collected finish(const std::vector<std::string>& scores) {
    const std::vector<Gathered*> ordered = pick_models(scores);
    const auto slices = slices_.list();
    Collected collected;
    for (Gathered* model : ordered) {
      for (std::size_t i = 0; i < slices.size(); ++i) model->rows[i + 1].resize(slices[i].size());
      if (model->rows != ordered.front()->rows) {
        throw InputError(
            fmt::format("the tallies do not have the same rows for the models {} and {}",
                        in_quotes(ordered.front()->entry.name), in_quotes(model->entry.name)),
            "models are compared on the same rows, so tally every row for each, and keep no --where on the score");
      }
      Dataset& schema = collected.models.emplace_back(model->store.finish({slices})).schema;
      if (!schema.weights) throw InputError("the tallies have no weight in any row");
      schema.weights->are_counts = !weighted_;
    }
    if (ordered.empty()) throw InputError("the tallies have no rows, or none that meets --where");
    collected.rows = ordered.front()->rows;
    return collected;
  }

  [[nodiscard]] WhereMatches matches() const {
    WhereMatches all;
    for (const Scratch& scratch : scratch_) add_matches(all, scratch.filter.matches());
    return all;
  }

 private:
  struct Scratch {
    RowFilter filter;
    BatchDictionary models{};
    Numbers numbers{};
    std::vector<double> rows{};
    std::array<std::vector<double>, 2> amounts{};  // by label
    Slices::Scratch slices{};
  };
  struct Gathered {
    Gathered(TallyInfo::Entry entry, Device device, std::int64_t memory)
        : entry(std::move(entry)), store(device, memory) {}

    TallyInfo::Entry entry;
    RowStore store;
    std::vector<std::vector<std::int64_t>> rows;
  };

  /// Null for a model that the tally's metadata does not list.
  Gathered* find_model(std::string_view name, Type stored_as) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = models_.find(name); found != models_.end()) return &found->second;
    if (!info_.models.empty() || name.empty()) return nullptr;
    // However many models turn up, shares of 1/2, 1/6, 1/12 and so on stay within the whole.
    const std::int64_t share = memory_ / ((std::ssize(models_) + 1) * (std::ssize(models_) + 2));
    const TallyInfo::Entry entry{std::string(name), stored_as};
    return &models_.try_emplace(entry.name, entry, device_, share).first->second;
  }

  std::vector<Gathered*> pick_models(const std::vector<std::string>& scores) {
    Header all;
    for (const TallyInfo::Entry& model : info_.models) all.fields.push_back({model.name});
    for (const auto& [name, model] : models_) {
      if (info_.models.empty()) all.fields.push_back({name});
    }
    Columns names(std::move(all), "the tally");
    for (const std::string& typed : scores) names.many(typed, "score", false);
    std::vector<Gathered*> picked;
    for (std::size_t at = 0; at < (scores.empty() ? models_.size() : names.wanted().size()); ++at) {
      Gathered& model = models_.at(names.header().fields[scores.empty() ? at : names.wanted()[at].field].name);
      if (!model.rows.empty()) picked.push_back(&model);
    }
    return picked;
  }

  void append(Gathered& model, const TallyBinding& binding, const Rows& rows, const Column& scores, Scratch& scratch) {
    const ScoreOrder order{model.entry.type};
    const int width = size_of(order.type);
    Rows split;  // a row for each class that has weight
    std::vector<std::uint8_t> labels;
    std::vector<double> weights;
    std::vector<char> stored(2 * rows.size() * width);
    for (const std::int32_t row : rows) {
      const double score = value_at(scores, row);
      const double count = scratch.rows[row];
      const std::array amounts = {as_sampled(scratch.amounts[0][row], saved_rate_), scratch.amounts[1][row]};
      if (order.threshold(order.key(score)) != score) {
        return scratch.filter.row_error(binding.score, row,
                                        fmt::format("has {}, which is not a {}", score, name_of(order.type)));
      }
      if (count != std::floor(count) || count > 0x1p53 || (count == 0 && amounts[0] + amounts[1] > 0)) {
        return scratch.filter.row_error(binding.rows, row,
                                        fmt::format("has {}, which cannot be the number of rows", count));
      }
      if ((amounts[0] + amounts[1] != count || amounts[0] != std::floor(amounts[0])) && !weighted_) weighted_ = true;
      for (const std::uint8_t label : {0, 1}) {
        if (amounts[label] == 0) continue;
        put_score(score, order.type, &stored[split.size() * width]);
        split.push_back(row);
        labels.push_back(label);
        weights.push_back(amounts[label]);
      }
    }
    if (!split.empty()) {
      const Column own_scores{stored.data(), order.type, std::ssize(split)};
      const Position start = scratch.filter.batch().start;
      model.store.append({column(labels),
                          {{model.entry.name, own_scores, model.entry.lower}},
                          Weights{column(weights)},
                          slices_.encode(binding.by, scratch.filter.batch(), split, scratch.slices)},
                         {start.file, start.part, start.row});
    }

    slices_.encode(binding.by, scratch.filter.batch(), rows, scratch.slices);
    const std::scoped_lock lock(mutex_);
    model.rows.resize(1 + binding.by.size());
    for (std::size_t cut = 0; cut < model.rows.size(); ++cut) {
      for (std::size_t at = 0; at < rows.size(); ++at) {
        const std::size_t slice = cut == 0 ? 0 : scratch.slices.ids[cut - 1][at];
        if (slice >= model.rows[cut].size()) model.rows[cut].resize(slice + 1);
        model.rows[cut][slice] += static_cast<std::int64_t>(scratch.rows[rows[at]]);
      }
    }
  }

  TallyInfo info_;
  double saved_rate_;
  Device device_;
  std::int64_t memory_;
  Slices slices_;
  std::vector<Scratch> scratch_;
  std::atomic<bool> weighted_ = false;
  std::mutex mutex_;
  std::map<std::string, Gathered, std::less<>> models_;
};

std::unique_ptr<Source> open_plainly(const FileJob& job, std::size_t file) {
  return std::make_unique<Source>(job.inputs[file], ReadOptions{[](const Columns&) { return 1.0; }, job.block_bytes});
}

bool is_tally(const Header& header) {
  const auto has = [&](std::string_view name) { return std::ranges::count(header.fields, name, &Field::name) > 0; };
  return header.tally || std::ranges::all_of(kTallyColumns, has);
}

/// Not every SQL engine can write metadata. Without it, each further column is a way to slice.
TallyInfo info_of(const Header& header, const std::string& file) {
  if (!is_tally(header)) {
    throw InputError(fmt::format("{} is not a tally, as the first input is", file),
                     "save a tally of it with --save-tally");
  }
  if (header.tally) return TallyInfo::parse(*header.tally, file);
  TallyInfo info;
  for (const Field& field : header.fields) {
    if (field.origin == Field::Origin::top && std::ranges::count(kTallyColumns, field.name) == 0)
      info.by.push_back({field.name});
  }
  return info;
}

/// The --negative-rate that all inputs have, if that is their only weight; else 1.
double shared_negative_rate(const FileJob& job) {
  std::optional<double> shared;
  for (std::size_t file = 0; file < job.inputs.size(); ++file) {
    if (!is_regular_file(job.inputs[file].path)) return 1;  // a pipe can be read only once
    const TallyInfo info = info_of(open_plainly(job, file)->header(), name_of(job.inputs[file]));
    const double rate = info.negative_rate;
    if (info.weighted || rate <= 0 || rate >= 1 || rate != shared.value_or(rate)) return 1;
    shared = rate;
  }
  return shared.value_or(1);
}

void refuse_row_options(const Selection& selection, const Uncertainty& asked) {
  const auto refuse = [](bool given, std::string_view option, std::string_view why) {
    if (given) throw InputError(fmt::format("{} cannot be used with tallies", option), std::string(why));
  };
  constexpr std::string_view kNeedsRows = "it needs single rows, which a tally does not keep: evaluate the raw files";
  constexpr std::string_view kSettled = "that was settled when they were saved, so leave it out";
  refuse(!selection.group.empty(), "--group", kNeedsRows);
  refuse(asked.baseline.has_value(), "--baseline", kNeedsRows);
  refuse(!selection.join.empty(), "--join", kNeedsRows);
  refuse(!selection.sampled_by.empty(), "--sampled-by", kNeedsRows);
  refuse(!selection.latest.empty() || !selection.truth.empty(), "--truth or --latest", kNeedsRows);
  refuse(!selection.weight.empty(), "--weight", kSettled);
  refuse(!selection.positive.empty() || !selection.negative.empty(), "--positive or --negative", kSettled);
  refuse(!selection.lower.empty(), "--lower", kSettled);
}

}  // namespace

bool reads_tallies(const FileJob& job) {
  const bool names_labels = !job.selection.label.empty() || !job.selection.counts.empty();
  return !names_labels && is_regular_file(job.inputs.front().path) && is_tally(open_plainly(job, 0)->header());
}

Tallies read_tallies(const FileJob& job, std::int64_t memory, const Request& request) {
  refuse_row_options(job.selection, request.uncertainty);
  const std::string first_name = name_of(job.inputs.front());
  const Header first_header = open_plainly(job, 0)->header();
  const TallyInfo first = info_of(first_header, first_name);
  const TallyBinding first_binding(job.selection, first, Columns(first_header, first_name));
  const double saved_rate = shared_negative_rate(job);

  Workers workers(job.execution.threads);
  FirstRowError row_errors;
  const auto collector = std::make_shared<TallyCollector>(first, first_binding.by, saved_rate, job.execution.device,
                                                          memory, workers.count(), row_errors);
  scan(job, workers, row_errors, [&](int file) -> Feed {
    auto source = open_plainly(job, file);
    const std::string name = name_of(job.inputs[file]);
    const TallyInfo own = info_of(source->header(), name);
    own.require_match(name, first, first_name);
    if (own.weighted) collector->mark_weighted();
    if (own.negative_rate != 1 && request.negative_rate != 1) {
      throw InputError(
          fmt::format("{} was saved with --negative-rate {}, which is in its counts", name, own.negative_rate),
          "leave --negative-rate out");
    }
    const auto binding = std::make_shared<TallyBinding>(job.selection, first, Columns(source->header(), name));
    source->select(binding->columns);
    return {std::move(source),
            [&, binding](const CellBatch& batch, int worker) { collector->add(*binding, batch, worker); }};
  });

  auto [models, rows] = collector->finish(job.selection.score);
  const std::optional<Weights>& weights = models.front().schema.weights;
  if (request.uncertainty.has_intervals() && weights && !weights->are_counts) {
    throw InputError("weighted tallies give no intervals, nor do those with different --negative-rate",
                     "those need each row's weight, which a tally does not keep: evaluate the raw files");
  }
  RowSet& lead = models.front();
  lead.input = {.rows_read = rows.front().front(),
                .notes = notes_on_matches(first_binding.where, collector->matches())};
  lead.tallied_rows = std::move(rows);
  for (RowSet& model : models) model.owners = {collector};
  return {std::move(models), first, saved_rate};
}

}  // namespace scoresweep::detail
