#include "ingest/ingest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include <scoresweep/error.hpp>

#include "ingest/lists.hpp"
#include "metrics/values.hpp"
#include "rows/unit_weights.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// Text that is neither a score nor missing is a value, so that it is reported as it would be otherwise.
bool lacks_score(const Cells& cells, std::int32_t row) {
  if (is_blank(cells, row)) return true;
  const std::string text = text_at(cells, row);
  std::vector<std::string_view> items;
  return append_items(text, items) ? std::ranges::all_of(items, means_no_number) : means_no_number(text);
}

/// The models that have no value in any of the filter's rows.
ModelMask find_absent_models(const Binding& binding, const RowFilter& filter, bool classes) {
  const auto all_rows = [&](const Named& column, auto holds) {
    const Cells& cells = filter.batch().columns[column.slot];
    return std::ranges::all_of(filter.rows(), [&](std::int32_t row) { return holds(cells, row); });
  };
  const auto is_absent = [&](const Named& column) { return all_rows(column, lacks_score); };
  ModelMask absent;
  // Among classes, NA is a name.
  for (const Named& column : binding.scores) absent.push_back(classes ? all_rows(column, is_blank) : is_absent(column));
  for (const ClassColumns& set : binding.class_sets) {
    if (set.role != ClassColumns::Role::labels) absent.push_back(std::ranges::all_of(set.columns, is_absent));
  }
  return absent;
}

/// The models that are absent under both masks.
ModelMask absent_in_both(ModelMask a, const ModelMask& b) {
  if (a.empty()) return b;
  for (std::size_t model = 0; model < b.size(); ++model) a[model] &= b[model];
  return a;
}

/// Those of the dropped rows that lack a score; all of them if the models have only predictions. Their slices get ids
/// too, so that one which lost every row is known by having none.
Rows unscored(std::span<const Model> models, Rows dropped) {
  std::erase_if(dropped, [&](std::int32_t row) {
    const auto lacks = [&](const Model& model) { return !model.undefined && std::isnan(value_at(model.scores, row)); };
    return !models.empty() && std::ranges::none_of(models, lacks);
  });
  return dropped;
}

bool undoes_sampling(const Selection& selection) { return !selection.weight.empty() || !selection.sampled_by.empty(); }

}  // namespace

/// A thread's memory. Until `pick`, labels, weights and scores have a value for every row of the batch.
struct Ingest::Scratch {
  void read_weights(const Named& column) {
    filter.amounts(column, weights);
    filter.skip([this](std::int32_t row) { return weights[row] == 0; });
  }

  /// A column is read only in the rows of its class, so the amount of a fraud may be missing where there was none.
  void read_costs(const Binding& binding) {
    costs.assign(filter.batch().size, 1);
    for (std::size_t side = 0; side < binding.costs.size(); ++side) {
      const std::optional<Named>& column = binding.costs[side];
      if (!column) continue;
      other_class.clear();
      std::ranges::copy_if(filter.rows(), std::back_inserter(other_class),
                           [&](std::int32_t row) { return labels[row] != side; });
      filter.set_aside(other_class);
      filter.amounts(*column, costs_read);
      for (const std::int32_t row : filter.rows()) costs[row] = costs_read[row];
      filter.take_back();
    }
  }

  void read_counts(const std::vector<Named>& columns) {
    for (int side = 0; side < 2; ++side) {
      filter.amounts(columns[side], counts[side]);
      const auto fractional = std::ranges::find_if(
          filter.rows(), [&](std::int32_t row) { return counts[side][row] > std::floor(counts[side][row]); });
      if (fractional == filter.rows().end()) continue;
      filter.row_error(columns[side], *fractional,
                       fmt::format("has {}, which is not a count", counts[side][*fractional]),
                       "--counts takes whole numbers; for fractions, use --label and --weight");
    }
    filter.skip([this](std::int32_t row) { return counts[0][row] == 0 && counts[1][row] == 0; });
  }

  /// Makes a row for each count that is not zero.
  void split_counts() {
    split_rows.clear();
    labels.clear();
    weights.clear();
    for (const std::int32_t row : filter.rows()) {
      for (int side = 0; side < 2; ++side) {
        if (counts[side][row] == 0) continue;
        split_rows.push_back(row);
        labels.push_back(side == 0);
        weights.push_back(counts[side][row]);
      }
    }
  }

