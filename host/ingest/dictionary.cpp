#include "ingest/dictionary.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include <scoresweep/error.hpp>

#include "ingest/fingerprint.hpp"

namespace scoresweep::detail {

std::size_t Dictionary::Shard::home(std::uint64_t fingerprint) const {
  return scatter(fingerprint) << kShardBits >> (64 - bits);
}

std::string_view Dictionary::Shard::text(std::uint32_t entry) const {
  return {reinterpret_cast<const char*>(words.data() + entry + 1), words[entry]};
}

void Dictionary::Shard::make_room(std::size_t more) {
  const std::size_t needed = (size + more) * 3 / 2 + 1;
  if (needed <= slots.size()) return;
  bits = std::bit_width(needed);
  for (const Slot& taken : std::exchange(slots, std::vector<Slot>(1ULL << bits))) {
    if (taken.id < 0) continue;
    std::size_t at = home(taken.fingerprint);
    while (slots[at].id >= 0) at = (at + 1) & (slots.size() - 1);
    slots[at] = taken;
  }
}

std::int32_t Dictionary::find_or_add(Shard& shard, std::uint64_t fingerprint, std::string_view text) {
  std::size_t at = shard.home(fingerprint);
  for (; shard.slots[at].id >= 0; at = (at + 1) & (shard.slots.size() - 1)) {
    const Slot& slot = shard.slots[at];
    if (slot.fingerprint == fingerprint && (is_exact(fingerprint) || shard.text(slot.entry) == text)) {
      return slot.id;
    }
  }
  const std::int64_t id = size_++;
  const std::size_t entry = shard.words.size();
  if (id >= std::numeric_limits<std::int32_t>::max() || entry > std::numeric_limits<std::uint32_t>::max()) {
    throw InputError("a column has too many distinct values: the limits are 2^31, and 256 GiB of text");
  }
  shard.slots[at] = {fingerprint, static_cast<std::int32_t>(id), static_cast<std::uint32_t>(entry)};
  ++shard.size;
  shard.words.resize(entry + 1 + (text.size() + 3) / 4);
  shard.words[entry] = text.size();
  text.copy(reinterpret_cast<char*>(shard.words.data() + entry + 1), text.size());
  return shard.slots[at].id;
}

void Dictionary::encode(const Categories& categories, std::vector<std::int32_t>& ids) {
  constexpr std::size_t kLookAhead = 8;
  std::array<std::vector<std::pair<std::uint64_t, int>>, 1 << kShardBits> by_shard;
  for (int category = 0; category < categories.size(); ++category) {
    const std::uint64_t print = fingerprint(categories.text(category));
    by_shard[scatter(print) >> (64 - kShardBits)].emplace_back(print, category);
  }
  std::vector<std::int32_t> numbers(categories.size());
  for (std::size_t index = 0; index < shards_.size(); ++index) {
    const auto& wanted = by_shard[index];
    if (wanted.empty()) continue;
    Shard& shard = shards_[index];
    const std::scoped_lock lock(shard.mutex);
    shard.make_room(wanted.size());
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      // Both the slot and its text are far from the cache where there are millions of values.
      if (at + 2 * kLookAhead < wanted.size()) {
        __builtin_prefetch(&shard.slots[shard.home(wanted[at + 2 * kLookAhead].first)]);
        const std::uint64_t soon = wanted[at + kLookAhead].first;
        if (!is_exact(soon)) __builtin_prefetch(shard.words.data() + shard.slots[shard.home(soon)].entry);
      }
      const auto [print, category] = wanted[at];
      numbers[category] = find_or_add(shard, print, categories.text(category));
    }
  }
  ids.resize(categories.codes().size());
  std::ranges::transform(categories.codes(), ids.begin(), [&](std::int32_t code) { return numbers[code]; });
}

std::int32_t Dictionary::id_of(std::string_view text) {
  const std::uint64_t print = fingerprint(text);
  Shard& shard = shards_[scatter(print) >> (64 - kShardBits)];
  const std::scoped_lock lock(shard.mutex);
  shard.make_room(1);
  return find_or_add(shard, print, text);
}

std::vector<std::string_view> Dictionary::texts() const {
  std::vector<std::string_view> texts(size());
  for (const Shard& shard : shards_) {
    for (const Slot& slot : shard.slots) {
      if (slot.id >= 0) texts[slot.id] = shard.text(slot.entry);
    }
  }
  return texts;
}

}  // namespace scoresweep::detail
