#include "ingest/slices.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <ranges>
#include <unordered_map>

#include <scoresweep/error.hpp>

#include "ingest/labels.hpp"
#include "ingest/row_error.hpp"
#include "support/sorted.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

void rename_values(std::vector<std::vector<Slice>>& slicings, std::string_view column,
                   const std::unordered_map<std::string, std::string>& names) {
  if (names.empty()) return;
  for (auto& [own_column, value] : std::views::join(std::views::join(slicings))) {
    if (!value || own_column != column) continue;
    if (const auto name = names.find(*value); name != names.end()) value = name->second;
  }
}

/// Without outer spaces, in lower case, and in Unicode's normal form NFKC.
std::string folded_text(std::string_view text) {
  text = trim(text);
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return lower_case(text);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   utf8proc_option_t(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD));
  const std::unique_ptr<void, decltype(&std::free)> owner(bytes, std::free);
  return size < 0 ? std::string(text) : std::string(reinterpret_cast<const char*>(bytes), size);
}

/// The first two different values, in the order of bytes, of which `fold` makes the same text.
std::optional<std::pair<std::string_view, std::string_view>> find_look_alikes(std::vector<std::string_view> values,
                                                                              std::string (*fold)(std::string_view)) {
  sort_distinct(values);
  std::unordered_map<std::string, std::string_view> by_folded;
  for (const std::string_view value : values) {
    if (const auto [earlier, is_new] = by_folded.emplace(fold(value), value); !is_new)
      return {{earlier->second, value}};
  }
  return std::nullopt;
}

}  // namespace

void NumberSpellings::unify(BatchDictionary& values) {
  std::vector<Dictionary::Key> keys;
  bool all_plain = true;
  for (int value = 0; value < values.size(); ++value) {
    const std::string_view text = values.text(value);
    // Digits alone need no parsing. A code such as 007 does no harm among the spellings.
    const bool is_digits = std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
    if (!is_digits && !whole_number(text)) continue;
    keys.push_back(Dictionary::Key::of(text));
    all_plain = all_plain && is_digits;
  }
  std::vector<std::int32_t> ids(keys.size());
  spellings_.encode(keys, ids.data());
  if (!all_plain) values.respell(plain_spelling);
}

std::vector<std::string> NumberSpellings::seen() const {
  const std::vector<std::string_view> texts = spellings_.texts();
  return {texts.begin(), texts.end()};
}

void NumberSpellings::add(const std::vector<std::string>& seen) {
  for (const std::string& spelling : seen) spellings_.id_of(spelling);
}

std::unordered_map<std::string, std::string> NumberSpellings::other_names() const {
  const std::vector<std::string_view> texts = spellings_.texts();
  std::unordered_map<std::string, std::string> names;
  for (const std::string_view text : texts) {
    if (std::string plain = plain_spelling(text); plain != text) names.emplace(std::move(plain), text);
  }
  for (std::size_t at = 0; at < texts.size() && !names.empty(); ++at) {
    const auto name = names.find(plain_spelling(texts[at]));
    if (name != names.end() && is_better_name(texts[at], name->second)) name->second = texts[at];
  }
  return names;
}

Slices::Slices(SliceColumns by, bool are_periods)
    : by_(std::move(by)), are_periods_(are_periods), dictionaries_(by_.size()) {
  for (const Named& column : std::views::join(by_)) spellings_[column.name];
}

std::vector<Slicing> Slices::encode(const SliceColumns& by, const CellBatch& batch, const Rows& rows,
                                    Scratch& scratch) {
  std::vector<Slicing> slicings;
  scratch.ids.resize(by.size());
  for (std::size_t index = 0; index < by.size(); ++index) {
    const auto read = [&](std::size_t column, BatchDictionary& values) {
      values.read(batch.columns[by[index][column].slot], rows);
      spellings_.at(by_[index][column].name).unify(values);
    };
    read(0, scratch.so_far);
    for (std::size_t further = 1; further < by[index].size(); ++further) {
      read(further, scratch.next);
      scratch.crossed.cross(scratch.so_far, scratch.next, rows);
      std::swap(scratch.so_far, scratch.crossed);
    }
    dictionaries_[index].encode(scratch.so_far, scratch.ids[index]);
    slicings.push_back({column(scratch.ids[index]), {}});
  }
  check_limit();
  return slicings;
}

