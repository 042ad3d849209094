#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <scoresweep/report.hpp>

#include "ingest/screen.hpp"
#include "ingest/selection.hpp"

namespace scoresweep::detail {

/// One spelling for each label: case and outer spaces are ignored, 1.0 and true are 1, and false is 0.
std::string label_spelling(std::string_view text);

/// Tells positives from negatives, by --positive and --negative or else by convention.
class Labels {
 public:
  struct Sighting {
    Position at;
    std::string spelling;
    std::string text;
  };

  struct Findings {
    std::vector<std::string> positives;
    std::vector<Sighting> negatives;
  };

  /// Throws InputError if the options contradict each other.
  Labels(const Selection& selection, FirstFault& faults);

  /// Sets `labels[row]` for the screen's rows. Several threads may call at once.
  void read(const Named& column, Screen& screen, Categories& categories, std::vector<std::uint8_t>& labels);

  [[nodiscard]] bool is_missing(std::string_view text) const;
  /// Whether two texts are one label, as `no` and `false` are unless the options put them on different sides.
  [[nodiscard]] bool are_same(std::string_view a, std::string_view b) const;

  /// About values of --positive that no row had.
  [[nodiscard]] std::vector<Note> notes() const;

  [[nodiscard]] Findings findings() const {
    return {{positives_seen_.begin(), positives_seen_.end()}, negatives_seen_};
  }
  /// Takes in what was seen in other rows, which begin at `first_row`.
  void add(const Named& column, const Findings& other, std::int64_t first_row);

 private:
  enum class Meaning : std::uint8_t { negative, positive, missing, sole_negative, unknown };

  [[nodiscard]] Meaning meaning_of(const std::string& spelling) const;
  void sight_positive(const std::string& spelling);
  void sight_negative(const Named& column, Sighting sighting);
  void refuse(const Named& column, Screen& screen, const Categories& categories, int category) const;

  FirstFault* faults_;
  std::vector<std::string> typed_positive_;
  std::set<std::string> positive_;
  std::set<std::string> negative_;
  bool rest_are_negative_ = false;
  bool are_numbers_ = true;

  std::mutex mutex_;
  std::set<std::string> positives_seen_;
  std::vector<Sighting> negatives_seen_;  // the first two that no option names
};

}  // namespace scoresweep::detail
