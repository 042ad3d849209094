#include "io/join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>

#include "ingest/held_rows.hpp"
#include "ingest/labels.hpp"
#include "io/join_plan.hpp"
#include "io/scan.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// For each input, its row in every joined row. Joined rows are in the order in which their ids first appear. Throws
/// InputError if an id is missing, or is repeated within an input.
std::vector<std::vector<HeldRows::Row>> match_ids(const FileJob& job, const HeldInputs& held, Workers& workers) {
  // The dictionary's own numbers depend on timing, and which row is the first bad one must not.
  std::vector<std::int32_t> joined_row(held.ids->size(), -1);
  std::int32_t joined = 0;
  for (const HeldRows& input : held.inputs) {
    for (const HeldRows::Piece& piece : input.pieces) {
      if (joined == std::ssize(joined_row) - 1) break;
      for (const std::int32_t id : piece.ids) {
        if (joined_row[id] < 0 && id != held.no_id) joined_row[id] = joined++;
      }
    }
  }

  std::vector<std::vector<HeldRows::Row>> rows(held.inputs.size());
  workers.run(std::ssize(rows), [&](std::int64_t file, int) {
    const HeldRows& input = held.inputs[file];
    const auto refuse = [&](HeldRows::Row row, const std::string& what) {
      throw InputError(fmt::format("{}: column {} {}", place_of(job.inputs[file], input.number_of(row)),
                                   in_quotes(job.selection.join), what),
                       "--join needs an id in every row, and each id once in each input; with --truth, ids may repeat");
    };
    rows[file].resize(joined);
    for (HeldRows::Row own{0}; own.piece < std::ssize(input.pieces); ++own.piece) {
      for (own.row = 0; own.row < input.pieces[own.piece].size; ++own.row) {
        if (input.id(own) == held.no_id) refuse(own, "is missing");
        const HeldRows::Row earlier = std::exchange(rows[file][joined_row[input.id(own)]], own);
        if (earlier.piece < 0) continue;
        refuse(own, fmt::format("repeats the id {} of row {}", held.quoted(input.id(own)),
                                with_commas(input.number_of(earlier) + 1)));
      }
    }
  });
  return rows;
}

using Form = JoinPlan::Form;
using Origin = JoinPlan::Origin;

constexpr std::int64_t kBatchRows = 1 << 13;

/// The joined rows, made a batch at a time from the held inputs.
class Joined {
 public:
  Joined(const FileJob& job, const JoinPlan& plan, HeldInputs held, Workers& workers, FirstRowError& row_errors)
      : job_(job),
        plan_(plan),
        labels_(job.selection, row_errors),
        held_(std::move(held)),
        rows_(match_ids(job, held_, workers)) {}

  [[nodiscard]] std::int64_t size() const { return std::ssize(rows_.front()); }

  /// Positions are joined rows, in part 0 of file 0.
  void emit(std::int64_t first, Ingest& ingest, FirstRowError& row_errors, int worker) const {
    CellBatch batch{{.row = first}, std::min(kBatchRows, size() - first)};
    std::vector<Gathered> storage(plan_.origins.size());
    for (int slot = 0; slot < std::ssize(storage); ++slot) {
      const std::vector<Origin>& origins = plan_.origins[slot];
      if (!plan_.is_used(slot)) {
        batch.columns.emplace_back();
      } else if (origins.size() == 1 && width_of(origins.front()) > 0) {
        batch.columns.push_back(gather_floats(origins.front(), batch, storage[slot].floats));
      } else {
        batch.columns.push_back(gather_texts(slot, batch, storage[slot].texts, row_errors));
      }
    }
    ingest.add(plan_.binding, batch, worker);
  }

  /// Names the input that the value at fault is from, or should be from.
  [[noreturn]] void refuse(const RowError& row_error) const {
    const std::int64_t row = row_error.at.row;
    const std::vector<Origin>& origins = plan_.origins[row_error.slot];
    const auto has_row = [&](int file) { return rows_[file][row].piece >= 0; };
    auto origin =
        std::ranges::find_if(origins, [&](Origin of) { return !is_missing(row_error.slot, text_of(of, row)); });
    if (origin == origins.end()) origin = std::ranges::find_if(origins, has_row, &Origin::file);
    if (origin != origins.end())
      throw InputError(fmt::format("{}: {}", place(origin->file, row), row_error.cause), row_error.advice);
    int other = 0;
    while (!has_row(other)) ++other;
    throw InputError(fmt::format("{}: the id {} is not in {}, so {}", place(other, row), id_of(other, row),
                                 name_of(job_.inputs[origins.front().file]), row_error.cause),
                     row_error.advice);
  }

