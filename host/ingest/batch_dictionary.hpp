// Dictionary encoding within one batch, and the hash of short texts that all dictionaries use.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/cells.hpp"

namespace scoresweep::detail {

/// Texts up to this length are equal if their fingerprints are.
constexpr std::size_t kLongestExact = 7;

inline std::uint64_t fingerprint(std::string_view text) {
  if (text.size() > kLongestExact) return std::hash<std::string_view>()(text) | 1ULL << 63;
  std::uint64_t packed = text.size();
  for (const char c : text) packed = packed << 8 | static_cast<std::uint8_t>(c);
  return packed;
}

/// A hash of `key` whose highest bits depend on all of it. No two keys have the same.
inline std::uint64_t scatter(std::uint64_t key) { return (key ^ key >> 32) * 0x9e3779b97f4a7c15ULL; }

inline std::uint64_t unscatter(std::uint64_t hash) {
  const std::uint64_t folded = hash * 0xf1de83e19937733dULL;  // the inverse of that factor
  return folded ^ folded >> 32;
}

/// The distinct values among some rows of a batch, numbered as they first appear. Whatever is done with a label, a
/// slice value or a group is then done once for each value, not for each row. Memory is kept from batch to batch.
class BatchDictionary {
 public:
  void read(const Cells& cells, const Rows& rows);

  /// The pairs of two other sets of categories of the same rows. A text is then a key for `uncross`.
  void cross(const BatchDictionary& left, const BatchDictionary& right, const Rows& rows);

  /// Replaces each category's text by what `spell` makes of it.
  void respell(std::string (*spell)(std::string_view));

  /// The texts of the `columns` columns that were crossed, each onto the right of those before it.
  static std::vector<std::string_view> uncross(std::string_view key, std::size_t columns);

  [[nodiscard]] int size() const { return static_cast<int>(firsts_.size()); }

  /// The category of each of the rows.
  [[nodiscard]] std::span<const std::int32_t> codes() const { return codes_; }

  /// Gives each of the rows the value of its category.
  template <class T>
  void spread(const std::vector<T>& by_category, std::vector<T>& by_row) const {
    by_row.resize(codes_.size());
    std::ranges::transform(codes_, by_row.begin(), [&](std::int32_t code) { return by_category[code]; });
  }

  /// Where among the rows a category first appears.
  [[nodiscard]] std::int32_t first(int category) const { return firsts_[category]; }

  /// Empty for a missing value. Two categories may have the same text.
  [[nodiscard]] std::string_view text(int category) const {
    return {texts_.data() + ends_[category], ends_[category + 1] - ends_[category]};
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::int32_t code = -1;
  };

  template <class KeyOf, class Same>
  void number(const Cells& cells, const Rows& rows, KeyOf key_of, Same same);
  template <class KeyOf>
  void number_directly(const Rows& rows, std::size_t keys, KeyOf key_of);
  [[nodiscard]] bool is_crowded() const;
  void grow();

  std::vector<std::int32_t> codes_;
  std::vector<std::int32_t> firsts_;
  std::string texts_;
  std::vector<std::size_t> ends_;
  std::vector<Slot> slots_;
  std::vector<std::int32_t> code_of_key_;
  int bits_ = 6;
};

}  // namespace scoresweep::detail
