// Gives each row the id of its slice, for every --by, and finds the values that are spelled in several ways.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <scoresweep/report.hpp>

#include "ingest/columns.hpp"
#include "ingest/dictionary.hpp"

namespace scoresweep::detail {

/// Makes one value of each whole number in a column, and remembers its spellings, the shortest of which names it.
class NumberSpellings {
 public:
  /// Gives whole numbers their plain spelling. Several threads may call at once.
  void unify(BatchDictionary& values);

  /// Every spelling so far, once no thread calls `unify` any more.
  [[nodiscard]] std::vector<std::string> seen() const;
  void add(const std::vector<std::string>& seen);

  /// By plain spelling, the name of each number that has another.
  [[nodiscard]] std::unordered_map<std::string, std::string> other_names() const;

 private:
  Dictionary spellings_;
};

/// Over every --by together.
constexpr std::int64_t kMostSlices = 100'000;
/// Of `monitor`'s crossing of periods, slices and strata.
constexpr std::int64_t kMostCrossed = 500'000;

/// The columns that each --by crosses.
using SliceColumns = std::vector<std::vector<Named>>;

/// Finds the slices of all batches.
class Slices {
 public:
  /// A thread's working memory.
  struct Scratch {
    BatchDictionary so_far;
    BatchDictionary next;
    BatchDictionary crossed;
    std::vector<std::vector<std::int32_t>> ids;
  };

  struct Observed {
    std::vector<std::vector<std::string>> keys;       ///< for each --by, that of each id
    std::vector<std::vector<std::string>> spellings;  ///< of whole numbers, for each column
  };

  using Ids = std::vector<std::vector<std::int32_t>>;

  /// `are_periods` says that `by` is `monitor`'s crossing.
  explicit Slices(SliceColumns by, bool are_periods = false);

  /// The ids of `rows`, as views of `scratch`. `by` is that of the batch's own input. Several threads may call at once.
  /// Throws InputError past their limit.
  std::vector<Slicing> encode(const SliceColumns& by, const CellBatch& batch, const Rows& rows, Scratch& scratch);

  /// For each --by, what its ids stand for.
  [[nodiscard]] std::vector<std::vector<Slice>> list() const;

  /// Of all slicings together.
  [[nodiscard]] std::int64_t count() const;

  [[nodiscard]] Observed observed() const;
  /// Takes in the slices found in other rows, and returns their ids here. Throws as `encode` does.
  Ids add(const Observed& other);

 private:
  void check_limit() const;

  SliceColumns by_;
  bool are_periods_;
  std::vector<Dictionary> dictionaries_;
  std::map<std::string, NumberSpellings> spellings_;  // by column
};

/// Text stays as typed, so KR and kr are two slices. That is often a slip.
std::vector<Note> notes_on_look_alikes(const std::vector<std::vector<Slice>>& slicings);

/// About names of classes that look alike, or look like a missing value.
std::vector<Note> notes_on_classes(const std::vector<std::string>& classes);

}  // namespace scoresweep::detail