 private:
  struct Gathered {
    std::vector<double> floats;
    std::vector<std::string_view> texts;
  };

  [[nodiscard]] int width_of(Origin origin) const {
    const auto& pieces = held_.inputs[origin.file].pieces;
    return pieces.empty() ? 0 : pieces.front().columns[origin.slot].width;
  }

  [[nodiscard]] std::string place(int file, std::int64_t row) const {
    return place_of(job_.inputs[file], held_.inputs[file].number_of(rows_[file][row]));
  }

  [[nodiscard]] std::string id_of(int file, std::int64_t row) const {
    return held_.quoted(held_.inputs[file].id(rows_[file][row]));
  }

  /// Empty for a floating-point cell too.
  [[nodiscard]] std::string_view text_of(Origin origin, std::int64_t row) const {
    const HeldRows::Row own = rows_[origin.file][row];
    if (own.piece < 0) return {};
    const HeldCells& cells = held_.inputs[origin.file].cells(own, origin.slot);
    return cells.is_text() ? cells.text(own.row) : std::string_view();
  }

  [[nodiscard]] bool is_number(int slot) const { return !plan_.binding.columns.wanted()[slot].repeats; }

  [[nodiscard]] bool is_missing(int slot, std::string_view text) const {
    return plan_.is_label(slot) ? labels_.is_missing(text) : is_number(slot) ? means_no_number(text) : text.empty();
  }

  /// Whether two different texts in a column that several inputs have are the same value.
  [[nodiscard]] bool agree(int slot, std::string_view a, std::string_view b) const {
    if (plan_.is_label(slot)) return labels_.are_same(a, b);
    return is_number(slot) ? label_spelling(a) == label_spelling(b) : plain_spelling(a) == plain_spelling(b);
  }

  Cells gather_floats(Origin origin, const CellBatch& batch, std::vector<double>& storage) const {
    const int width = width_of(origin);
    storage.resize(batch.size);
    char* out = reinterpret_cast<char*>(storage.data());
    std::memset(out, 0xff, batch.size * width);  // NaN at every width
    for (const HeldRows::Row own : std::span(rows_[origin.file]).subspan(batch.start.row, batch.size)) {
      if (own.piece >= 0) {
        std::memcpy(out, held_.inputs[origin.file].cells(own, origin.slot).bytes.data() + own.row * width, width);
      }
      out += width;
    }
    return {.kind = Cells::Kind::floating, .width = width, .size = batch.size, .values = storage.data()};
  }

  Cells gather_texts(int slot, const CellBatch& batch, std::vector<std::string_view>& texts,
                     FirstRowError& row_errors) const {
    texts.resize(batch.size);
    Cells cells = Cells::of(texts);
    for (const Origin origin : plan_.origins[slot]) {
      const auto& pieces = held_.inputs[origin.file].pieces;
      if (!pieces.empty())
        cells.decimal_mark = std::max(cells.decimal_mark, pieces.front().columns[origin.slot].decimal_mark);
      for (std::int64_t row = 0; row < batch.size; ++row) {
        const std::string_view text = text_of(origin, batch.start.row + row);
        if (texts[row].empty()) texts[row] = text;
        if (text.empty() || text == texts[row] || agree(slot, text, texts[row]) || is_missing(slot, text)) continue;
        if (is_missing(slot, texts[row])) {
          texts[row] = text;
          continue;
        }
        row_errors.report(
            {batch.at(row),
             fmt::format("column {} has {} for the id {}, but {} has {}", in_quotes(plan_.binding.columns.name(slot)),
                         in_quotes(texts[row]), id_of(origin.file, batch.start.row + row),
                         place(origin.file, batch.start.row + row), in_quotes(text)),
             "joined inputs must not disagree: correct one, or keep the column in only one", slot});
        break;
      }
    }
    return cells;
  }

  const FileJob& job_;
  const JoinPlan& plan_;
  Labels labels_;
  HeldInputs held_;
  std::vector<std::vector<HeldRows::Row>> rows_;
};

/// The first two inputs that have a column of one name among their scores, and so are taken for two models.
std::optional<std::pair<int, int>> first_two_models(const JoinPlan& plan) {
  std::vector<Named> scores = plan.binding.scores;
  for (const ClassColumns& set : plan.binding.class_sets) scores.push_back(set.columns.front());
  std::map<std::string, int> files;  // by column
  for (const Named& score : scores) {
    const Origin origin = plan.origins[score.slot].front();
    const int other = files.try_emplace(fold(plan.inputs[origin.file].name(origin.slot)), origin.file).first->second;
    if (other != origin.file) return std::pair(other, origin.file);
  }
  return std::nullopt;
}

