#include "ingest/batch_dictionary.hpp"

#include <cstring>
#include <utility>

namespace scoresweep::detail {
namespace {

constexpr auto kKeysAreExact = [](std::int32_t, std::int32_t) { return true; };

}  // namespace

/// Rows are in one category if their keys are equal and `same` holds of them.
template <class KeyOf, class Same>
void BatchDictionary::number(const Cells& cells, const Rows& rows, KeyOf key_of, Same same) {
  const auto count = static_cast<std::int32_t>(rows.size());
  codes_.resize(count);
  firsts_.clear();
  slots_.assign(1ULL << bits_, {});
  const auto add = [this](std::int32_t at) {
    firsts_.push_back(at);
    return size() - 1;
  };
  std::int32_t null = -1;
  for (std::int32_t at = 0; at < count;) {
    // Copies, which the compiler keeps in registers until the table has to grow.
    Slot* const slots = slots_.data();
    std::int32_t* const codes = codes_.data();
    const std::size_t mask = slots_.size() - 1;
    const int shift = 64 - bits_;
    for (; at < count; ++at) {
      const std::int32_t row = rows[at];
      if (cells.is_null(row)) [[unlikely]] {
        codes[at] = null = null < 0 ? add(at) : null;
        continue;
      }
      const std::uint64_t key = key_of(at, row);
      std::size_t slot = scatter(key) >> shift;
      while (slots[slot].code >= 0 && (slots[slot].key != key || !same(row, rows[firsts_[slots[slot].code]]))) {
        slot = (slot + 1) & mask;
      }
      if (slots[slot].code < 0) [[unlikely]] {
        if (is_crowded()) break;
        slots[slot] = {key, add(at)};
      }
      codes[at] = slots[slot].code;
    }
    if (at < count) grow();
  }
}

/// The same for rows that are not null and whose keys are below `keys`, which index a table without hashing.
template <class KeyOf>
void BatchDictionary::number_directly(const Rows& rows, std::size_t keys, KeyOf key_of) {
  codes_.resize(rows.size());
  firsts_.clear();
  code_of_key_.assign(keys, -1);
  std::int32_t* const code_of = code_of_key_.data();
  std::int32_t* const codes = codes_.data();
  for (std::int32_t at = 0, count = static_cast<std::int32_t>(rows.size()); at < count; ++at) {
    std::int32_t& code = code_of[key_of(at, rows[at])];
    if (code < 0) [[unlikely]] {
      code = size();
      firsts_.push_back(at);
    }
    codes[at] = code;
  }
}

/// A small table is kept nearly empty, since each collision is a branch that cannot be predicted.
bool BatchDictionary::is_crowded() const { return firsts_.size() * (bits_ < 14 ? 16 : 2) >= slots_.size(); }

void BatchDictionary::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(1ULL << ++bits_));
  for (const Slot& taken : old) {
    if (taken.code < 0) continue;
    std::size_t slot = scatter(taken.key) >> (64 - bits_);
    while (slots_[slot].code >= 0) slot = (slot + 1) & (slots_.size() - 1);
    slots_[slot] = taken;
  }
}

void BatchDictionary::read(const Cells& cells, const Rows& rows) {
  const auto by_text = [&](auto text) {
    number(
        cells, rows, [text](std::int32_t, std::int32_t row) { return fingerprint(text(row)); },
        [text](std::int32_t a, std::int32_t b) { return text(a).size() <= kLongestExact || text(a) == text(b); });
  };
  if (cells.kind == Cells::Kind::constant && cells.validity == nullptr) {
    number_directly(rows, 1, [](std::int32_t, std::int32_t) { return 0; });
  } else if (cells.dictionary && cells.validity == nullptr && cells.dictionary->size <= std::ssize(rows)) {
    with_integers(cells, [&](const auto* positions) {
      number_directly(rows, cells.dictionary->size,
                      [positions](std::int32_t, std::int32_t row) { return positions[row]; });
    });
  } else if (cells.is_text()) {
    with_texts(cells, by_text);
  } else if (cells.kind == Cells::Kind::boolean) {
    number(cells, rows, [&](std::int32_t, std::int32_t row) { return cells.is_true(row); }, kKeysAreExact);
  } else if (cells.kind == Cells::Kind::bytes || cells.width > 8) {
    by_text([&](std::int64_t row) { return std::string_view(cells.as<char>() + row * cells.width, cells.width); });
  } else {
    with_integers(cells, [&](const auto* values) {
      const auto bits_of = [values](std::int32_t, std::int32_t row) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, values + row, sizeof *values);
        return bits;
      };
      number(cells, rows, bits_of, kKeysAreExact);
    });
  }
  texts_.clear();
  ends_.assign(1, 0);
  for (const std::int32_t at : firsts_) {
    append_text(cells, rows[at], texts_);
    ends_.push_back(texts_.size());
  }
}

void BatchDictionary::respell(std::string (*spell)(std::string_view)) {
  std::string texts;
  std::vector<std::size_t> ends = {0};
  for (int category = 0; category < size(); ++category) ends.push_back(texts.append(spell(text(category))).size());
  texts_ = std::move(texts);
  ends_ = std::move(ends);
}

void BatchDictionary::cross(const BatchDictionary& left, const BatchDictionary& right, const Rows& rows) {
  const auto pair_at = [firsts = left.codes_.data(), seconds = right.codes_.data(), width = right.size()](
                           std::int32_t at, std::int32_t) {
    return static_cast<std::uint64_t>(firsts[at]) * width + seconds[at];
  };
  if (const auto pairs = static_cast<std::size_t>(left.size()) * right.size(); pairs <= rows.size()) {
    number_directly(rows, pairs, pair_at);
  } else {
    number({}, rows, pair_at, kKeysAreExact);
  }
  texts_.clear();
  ends_.assign(1, 0);
  for (const std::int32_t at : firsts_) {
    const std::string_view last = right.text(right.codes_[at]);
    const auto length = static_cast<std::uint32_t>(last.size());
    texts_.append(left.text(left.codes_[at]))
        .append(last)
        .append(reinterpret_cast<const char*>(&length), sizeof length);
    ends_.push_back(texts_.size());
  }
}

std::vector<std::string_view> BatchDictionary::uncross(std::string_view key, std::size_t columns) {
  std::vector<std::string_view> texts(columns);
  for (std::size_t column = columns - 1; column > 0; --column) {
    std::uint32_t length = 0;
    std::memcpy(&length, key.data() + key.size() - sizeof length, sizeof length);
    texts[column] = key.substr(key.size() - sizeof length - length, length);
    key.remove_suffix(sizeof length + length);
  }
  texts[0] = key;
  return texts;
}

}  // namespace scoresweep::detail
