// Decides which label values are positive, negative or missing.
#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <scoresweep/report.hpp>

#include "ingest/row_filter.hpp"
#include "ingest/selection.hpp"

namespace scoresweep::detail {

/// One spelling for each label: case and outer spaces are ignored, 1.0 and true are 1, and false is 0.
std::string label_spelling(std::string_view text);

/// Tells positives from negatives, by --positive and --negative or else by convention.
class Labels {
 public:
  struct FirstSeen {
    Position at;
    std::string spelling;
    std::string text;
  };

  struct Observed {
    std::vector<std::string> positives;
    std::vector<FirstSeen> negatives;
  };

  /// Labels that `are_classes` are never read here, only compared. Throws InputError if the options contradict each
  /// other.
  Labels(const Selection& selection, FirstRowError& row_errors, bool are_classes = false);

  /// Sets `labels[row]` for the filter's rows. Several threads may call at once.
  void read(const Named& column, RowFilter& filter, BatchDictionary& categories, std::vector<std::uint8_t>& labels);

  /// Those of the filter's rows that have no value in any of these columns.
  void find_unlabelled(std::span<const Named> columns, const RowFilter& filter, BatchDictionary& categories,
                       Rows& unlabelled) const;

  [[nodiscard]] bool is_missing(std::string_view text) const;
  /// Whether two texts are one label, as `no` and `false` are unless the options put them on different sides.
  [[nodiscard]] bool are_same(std::string_view a, std::string_view b) const;

  /// About values of --positive that no row had.
  [[nodiscard]] std::vector<Note> notes() const;

  [[nodiscard]] Observed observed() const {
    return {{positives_seen_.begin(), positives_seen_.end()}, negatives_seen_};
  }
  /// Takes in what was seen in other rows, which begin at `first_row`.
  void add(const Named& column, const Observed& other, std::int64_t first_row);

 private:
  enum class Meaning : std::uint8_t { negative, positive, missing, sole_negative, unknown };

  [[nodiscard]] Meaning meaning_of(const std::string& spelling) const;
  void record_positive(const std::string& spelling);
  void record_negative(const Named& column, FirstSeen first_seen);
  void refuse(const Named& column, RowFilter& filter, const BatchDictionary& categories, int category) const;

  FirstRowError* row_errors_;
  bool are_classes_;
  std::vector<std::string> typed_positive_;
  std::set<std::string> positive_;
  std::set<std::string> negative_;
  bool rest_are_negative_ = false;
  bool are_numbers_ = true;

  std::mutex mutex_;
  std::set<std::string> positives_seen_;
  std::vector<FirstSeen> negatives_seen_;  // the first two that no option names
};

}  // namespace scoresweep::detail