/// Two models that share no id are parts of one table, such as two days of logs.
void refuse_parts(const FileJob& job, const HeldInputs& held, int one, int other) {
  if (held.inputs[one].pieces.empty() || held.inputs[other].pieces.empty()) return;
  std::vector<bool> is_in_one(held.ids->size());
  for (const HeldRows::Piece& piece : held.inputs[one].pieces) {
    for (const std::int32_t id : piece.ids) is_in_one[id] = true;
  }
  for (const HeldRows::Piece& piece : held.inputs[other].pieces) {
    if (std::ranges::any_of(piece.ids, [&](std::int32_t id) { return is_in_one[id]; })) return;
  }
  throw InputError(fmt::format("--join puts files side by side, but {} and {} have no id in common",
                               name_of(job.inputs[one]), name_of(job.inputs[other])),
                   fmt::format("to stack them and look up their labels, name the labels with --truth:\n"
                               "LOGS --truth LABELS --join {}",
                               job.selection.join));
}

HeldInputs hold_inputs(const FileJob& job, const JoinPlan& plan, std::vector<Header> headers,
                       std::vector<std::unique_ptr<Source>> sources, Workers& workers, MemoryBudget& budget) {
  HeldInputs held{std::vector<HeldRows>(sources.size())};
  std::vector<BatchDictionary> scratch(workers.count());
  std::mutex mutex;
  std::int64_t bytes = 0;
  FirstRowError row_errors;
  const auto open = [&](int file) -> Feed {
    if (!sources[file]) return {};
    sources[file]->select(plan.inputs[file]);
    budget.claim(MemoryBudget::Use::reader, sources[file]->reader().part_bytes());
    const auto hold = [&, file, forms = plan.forms(file)](const CellBatch& batch, int worker) {
      HeldRows::Piece piece{batch.start, batch.size};
      Rows all(batch.size);
      std::iota(all.begin(), all.end(), 0);
      held.ids->encode(batch.columns.front(), all, scratch[worker], piece.ids);
      for (std::size_t slot = 0; slot < batch.columns.size(); ++slot) {
        piece.columns.emplace_back(forms[slot] == Form::none ? Cells{} : batch.columns[slot],
                                   forms[slot] == Form::text);
      }
      const std::scoped_lock lock(mutex);
      bytes += held.inputs[file].pieces.emplace_back(std::move(piece)).bytes();
      budget.claim(MemoryBudget::Use::join, bytes + held.bytes_of_ids());
    };
    return {std::move(sources[file]), hold, [&, file](Header whole) { headers[file] = std::move(whole); }};
  };
  // Two files show whether the inputs are sides at all, so they are read first.
  if (const auto models = first_two_models(plan)) {
    const auto [one, other] = *models;
    scan(job, workers, row_errors, [&](int file) { return file == one || file == other ? open(file) : Feed(); });
    refuse_parts(job, held, one, other);
  }
  scan(job, workers, row_errors, open);
  if (JoinPlan(job, headers).origins != plan.origins) {
    throw InputError("a key that is in use first appears far down in a file of JSON Lines",
                     "for --join, write every key in the first line, as null if it has no value");
  }
  for (HeldRows& input : held.inputs) input.seal();
  return held;
}

}  // namespace

RowSet read_joined(const FileJob& job, const ReadOptions& options, std::int64_t memory, const Request* request) {
  std::vector<std::unique_ptr<Source>> sources;
  std::vector<Header> headers;
  headers.reserve(job.inputs.size());
  for (const InputFile& input : job.inputs) {
    headers.push_back(sources.emplace_back(std::make_unique<Source>(input, options))->header());
    if (sources.back()->is_blank())
      throw InputError(fmt::format("{} is empty, so it cannot be joined", name_of(input)));
  }
  const JoinPlan plan(job, headers);
  Workers workers(job.execution.threads);
  Ingest ingest(job.selection, plan.binding, {workers.count(), job.execution.device, memory, request}, plan.lower);
  FirstRowError& row_errors = ingest.errors();
  {
    const Joined joined(
        job, plan, hold_inputs(job, plan, std::move(headers), std::move(sources), workers, ingest.store().budget()),
        workers, row_errors);
    workers.run((joined.size() + kBatchRows - 1) / kBatchRows, [&](std::int64_t index, int worker) {
      if (!row_errors.is_before({.row = index * kBatchRows}))
        joined.emit(index * kBatchRows, ingest, row_errors, worker);
    });
    if (const std::optional<RowError>& row_error = row_errors.get()) joined.refuse(*row_error);
  }
  return ingest.finish();
}

}  // namespace scoresweep::detail
