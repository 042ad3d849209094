// Dictionary encoding across batches and threads: a lock-free hash table.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ingest/batch_dictionary.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail {

/// Numbers values from 0, across all batches. Several threads may encode at once, so which value gets which number
/// depends on timing.
class Dictionary {
 public:
  /// A text, or a whole number, which is the quicker to find. No text equals a number.
  struct Key {
    enum Kind : std::uint8_t { kNatural = 1, kNegative, kText };

    std::uint64_t hash = 0;  ///< tells any two numbers apart, and any two short texts
    Kind kind = kText;
    std::string_view text{};

    static Key of(std::string_view text) { return {scatter(fingerprint(text)), kText, text}; }
    static Key of(std::integral auto number) {
      return {scatter(static_cast<std::uint64_t>(number)), std::cmp_less(+number, 0) ? kNegative : kNatural};
    }
  };

  void encode(std::span<const Key> keys, std::int32_t* ids);
  /// Sets `ids` to the number of each row's text.
  void encode(const BatchDictionary& categories, std::vector<std::int32_t>& ids);
  std::int32_t id_of(std::string_view text);

  /// Readies `find`, once no thread encodes any more.
  void freeze();
  /// As `encode`, but a key that is not there gets -1.
  void find(std::span<const Key> keys, std::int32_t* ids) const;

  [[nodiscard]] std::int64_t size() const { return size_; }
  /// The most memory that it takes until somewhat more values have come, as it moves to a larger table.
  [[nodiscard]] std::int64_t peak_bytes() const;

  /// By number, once no thread encodes any more. Empty for a key that is no text.
  [[nodiscard]] std::vector<std::string_view> texts() const;
  /// Also of a number. Searches all slots.
  [[nodiscard]] std::string text_of(std::int32_t id) const;

 private:
  /// A thread takes a free slot, and then publishes it, by setting `entry`.
  struct Slot {
    std::uint64_t hash;
    std::uint32_t entry;  // 0 if free; a number's kind; or `kText` plus where among the words its text is
    std::int32_t id;
  };

  struct Room {
    std::int64_t slots = 0;
    std::int64_t words = 0;
  };

  std::shared_lock<std::shared_mutex> make_room(Room more);
  void grow(Room needed);
  void fetch_text(const Key& key) const;
  std::int32_t find_or_add(const Key& key, Room& unused);
  [[nodiscard]] std::int32_t find(const Key& key) const;
  [[nodiscard]] std::size_t filter_word(std::uint64_t hash) const { return hash >> (64 - filter_bits_); }
  [[nodiscard]] std::span<Slot> slots() const { return {slots_.data<Slot>(), slot_count_}; }
  [[nodiscard]] Slot* home(std::uint64_t hash) const { return slots_.data<Slot>() + (hash >> (64 - bits_)); }
  [[nodiscard]] Slot* after(Slot* slot) const { return slot == &slots().back() ? slots().data() : slot + 1; }
  [[nodiscard]] std::string_view text(std::uint32_t entry) const;

  std::shared_mutex mutex_;  // held alone only to grow
  int bits_ = 0;
  std::size_t slot_count_ = 0;
  Buffer slots_;
  Buffer words_;  // each text's length, then its bytes
  Room room_;
  // A blocked Bloom filter, a small fraction of the table's size, which spares most absent keys a cache miss.
  Buffer filter_;
  int filter_bits_ = 1;
  // What is used, plus what the calls under way may use.
  alignas(64) std::atomic<std::int64_t> promised_slots_ = 0;
  std::atomic<std::int64_t> promised_words_ = 0;
  std::atomic<std::int64_t> size_ = 0;
  std::atomic<std::int64_t> used_words_ = 0;
};

/// Numbers the ids of --group, --join or --truth. Only which of them are equal matters, so they are not made into text
/// where that can be helped. As with slices, 7 is "7", neither is "007", and null is "".
class IdNumbers {
 public:
  /// Sets `ids` to the number of each of `rows`. Several threads may call at once, each with its own `scratch`.
  void encode(const Cells& cells, const Rows& rows, BatchDictionary& scratch, std::vector<std::int32_t>& ids);

  /// After this, `encode` adds no more ids: one that it has not seen gets -1.
  void freeze() {
    dictionary_.freeze();
    is_frozen_ = true;
  }

  std::int32_t number_of_blank() { return dictionary_.id_of(""); }
  /// Slow, and so only for a message.
  [[nodiscard]] std::string text_of(std::int32_t number) const { return dictionary_.text_of(number); }
  [[nodiscard]] std::int64_t size() const { return dictionary_.size(); }
  [[nodiscard]] std::int64_t peak_bytes() const { return dictionary_.peak_bytes(); }

 private:
  template <class KeyAt>
  void number(std::size_t count, KeyAt key_at, std::vector<std::int32_t>& ids);

  Dictionary dictionary_;
  bool is_frozen_ = false;
};

}  // namespace scoresweep::detail
