#include "ingest/truth_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include <scoresweep/error.hpp>

#include "support/spelling.hpp"
#include "support/text.hpp"
#include "support/times.hpp"

namespace scoresweep::detail {
namespace {

void number_all(IdNumbers& numbers, const Cells& ids, TruthTable::Scratch& scratch) {
  if (std::ssize(scratch.all) != ids.size) {
    scratch.all.resize(ids.size);
    std::iota(scratch.all.begin(), scratch.all.end(), 0);
  }
  numbers.encode(ids, scratch.all, scratch.categories, scratch.ids);
}

}  // namespace

std::vector<Field> fields_of_truth(const Selection& selection, const Columns& table) {
  Columns with_id = table;
  const std::string id = with_id.field(with_id.one(selection.join, "join", true).slot).name;
  std::vector<Field> fields;
  for (Field field : table.header().fields) {
    field.origin = Field::Origin::truth;
    if (field.name != id && field.name != kFileColumn) fields.push_back(std::move(field));
  }
  if (fields.empty()) throw InputError(fmt::format("{} has only the id, and no labels", table.input()));
  return fields;
}

TruthTable::TruthTable(const Selection& selection, const Binding& first, const Labels& labels, MemoryBudget& budget)
    : selection_(selection), labels_(labels), budget_(budget) {
  const auto hold = [&](int slot) {
    const Field& field = first.columns.field(slot);
    if (field.origin == Field::Origin::truth && positions_.try_emplace(field.name, names_.size()).second) {
      names_.push_back(field.name);
    }
  };
  for (const Named& label : first.label_columns()) hold(label.slot);
  label_count_ = static_cast<int>(names_.size());
  for (int slot = 0; slot < std::ssize(first.columns.wanted()); ++slot) hold(slot);
}

TruthTable::Part TruthTable::bind(Columns file) const {
  Part part{std::move(file)};
  part.slots.push_back(part.columns.one(selection_.join, "join", true).slot);
  for (const std::string& name : names_) part.slots.push_back(part.columns.one(name, "truth", true).slot);
  if (!selection_.latest.empty()) part.slots.push_back(part.columns.one(selection_.latest, "latest", true).slot);
  return part;
}

void TruthTable::add(const Part& part, const CellBatch& batch) {
  Scratch scratch;
  number_all(ids_, batch.columns[part.slots.front()], scratch);
  HeldRows::Piece piece{batch.start, batch.size, std::move(scratch.ids)};
  for (const int slot : std::span(part.slots).subspan(1)) piece.columns.emplace_back(batch.columns[slot], true);
  const std::scoped_lock lock(mutex_);
  bytes_ += rows_.pieces.emplace_back(std::move(piece)).bytes();
  budget_.claim(MemoryBudget::Use::truth, bytes_ + ids_.peak_bytes() + ids_.size() * std::int64_t{sizeof(Row) + 3});
}

bool TruthTable::has_label(Row row) const {
  for (int column = 0; column < label_count_; ++column) {
    if (!labels_.is_missing(text(row, column))) return true;
  }
  return false;
}

std::optional<int> TruthTable::first_difference(Row a, Row b) const {
  for (int column = 0; column < std::ssize(names_); ++column) {
    const auto [one, other] = std::pair(text(a, column), text(b, column));
    if (one == other) continue;
    if (column < label_count_ ? !labels_.are_same(one, other) : plain_spelling(one) != plain_spelling(other))
      return column;
  }
  return std::nullopt;
}

/// Times go by their instant, numbers by value, and other text by its bytes. Unordered if a value is missing, if the
/// two are of different kinds, for a date such as 1/9/2027, or without --latest.
std::partial_ordering TruthTable::compare_times(Row a, Row b) const {
  if (selection_.latest.empty()) return std::partial_ordering::unordered;
  const auto column = static_cast<int>(names_.size());
  const auto [one, other] = std::pair(trim(text(a, column)), trim(text(b, column)));
  if (means_no_number(one) || means_no_number(other)) return std::partial_ordering::unordered;
  if (const auto [x, y] = std::pair(instant_in(one), instant_in(other)); x || y) {
    return x && y ? *x <=> *y : std::partial_ordering::unordered;
  }
  // Nanoseconds since 1970 are past what a double tells apart, so equal numbers go on to their digits.
  if (const auto [x, y] = std::pair(number_in(one), number_in(other)); x || y) {
    if (!x || !y) return std::partial_ordering::unordered;
    return *x != *y ? *x <=> *y : whole_number(one) <=> whole_number(other);
  }
  if (is_unsortable_date(one) || is_unsortable_date(other)) return std::partial_ordering::unordered;
  return one <=> other;
}

std::string TruthTable::place_of(Row row, const Place& place) const {
  const int file = rows_.pieces[row.piece].start.file;
  const auto first =
      std::ranges::find(rows_.pieces, file, [](const HeldRows::Piece& piece) { return piece.start.file; });
  return place(file, rows_.number_of(row) - first->first_row);
}

/// A row that lost to another of its id must agree with that one, or be earlier.
void TruthTable::check_repeat(Row row, const Place& place) const {
  const Row chosen = row_of_id_[rows_.id(row)];
  const std::optional<int> column = first_difference(row, chosen);
  if (!column || !has_label(row) || compare_times(row, chosen) < 0) return;
  throw InputError(
      fmt::format("{}: column {} has {} for the id {}, but {} has {}", place_of(row, place), in_quotes(names_[*column]),
                  in_quotes(text(row, *column)), in_quotes(ids_.text_of(rows_.id(row))), place_of(chosen, place),
                  in_quotes(text(chosen, *column))),
      selection_.latest.empty()
          ? "name the column that says which is the later with --latest, as in --latest reviewed_at"
          : fmt::format("--latest {} does not tell which is the later: it is equal, missing, of two kinds, or a date "
                        "that is not written as 2027-01-09",
                        selection_.latest));
}

void TruthTable::seal(const Place& place) {
  rows_.seal();
  if (rows_.size == 0) throw InputError("--truth has no rows");
  row_of_id_.resize(ids_.size());
  is_matched_.resize(ids_.size());
  std::vector<Row> losers;
  for (Row row{0}; row.piece < std::ssize(rows_.pieces); ++row.piece) {
    for (row.row = 0; row.row < rows_.pieces[row.piece].size; ++row.row) {
      if (rows_.id(row) == no_id_) {
        throw InputError(fmt::format("{}: column {} is missing", place_of(row, place), in_quotes(selection_.join)),
                         "--truth needs an id in every row");
      }
      Row& chosen = row_of_id_[rows_.id(row)];
      if (chosen.piece < 0) {
        chosen = row;
      } else {
        const bool wins = has_label(row) && (!has_label(chosen) || compare_times(row, chosen) > 0);
        losers.push_back(wins ? std::exchange(chosen, row) : row);
      }
    }
  }
  for (const Row row : losers) check_repeat(row, place);
  ids_.freeze();
}

void TruthTable::look_up(const Binding& binding, CellBatch& batch, Scratch& scratch) {
  number_all(ids_, batch.columns[binding.id.value_or(Named{}).slot], scratch);
  scratch.found.clear();
  scratch.validity.assign((batch.size + 7) / 8, 0);
  for (std::int32_t row = 0; row < batch.size; ++row) {
    if (const std::int32_t id = scratch.ids[row]; id >= 0 && id != no_id_) scratch.found.emplace_back(row, Row{});
  }
  for (auto& [row, own] : scratch.found) {
    own = row_of_id_[scratch.ids[row]];
    std::atomic_ref(is_matched_[scratch.ids[row]]).store(1, std::memory_order_relaxed);
    scratch.validity[row / 8] |= 1U << row % 8;
  }
  scratch.texts.resize(batch.columns.size());
  for (int slot = 0; slot < std::ssize(batch.columns); ++slot) {
    const Field& field = binding.columns.field(slot);
    if (field.origin != Field::Origin::truth) continue;
    const int column = positions_.at(field.name);
    std::vector<std::string_view>& texts = scratch.texts[slot];
    texts.resize(batch.size);
    for (const auto& [row, own] : scratch.found) {
      texts[row] = text(own, column);
      __builtin_prefetch(texts[row].data());
    }
    Cells& cells = batch.columns[slot] = Cells::of(texts);
    cells.validity = scratch.validity.data();
    cells.decimal_mark = rows_.pieces.front().columns[column].decimal_mark;
  }
}

void TruthTable::require_a_match() const {
  if (std::ranges::count(is_matched_, 1) > 0) return;
  throw InputError(
      fmt::format("no row has an id that is in --truth, whose first is {}", in_quotes(ids_.text_of(rows_.id({0, 0})))),
      "ids are compared as typed: case matters, and 007 is not 7");
}

std::vector<Note> TruthTable::notes() const {
  const std::int64_t ids = ids_.size() - 1;  // without the blank one
  const std::int64_t unmatched = ids - std::ranges::count(is_matched_, 1);
  if (unmatched == 0) return {};
  return {{fmt::format("{} of the {} ids in --truth {} in no row of the inputs, and {} ignored", with_commas(unmatched),
                       with_commas(ids), unmatched == 1 ? "is" : "are", unmatched == 1 ? "is" : "are")}};
}

}  // namespace scoresweep::detail
