#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "ingest/screen.hpp"

namespace scoresweep::detail {

/// Reads a column whose cells are lists of scores, all of one length: Arrow's lists, or text such as [0.1, 0.9].
class ScoreLists {
 public:
  /// A thread's working memory.
  struct Scratch {
    Numbers numbers;
    std::vector<std::string_view> texts;
    std::vector<Cells::Span> spans;  ///< by row
    std::vector<char> matrix;
  };

  explicit ScoreLists(FirstFault& faults) : faults_(faults) {}

  /// A column for each position, with a value for every row of the batch; none if no row has a list, or on a fault.
  /// Several threads may call at once.
  std::vector<Column> read(const Named& column, Screen& screen, Scratch& scratch);

  /// The length of the lists, once some have been read.
  [[nodiscard]] std::int64_t width() const { return width_; }

 private:
  struct Sighting {
    Position at;
    std::int64_t length;
  };

  bool accept(const Named& column, Sighting sighting);

  FirstFault& faults_;
  std::mutex mutex_;
  std::int64_t width_ = 0;
  std::vector<Sighting> sightings_;  // the first of each of the two earliest lengths
};

}  // namespace scoresweep::detail