  /// Narrows every column to the rows that are evaluated, and returns those.
  const Rows& pick(const Binding& binding) {
    const bool counted = !binding.counts.empty();
    const Rows& rows = counted ? split_rows : filter.rows();
    if (!counted && std::ssize(rows) == filter.batch().size) return rows;
    const auto narrow = [&rows](auto& values) {
      for (std::size_t at = 0; at < rows.size(); ++at) values[at] = values[rows[at]];
      values.resize(rows.size());
    };
    if (!counted && !labels.empty()) narrow(labels);
    if (binding.weight) narrow(weights);
    if (!costs.empty()) narrow(costs);
    if (counted) split_counts();
    for (std::size_t index = 0; index < picked.size(); ++index) {
      piece.models[index].scores = gather(piece.models[index].scores, rows, picked[index]);
    }
    return rows;
  }

  RowFilter filter;
  Dataset piece{};
  std::vector<Numbers> scores{};
  std::vector<std::vector<double>> picked{};
  BatchDictionary label_values{};
  std::vector<std::uint8_t> labels{};
  std::vector<double> weights{};
  std::array<std::vector<double>, 2> counts{};
  std::vector<double> costs{};
  std::vector<double> costs_read{};
  Rows other_class{};
  Rows split_rows{};
  std::vector<double> zeros{};  // in place of the scores of an absent model
  BatchDictionary groups{};
  std::vector<std::int32_t> group_ids{};
  Slices::Scratch slices{};
  ClassReader::Scratch classes{};
  TruthTable::Scratch truth{};
  Rows unlabelled{};
  Rows labelled{};
};

Ingest::Ingest(const Selection& selection, const Binding& first, Resources resources,
               const std::optional<std::vector<bool>>& lower)
    : selection_(selection),
      store_(std::make_shared<RowStore>(resources.device, resources.memory, resources.request)),
      labels_(selection, errors_, selection.classes && first.label),
      slices_(first.by, selection.monitor),
      dropped_(selection.classes ? "top score" : "score"),
      traffic_(first.traffic),
      where_(first.where) {
  if (!selection.truth.empty()) truth_ = std::make_unique<TruthTable>(selection, first, labels_, store_->budget());
  if (!traffic_ && (truth_ || !selection.sampled_by.empty())) {
    coverage_.emplace(first.by, !selection.sampled_by.empty(), resources.workers);
  }
  Scratch scratch{RowFilter(errors_, selection.drop_missing)};
  const auto names = std::views::transform(first.scores, &Named::name);
  const std::vector<bool> mirrored = lower ? *lower : find_lower(selection, {names.begin(), names.end()});
  if (selection.classes) classes_ = std::make_shared<ClassReader>(selection, first, errors_);
  for (std::size_t index = 0; index < first.scores.size() && !classes_; ++index) {
    scratch.piece.models.push_back({first.scores[index].name, {}, mirrored[index]});
  }
  scratch.scores.resize(scratch.piece.models.size());
  scratch.picked.resize(scratch.piece.models.size());
  scratch_.assign(resources.workers, scratch);
}

Ingest::~Ingest() = default;

void Ingest::add(const Binding& binding, CellBatch batch, int worker) {
  Scratch& scratch = scratch_[worker];
  RowFilter& filter = scratch.filter;
  if (truth_) truth_->look_up(binding, batch, scratch.truth);
  filter.start(batch, binding.columns, binding.where);
  rows_read_ += batch.size;
  rows_matched_ += std::ssize(filter.rows());
  if (filter.rows().empty()) return;

  for (int slot = 0; const Wanted& wanted : binding.columns.wanted()) {
    if (wanted.bins) batch.columns[slot] = wanted.bins->apply({binding.columns.name(slot), slot}, filter);
    ++slot;
  }
  traffic_ ? read_traffic(binding, scratch) : read_labelled(binding, worker);
}

void Ingest::read_labelled(const Binding& binding, int worker) {
  Scratch& scratch = scratch_[worker];
  RowFilter& filter = scratch.filter;
  const bool leaves_rows_out = coverage_ || selection_.drop_missing;
  if (coverage_ && binding.weight) {
    // A row of weight zero is absent from its stratum too. A row without a label may lack a weight.
    Numbers numbers;
    const Column weights = numbers.read(filter.batch().columns[binding.weight->slot]);
    filter.skip([&](std::int32_t row) { return value_at(weights, row) == 0; });
  }
  if (leaves_rows_out && binding.counts.empty()) {
    labels_.find_unlabelled(binding.label_columns(), filter, scratch.label_values, scratch.unlabelled);
  }
  if (coverage_) {
    coverage_->add(binding.by, filter.batch(), filter.rows(), scratch.unlabelled, worker);
    filter.set_aside(scratch.unlabelled);
  }

  if (binding.weight) scratch.read_weights(*binding.weight);
  if (!binding.counts.empty()) scratch.read_counts(binding.counts);
  std::shared_lock<std::shared_mutex> settled;
  if (selection_.drop_missing) settled = settle_absent(find_absent_models(binding, filter, selection_.classes));
  if (classes_) {
    classes_->read(binding, filter, scratch.classes);
  } else if (binding.label) {
    labels_.read(*binding.label, filter, scratch.label_values, scratch.labels);
  }
  if (binding.group) filter.required(*binding.group);
  if (binding.costs[0] || binding.costs[1]) scratch.read_costs(binding);
  read_scores(binding, scratch);
  if (filter.failed()) return;

  if (leaves_rows_out) {
    const std::vector<Model> models =
        classes_ ? classes_->top_scores(filter.batch().size, scratch.classes) : scratch.piece.models;
    const Rows& dropped = filter.drop();
    dropped_.add(models, filter.rows(), dropped, scratch.unlabelled);
    if (!binding.by.empty() && !dropped.empty())
      slices_.encode(binding.by, filter.batch(), unscored(models, dropped), scratch.slices);
  }
  if (!filter.rows().empty()) append(binding, scratch);
}

