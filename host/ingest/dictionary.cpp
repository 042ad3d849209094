#include "ingest/dictionary.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <mutex>
#include <thread>
#include <utility>

#include <scoresweep/error.hpp>

namespace scoresweep::detail {
namespace {

constexpr std::uint32_t kTaken = ~0U;  // the entry of a slot that is being filled

/// The table is a power of two, and at most two thirds full.
int bits_for(std::int64_t values) { return std::bit_width<std::uint64_t>(values * 3 / 2 + 1); }

std::int64_t words_for(const Dictionary::Key& key) {
  return key.kind == Dictionary::Key::kText ? 1 + (std::ssize(key.text) + 7) / 8 : 0;
}

/// The three bits that a hash sets in its word of the Bloom filter.
std::uint64_t filter_mask(std::uint64_t hash) {
  const std::uint64_t mixed = scatter(hash);
  return 1ULL << (mixed >> 58) | 1ULL << (mixed >> 52 & 63) | 1ULL << (mixed >> 46 & 63);
}

using Key = Dictionary::Key;

template <class Integer>
Key number_or_text(std::string_view text) {
  Integer number = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? Key::of(number) : Key::of(text);
}

/// A number, if the text is how that number is written.
Key key_of_text(std::string_view text) {
  const auto leads = [&](std::size_t at) { return at < text.size() && text[at] >= '1' && text[at] <= '9'; };
  if (leads(0) || text == "0") return number_or_text<std::uint64_t>(text);
  return text.starts_with('-') && leads(1) ? number_or_text<std::int64_t>(text) : Key::of(text);
}

}  // namespace

std::string_view Dictionary::text(std::uint32_t entry) const {
  const std::uint64_t* length = words_.data<std::uint64_t>() + (entry - Key::kText);
  return {reinterpret_cast<const char*>(length + 1), *length};
}

std::shared_lock<std::shared_mutex> Dictionary::make_room(Room more) {
  const Room needed{promised_slots_ += more.slots, promised_words_ += more.words};
  if (needed.slots > std::numeric_limits<std::int32_t>::max() || needed.words >= kTaken - Key::kText) {
    throw InputError("a column has too many distinct values: the limits are 2^31, and 32 GiB of text");
  }
  std::shared_lock reading(mutex_);
  if (needed.slots <= room_.slots && needed.words <= room_.words) return reading;
  reading.unlock();
  grow(needed);
  reading.lock();
  return reading;
}

void Dictionary::grow(Room needed) {
  const std::scoped_lock lock(mutex_);
  // Memory is allocated before any member changes, since other threads go on if that fails.
  if (needed.words > room_.words) {
    words_.reserve<std::uint64_t>(2 * needed.words);
    room_.words = 2 * needed.words;
  }
  if (needed.slots <= room_.slots) return;
  const int bits = bits_for(needed.slots);
  Buffer larger;
  larger.reserve<Slot>(std::int64_t{1} << bits);
  const std::span taken = slots();
  const Buffer old = std::exchange(slots_, std::move(larger));
  bits_ = bits;
  slot_count_ = std::size_t{1} << bits_;
  room_.slots = static_cast<std::int64_t>(slot_count_ * 2 / 3);
  for (const Slot& slot : taken) {
    if (slot.entry == 0) continue;
    Slot* free = home(slot.hash);
    while (free->entry != 0) free = after(free);
    *free = slot;
  }
}

void Dictionary::fetch_text(const Key& key) const {
  for (Slot* slot = home(key.hash);; slot = after(slot)) {
    const std::uint32_t entry = std::atomic_ref(slot->entry).load(std::memory_order_acquire);
    if (entry == 0 || entry == kTaken) return;
    if (entry < Key::kText || slot->hash != key.hash) continue;
    const std::uint64_t* first = words_.data<std::uint64_t>() + (entry - Key::kText);
    __builtin_prefetch(first);
    return __builtin_prefetch(first + words_for(key) - 1);
  }
}

inline std::int32_t Dictionary::find_or_add(const Key& key, Room& unused) {
  for (Slot* slot = home(key.hash);; slot = after(slot)) {
    const std::atomic_ref entry(slot->entry);
    std::uint32_t found = entry.load(std::memory_order_acquire);
    if (found == 0 && entry.compare_exchange_strong(found, kTaken, std::memory_order_acquire)) {
      found = key.kind;
      if (key.kind == Key::kText) {
        const std::int64_t at = used_words_.fetch_add(words_for(key), std::memory_order_relaxed);
        std::uint64_t* const length = words_.data<std::uint64_t>() + at;
        *length = key.text.copy(reinterpret_cast<char*>(length + 1), key.text.size());
        found += at;
      }
      slot->hash = key.hash;
      slot->id = static_cast<std::int32_t>(size_.fetch_add(1, std::memory_order_relaxed));
      entry.store(found, std::memory_order_release);
      unused = {unused.slots - 1, unused.words - words_for(key)};
      return slot->id;
    }
    for (; found == kTaken; found = entry.load(std::memory_order_acquire)) std::this_thread::yield();
    if (slot->hash != key.hash || std::min<std::uint32_t>(found, Key::kText) != key.kind) continue;
    if (key.text.size() <= kLongestExact || text(found) == key.text) return slot->id;
  }
}

void Dictionary::encode(std::span<const Key> keys, std::int32_t* ids) {
  constexpr std::size_t kLookAhead = 24;
  if (keys.empty()) return;
  Room unused{std::ssize(keys), 0};
  for (const Key& key : keys) unused.words += words_for(key);
  const std::shared_lock reading = make_room(unused);
  // Among millions of values, a key's slot and then its text are each far from the cache.
  for (std::size_t at = 0; at < keys.size() + 2 * kLookAhead; ++at) {
    if (at < keys.size()) {
      __builtin_prefetch(home(keys[at].hash));
      __builtin_prefetch(home(keys[at].hash) + 2);
    }
    if (const std::size_t soon = at - kLookAhead; soon < keys.size() && keys[soon].text.size() > kLongestExact) {
      fetch_text(keys[soon]);
    }
    if (const std::size_t now = at - 2 * kLookAhead; now < keys.size()) ids[now] = find_or_add(keys[now], unused);
  }
  promised_slots_ -= unused.slots;
  promised_words_ -= unused.words;
}

void Dictionary::encode(const BatchDictionary& categories, std::vector<std::int32_t>& ids) {
  std::vector<Key> keys(categories.size());
  for (int category = 0; category < categories.size(); ++category) keys[category] = Key::of(categories.text(category));
  std::vector<std::int32_t> numbers(keys.size());
  encode(keys, numbers.data());
  categories.spread(numbers, ids);
}

std::int32_t Dictionary::id_of(std::string_view text) {
  const Key key = Key::of(text);
  std::int32_t id = 0;
  encode({&key, 1}, &id);
  return id;
}

void Dictionary::freeze() {
  constexpr std::int64_t kKeysInWord = 10;
  filter_bits_ = std::bit_width<std::uint64_t>(size() / kKeysInWord + 1);
  auto* const filter = filter_.reserve<std::uint64_t>(std::int64_t{1} << filter_bits_);
  for (const Slot& slot : slots()) {
    if (slot.entry != 0) filter[filter_word(slot.hash)] |= filter_mask(slot.hash);
  }
}

std::int32_t Dictionary::find(const Key& key) const {
  for (Slot* slot = home(key.hash); slot->entry != 0; slot = after(slot)) {
    if (slot->hash != key.hash || std::min<std::uint32_t>(slot->entry, Key::kText) != key.kind) continue;
    if (key.text.size() <= kLongestExact || text(slot->entry) == key.text) return slot->id;
  }
  return -1;
}

void Dictionary::find(std::span<const Key> keys, std::int32_t* ids) const {
  constexpr std::size_t kLookAhead = 48;
  const auto* const filter = filter_.data<std::uint64_t>();
  std::vector<std::uint32_t> candidates(keys.size());
  std::size_t count = 0;
  for (std::size_t at = 0; at < std::min(kLookAhead, keys.size()); ++at) {
    __builtin_prefetch(filter + filter_word(keys[at].hash));
  }
  for (std::size_t at = 0; at < keys.size(); ++at) {
    if (at + kLookAhead < keys.size()) __builtin_prefetch(filter + filter_word(keys[at + kLookAhead].hash));
    const std::uint64_t hash = keys[at].hash;
    const bool may_be_there = (filter[filter_word(hash)] & filter_mask(hash)) == filter_mask(hash);
    // The slot of a candidate is fetched now, without a branch. Any other key fetches the first slot again.
    __builtin_prefetch(home(hash & -static_cast<std::uint64_t>(may_be_there)));
    candidates[count] = at;
    count += may_be_there ? 1 : 0;
  }
  std::fill_n(ids, keys.size(), -1);
  for (const std::uint32_t at : std::span(candidates).first(count)) {
    __builtin_prefetch(home(keys[at].hash) + 3);
    if (keys[at].text.size() > kLongestExact) fetch_text(keys[at]);
  }
  for (const std::uint32_t at : std::span(candidates).first(count)) ids[at] = find(keys[at]);
}

std::int64_t Dictionary::peak_bytes() const {
  const std::int64_t slots = std::int64_t{1} << bits_for(size() + size() / 8);
  return (slots + slots / 2) * std::int64_t{sizeof(Slot)} + used_words_ * std::int64_t{sizeof(std::uint64_t)};
}

std::vector<std::string_view> Dictionary::texts() const {
  std::vector<std::string_view> texts(size());
  for (const Slot& slot : slots()) {
    if (slot.entry >= Key::kText) texts[slot.id] = text(slot.entry);
  }
  return texts;
}

std::string Dictionary::text_of(std::int32_t id) const {
  const Slot& slot = *std::ranges::find_if(slots(), [id](const Slot& one) { return one.entry != 0 && one.id == id; });
  if (slot.entry >= Key::kText) return std::string(text(slot.entry));
  const std::uint64_t number = unscatter(slot.hash);
  return slot.entry == Key::kNatural ? std::to_string(number) : std::to_string(static_cast<std::int64_t>(number));
}

template <class KeyAt>
void IdNumbers::number(std::size_t count, KeyAt key_at, std::vector<std::int32_t>& ids) {
  std::array<Key, 1024> keys;
  ids.resize(count);
  for (std::size_t first = 0; first < count; first += keys.size()) {
    const std::span some(keys.data(), std::min(keys.size(), count - first));
    for (std::size_t i = 0; i < some.size(); ++i) some[i] = key_at(first + i);
    is_frozen_ ? dictionary_.find(some, &ids[first]) : dictionary_.encode(some, &ids[first]);
  }
}

void IdNumbers::encode(const Cells& cells, const Rows& rows, BatchDictionary& scratch, std::vector<std::int32_t>& ids) {
  const auto number_rows = [&](auto key_of_row) {
    number(
        rows.size(), [&](std::size_t at) { return cells.is_null(rows[at]) ? Key::of("") : key_of_row(rows[at]); }, ids);
  };
  if (cells.is_text()) {
    with_texts(cells, [&](auto text) { number_rows([&](std::int32_t row) { return key_of_text(text(row)); }); });
  } else if (cells.is_integer()) {
    with_integers(cells,
                  [&](const auto* values) { number_rows([&](std::int32_t row) { return Key::of(values[row]); }); });
  } else {
    scratch.read(cells, rows);
    std::vector<std::int32_t> numbers;
    number(scratch.size(), [&](std::size_t at) { return key_of_text(scratch.text(static_cast<int>(at))); }, numbers);
    scratch.spread(numbers, ids);
  }
}

}  // namespace scoresweep::detail