Slices::Observed Slices::observed() const {
  Observed found;
  for (const Dictionary& dictionary : dictionaries_) {
    const std::vector<std::string_view> texts = dictionary.texts();
    found.keys.emplace_back(texts.begin(), texts.end());
  }
  for (const auto& [column, spellings] : spellings_) found.spellings.push_back(spellings.seen());
  return found;
}

Slices::Ids Slices::add(const Observed& other) {
  for (auto seen = other.spellings.begin(); auto& [column, spellings] : spellings_) spellings.add(*seen++);
  Ids ids(other.keys.size());
  for (std::size_t index = 0; index < other.keys.size(); ++index) {
    for (const std::string& key : other.keys[index]) ids[index].push_back(dictionaries_[index].id_of(key));
  }
  check_limit();
  return ids;
}

std::int64_t Slices::count() const {
  std::int64_t total = 0;
  for (const Dictionary& dictionary : dictionaries_) total += dictionary.size();
  return total;
}

void Slices::check_limit() const {
  if (count() <= (are_periods_ ? kMostCrossed : kMostSlices)) return;
  std::string names;
  for (const Named& named :
       by_[std::ranges::max_element(dictionaries_, {}, &Dictionary::size) - dictionaries_.begin()]) {
    names += (names.empty() ? "" : ",") + named.name;
  }
  if (are_periods_) {
    throw InputError(fmt::format("the columns {} have more than {} combinations, which is the limit", names,
                                 with_commas(kMostCrossed)),
                     "give a time its unit, as in --over ts:day, or slice by columns with fewer values");
  }
  throw InputError(
      fmt::format("--by {} makes more than {} slices, which is the limit", names, with_commas(kMostSlices)),
      "slice by fewer values, as ts:day or amount:10:100 do; for the mean ROC-AUC of users or queries, use --group");
}

std::vector<std::vector<Slice>> Slices::list() const {
  std::vector<std::vector<Slice>> slicings(by_.size());
  for (std::size_t index = 0; index < by_.size(); ++index) {
    for (const std::string_view key : dictionaries_[index].texts()) {
      Slice& slice = slicings[index].emplace_back();
      for (const std::string_view text : BatchDictionary::uncross(key, by_[index].size())) {
        slice.emplace_back(by_[index][slice.size()].name,
                           text.empty() ? std::nullopt : std::optional<std::string>(text));
      }
    }
  }
  for (const auto& [column, spellings] : spellings_) rename_values(slicings, column, spellings.other_names());
  return slicings;
}

std::vector<Note> notes_on_look_alikes(const std::vector<std::vector<Slice>>& slicings) {
  std::map<std::string_view, std::vector<std::string_view>> values;  // by column
  for (const auto& [column, value] : std::views::join(std::views::join(slicings))) {
    if (value) values[column].emplace_back(*value);
  }
  std::vector<Note> notes;
  for (auto& [column, own] : values) {
    if (const auto alike = find_look_alikes(std::move(own), folded_text)) {
      notes.push_back(
          {fmt::format("column {} has slices that differ only in case, spaces or how letters are encoded, "
                       "such as {} and {}",
                       in_quotes(column), in_quotes(alike->first), in_quotes(alike->second))});
    }
  }
  return notes;
}

std::vector<Note> notes_on_classes(const std::vector<std::string>& classes) {
  std::vector<Note> notes;
  const auto as_label = [](std::string_view name) { return folded_text(label_spelling(name)); };
  if (const auto alike = find_look_alikes({classes.begin(), classes.end()}, as_label)) {
    notes.push_back({fmt::format("class names are text, so {} and {} are different classes", in_quotes(alike->first),
                                 in_quotes(alike->second))});
  }
  const auto like_missing = [](const std::string& name) { return means_no_number(name) && fold(name) != "none"; };
  if (const auto name = std::ranges::find_if(classes, like_missing); name != classes.end()) {
    notes.push_back(
        {fmt::format("{} counts as a class; if it stands for a missing value, leave those rows out with --where",
                     in_quotes(*name))});
  }
  return notes;
}

}  // namespace scoresweep::detail