/// Traffic keeps the rows that lack a label or a score. What only a labelled row needs is asked only of those.
void Ingest::read_traffic(const Binding& binding, Scratch& scratch) {
  RowFilter& filter = scratch.filter;
  const bool weighs_only_labels = binding.traffic && binding.traffic->weighs_only_labels;
  filter.required(binding.by.front().front());
  if (binding.weight && !weighs_only_labels) scratch.read_weights(*binding.weight);
  scratch.labels.assign(filter.batch().size, kNoLabel);
  if (binding.label) {
    labels_.find_unlabelled({&*binding.label, 1}, filter, scratch.label_values, scratch.unlabelled);
    filter.set_aside(scratch.unlabelled);
    labels_.read(*binding.label, filter, scratch.label_values, scratch.labels);
    if (binding.weight && weighs_only_labels) filter.amounts(*binding.weight, scratch.weights);
    if (binding.group) filter.required(*binding.group);
    scratch.labelled = filter.rows();
    filter.take_back();
  }
  filter.allow_missing();
  read_scores(binding, scratch);
  if (filter.failed()) return;

  if (selection_.drop_missing) dropped_.add(scratch.piece.models, filter.rows(), filter.drop(), {});
  if (binding.label && !undoes_sampling(selection_)) {
    labelled_traffic_.add(scratch.piece.models, scratch.labelled, {}, scratch.unlabelled);
  }
  if (!filter.rows().empty()) append(binding, scratch);
}

/// While the lock is held, every model that is absent so far is absent in this batch too.
std::shared_lock<std::shared_mutex> Ingest::settle_absent(const ModelMask& in_batch) {
  std::shared_lock reading(absent_mutex_);
  if (absent_in_both(absent_, in_batch) == absent_) return reading;
  reading.unlock();
  {
    const std::scoped_lock alone(absent_mutex_);
    narrow_absent(in_batch);
  }
  return std::shared_lock(absent_mutex_);
}

/// A model's first score shows that every row so far lacks one, so those rows go. No input is read twice.
void Ingest::narrow_absent(const ModelMask& in_more_rows) {
  const ModelMask narrowed = absent_in_both(absent_, in_more_rows);
  if (narrowed == absent_) return;
  store_->clear();
  groups_ = std::make_unique<IdNumbers>();
  dropped_.drop_kept();
  rows_kept_ = 0;
  left_out_ = std::ranges::count(narrowed, 0) > 0 ? narrowed : ModelMask();
  if (classes_) classes_->restart_without(left_out_);
  absent_ = narrowed;
}

void Ingest::read_scores(const Binding& binding, Scratch& scratch) const {
  for (std::size_t index = 0; index < scratch.scores.size(); ++index) {
    Model& model = scratch.piece.models[index];
    const Named& column = binding.scores[index];
    model.undefined = !left_out_.empty() && left_out_[index] != 0;
    model.scores = model.undefined ? scratch.scores[index].read(scratch.filter.batch().columns[column.slot])
                                   : scratch.filter.scores(column, scratch.scores[index]);
  }
}

