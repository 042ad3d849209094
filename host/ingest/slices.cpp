#include "ingest/slices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <scoresweep/error.hpp>

#include "ingest/fault.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {

std::vector<Slicing> Slices::encode(const SliceColumns& by, const CellBatch& batch, const Rows& rows,
                                    Scratch& scratch) {
  std::vector<Slicing> slicings;
  scratch.ids.resize(by.size());
  for (std::size_t index = 0; index < by.size(); ++index) {
    scratch.so_far.read(batch.columns[by[index].front().slot], rows);
    for (const Named& further : std::span(by[index]).subspan(1)) {
      scratch.next.read(batch.columns[further.slot], rows);
      scratch.crossed.cross(scratch.so_far, scratch.next, rows);
      std::swap(scratch.so_far, scratch.crossed);
    }
    dictionaries_[index].encode(scratch.so_far, scratch.ids[index]);
    slicings.push_back({column(scratch.ids[index]), {}});
  }
  check_limit();
  return slicings;
}

Slices::Findings Slices::findings() const {
  Findings keys;
  for (const Dictionary& dictionary : dictionaries_) {
    const std::vector<std::string_view> texts = dictionary.texts();
    keys.emplace_back(texts.begin(), texts.end());
  }
  return keys;
}

Slices::Ids Slices::add(const Findings& other) {
  Ids ids(other.size());
  for (std::size_t index = 0; index < other.size(); ++index) {
    for (const std::string& key : other[index]) ids[index].push_back(dictionaries_[index].id_of(key));
  }
  check_limit();
  return ids;
}

void Slices::check_limit() const {
  std::int64_t total = 0;
  for (const Dictionary& dictionary : dictionaries_) total += dictionary.size();
  if (total <= kMostSlices) return;
  std::string names;
  for (const Named& named :
       by_[std::ranges::max_element(dictionaries_, {}, &Dictionary::size) - dictionaries_.begin()]) {
    names += (names.empty() ? "" : ",") + named.name;
  }
  throw InputError(
      fmt::format("--by {} makes more than {} slices, which is the limit", names, with_commas(kMostSlices)),
      "slice by a column with fewer values; for the mean ROC-AUC of users or queries, use --group");
}

std::vector<std::vector<Slice>> Slices::list() const {
  std::vector<std::vector<Slice>> slicings(by_.size());
  for (std::size_t index = 0; index < by_.size(); ++index) {
    for (const std::string_view key : dictionaries_[index].texts()) {
      Slice& slice = slicings[index].emplace_back();
      for (const std::string_view text : Categories::uncross(key, by_[index].size())) {
        slice.emplace_back(by_[index][slice.size()].name,
                           text.empty() ? std::nullopt : std::optional<std::string>(text));
      }
    }
  }
  return slicings;
}

std::vector<Note> notes_on_look_alikes(const std::vector<std::vector<Slice>>& slicings) {
  std::map<std::string_view, std::map<std::string, std::set<std::string_view>>>
      spellings;  // by column, by folded value
  for (const Slice& slice : std::views::join(slicings)) {
    for (const auto& [column, value] : slice) {
      if (value) spellings[column][fold(*value)].insert(*value);
    }
  }
  std::vector<Note> notes;
  for (const auto& [column, values] : spellings) {
    const auto alike = std::ranges::find_if(values, [](const auto& value) { return value.second.size() > 1; });
    if (alike == values.end()) continue;
    notes.push_back(
        {fmt::format("column {} has slices that differ only in case or spaces, such as {} and {}", in_quotes(column),
                     in_quotes(*alike->second.begin()), in_quotes(*alike->second.rbegin()))});
  }
  return notes;
}

}  // namespace scoresweep::detail
