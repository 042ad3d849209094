#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "ingest/categories.hpp"

namespace scoresweep::detail {

/// Numbers texts from 0, across all batches and threads. Which text gets which number depends on timing.
class Dictionary {
 public:
  /// Sets `ids` to the number of each row's text. Several threads may call at once.
  void encode(const Categories& categories, std::vector<std::int32_t>& ids);

  std::int32_t id_of(std::string_view text);

  [[nodiscard]] std::int64_t size() const { return size_; }

  /// By number, once no thread encodes any more.
  [[nodiscard]] std::vector<std::string_view> texts() const;

 private:
  static constexpr int kShardBits = 4;

  struct Slot {
    std::uint64_t fingerprint = 0;
    std::int32_t id = -1;
    std::uint32_t entry = 0;  // where in the shard's words
  };

  struct Shard {
    [[nodiscard]] std::size_t home(std::uint64_t fingerprint) const;
    [[nodiscard]] std::string_view text(std::uint32_t entry) const;
    void make_room(std::size_t more);

    std::mutex mutex;
    int bits = 0;
    std::vector<Slot> slots;
    std::size_t size = 0;
    std::vector<std::uint32_t> words;  // each text's length, then its bytes
  };

  std::int32_t find_or_add(Shard& shard, std::uint64_t fingerprint, std::string_view text);

  std::array<Shard, 1 << kShardBits> shards_;
  std::atomic<std::int64_t> size_ = 0;
};

}  // namespace scoresweep::detail
