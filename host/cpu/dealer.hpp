#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "cpu/bins.hpp"
#include "cpu/key_map.hpp"
#include "cpu/piece.hpp"
#include "cpu/rows.hpp"

namespace scoresweep::detail::cpu {

/// Follows rows through a sweep. With either, every dealt row has a tag.
struct Tagging {
  const std::uint32_t* tags = nullptr;  ///< by row: what its tag starts as
  std::uint32_t* places = nullptr;      ///< by row: is set to where among the dealer's `tags` its own is

  [[nodiscard]] bool is_asked() const { return tags != nullptr || places != nullptr; }
};

/// Deals a job's rows into piles, one for each bin and class, in a single pass. A pile takes a page whenever it needs
/// one, so no earlier pass has to size it.
template <class Key>
class Dealer {
 public:
  /// Throws InvalidRows at a NaN score.
  void deal(const Batch& batch, const Job& job, const Bins& bins, Workers& workers, Tagging tagging = {});

  /// Lasts until the next deal.
  [[nodiscard]] Piece<Key> piece(std::int64_t bin) const { return {pile(2 * bin + 1), pile(2 * bin)}; }

  [[nodiscard]] const std::uint32_t* tags() const { return tags_; }

  /// The cells of the job's scores, as `Bins::range_of` takes them.
  [[nodiscard]] const KeyMap<Key>& map() const { return map_; }

 private:
  struct Page {
    std::uint32_t pile;
    std::uint32_t size;
  };

  /// What one worker is dealing.
  struct alignas(kCacheLine) Hand {
    std::vector<std::int64_t> ends;  ///< where each pile goes on; at a page's edge, it needs a new page
    std::int64_t next_page = 0;
  };

  void split(const Batch& batch, const Job& job);
  void sample_scores(const Job& job, int ranges);
  void deal_rows(const Batch& batch, const Job& job, const Bins& bins, Tagging tagging, RowRange part, Hand& hand);
  void gather_pages(std::int64_t piles);
  std::int64_t take_page(std::uint32_t pile, Hand& hand);

  [[nodiscard]] std::span<const Stretch<Key>> pile(std::int64_t pile) const {
    return std::span(stretches_).subspan(first_stretch_[pile], first_stretch_[pile + 1] - first_stretch_[pile]);
  }

  KeyMap<Key> map_;
  std::int64_t page_rows_ = 0;
  std::vector<Page> pages_;
  Buffer key_memory_;
  Buffer weight_memory_;
  Buffer segment_memory_;
  Buffer tag_memory_;
  double* weights_ = nullptr;
  std::uint32_t* segments_ = nullptr;
  std::uint32_t* tags_ = nullptr;
  std::vector<Stretch<Key>> stretches_;  // by pile
  std::vector<std::int64_t> first_stretch_;
  alignas(kCacheLine) std::atomic<std::int64_t> pages_taken_ = 0;  // apart from what the threads only read
};

}  // namespace scoresweep::detail::cpu