void Ingest::append(const Binding& binding, Scratch& scratch) {
  const Rows& rows = scratch.pick(binding);
  Dataset& piece = scratch.piece;
  for (Model& model : piece.models) {
    if (!model.undefined) continue;
    scratch.zeros.resize(rows.size());
    model.scores.data = scratch.zeros.data();
  }
  piece.labels = column(scratch.labels);
  if (!scratch.costs.empty()) piece.costs = column(scratch.costs);
  const auto store = [&](auto& dataset) {
    const CellBatch& batch = scratch.filter.batch();
    if (const bool counted = !binding.counts.empty(); binding.weight || counted)
      dataset.weights = Weights{column(scratch.weights), counted || are_zeros_and_ones(column(scratch.weights))};
    dataset.slicings = slices_.encode(binding.by, batch, rows, scratch.slices);
    if (binding.group) {
      groups_->encode(batch.columns[binding.group->slot], rows, scratch.groups, scratch.group_ids);
      dataset.groups = Groups{column(scratch.group_ids)};
      store_->budget().claim(MemoryBudget::Use::groups, groups_->peak_bytes());
    }
    store_->budget().claim_results(std::ssize(dataset.models), slices_.count());
    store_->append(dataset, {batch.start.file, batch.start.part, batch.start.row});
    rows_kept_ += std::ssize(rows);
  };
  if (!classes_) return store(piece);
  if (std::optional<ClassDataset> classes = classes_->pick(binding, scratch.filter, scratch.classes)) store(*classes);
}

void Ingest::refuse_no_rows() const {
  if (rows_read_ == 0) throw InputError("the input has no rows");
  if (rows_matched_ == 0) {
    throw InputError(fmt::format("no rows meet --where, of {} read", with_commas(rows_read_)),
                     "text is compared as typed: case matters, and 007 is not 7");
  }
  if (coverage_ && dropped_.observed().unlabelled == rows_matched_) {
    throw InputError(fmt::format("no row has a label, of {}", with_commas(rows_matched_)));
  }
  if (dropped_.count() > 0) {
    throw InputError(fmt::format("no rows are left: --drop-missing left out {}", with_commas(dropped_.count())),
                     "without it, the error names the first value that is missing");
  }
  throw InputError("no rows are left: every weight or count is zero");
}

WhereMatches Ingest::matches() const {
  WhereMatches all = matches_elsewhere_;
  for (const Scratch& scratch : scratch_) add_matches(all, scratch.filter.matches());
  return all;
}

Ingest::Observed Ingest::observed() const {
  return {rows_read_,          rows_matched_,      rows_kept_, labels_.observed(),
          dropped_.observed(), slices_.observed(), matches(),  absent_};
}

Slices::Ids Ingest::add_observed(const Binding& binding, Observed next) {
  narrow_absent(next.absent);
  const bool is_kept = next.absent == absent_;
  if (!is_kept) next.dropped.drop_kept();
  add_matches(matches_elsewhere_, next.matches);
  if (binding.label) labels_.add(*binding.label, next.labels, rows_read_);
  dropped_.add(next.dropped);
  rows_read_ += next.rows_read;
  rows_matched_ += next.rows_matched;
  Slices::Ids ids = slices_.add(next.slices);
  if (!is_kept) return {};
  rows_kept_ += next.rows_kept;
  return ids;
}

RowStore::Ids Ingest::take_ids() {
  if (truth_ && rows_read_ > 0) truth_->require_a_match();
  if (rows_kept_ == 0) refuse_no_rows();
  matches_elsewhere_ = matches();
  scratch_.clear();
  RowStore::Ids ids{slices_.list(), groups_->size()};
  groups_.reset();
  return ids;
}

InputRecord Ingest::record(const std::vector<Note>& look_alikes, InputRecord record) const {
  record.rows_read = rows_read_;
  record.rows_dropped = dropped_.count();
  for (const std::vector<Note>& notes : {look_alikes, classes_ ? classes_->notes() : labels_.notes(), dropped_.notes(),
                                         notes_on_matches(where_, matches())}) {
    add_input_notes(record.notes, notes);
  }
  if (truth_) add_input_notes(record.notes, truth_->notes());
  if (!undoes_sampling(selection_)) {
    add_input_notes(record.notes, (traffic_ ? labelled_traffic_ : dropped_).notes_on_unlabelled());
  }
  return record;
}

RowSet Ingest::finish() {
  RowStore::Ids ids = take_ids();
  const std::vector<Note> look_alikes = notes_on_look_alikes(ids.slices);
  ids.sort_slices = true;  // they were numbered as threads met them
  RowSet rows = store_->finish(std::move(ids));
  rows.owners = {store_, classes_};
  rows.traffic = traffic_;
  if (coverage_) rows = coverage_->finish(std::move(rows));
  if (rows.classes) classes_->finish(*rows.classes);
  rows.input = record(look_alikes, std::move(rows.input).value_or(InputRecord{}));
  truth_.reset();
  return rows;
}

std::pair<RowStore::Ids, InputRecord> Ingest::finish_elsewhere() {
  RowStore::Ids ids = take_ids();
  InputRecord input = record(notes_on_look_alikes(ids.slices));
  return {std::move(ids), std::move(input)};
}

}  // namespace scoresweep::detail
