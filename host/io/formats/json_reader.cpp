// Reads JSON Lines, with simdjson.
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <scoresweep/error.hpp>

#include "ingest/row_error.hpp"
#include "io/formats/byte_stream.hpp"
#include "io/formats/reader.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// Some columns of a block of JSON Lines, up to its first bad row. Every cell is text as it was written, so a key may
/// hold a number in one line and a string in the next.
struct JsonRows {
  /// The slot of a key, or -1.
  using SlotOf = std::function<int(const Field&)>;

  /// `text` is that of a TextBlock, and has to outlive this. Only `list_slots` take arrays.
  JsonRows(std::string_view text, std::size_t slots, const SlotOf& slot_of, std::span<const int> list_slots = {});

  std::int64_t size = 0;
  std::vector<std::vector<std::string_view>> columns;
  std::vector<Field> fields;  ///< every key in the block
  std::optional<BadRow> bad;
  std::deque<std::string> unescaped;  ///< the text of cells that differ from what was written
};

namespace json = simdjson::ondemand;

static_assert(TextBlock::kPadding >= simdjson::SIMDJSON_PADDING);

constexpr int kDeepest = 32;

/// A key, with those that have been seen inside it.
struct Key {
  std::string_view written{};  // with its escapes
  Field field{};
  int slot = -1;
  std::int64_t last_row = -1;
  bool has_values = false;  // other than null and objects
  Key* next = nullptr;      // the one that followed it last time, which is nearly always the one to follow again
  Key* first = nullptr;
  std::unordered_map<std::string, Key*> inside{};
};

class Walker {
 public:
  Walker(JsonRows& rows, const JsonRows::SlotOf& slot_of, std::span<const int> list_slots)
      : rows_(rows), slot_of_(slot_of), list_slots_(list_slots) {}

  void add_line(std::string_view line) {
    for (std::vector<std::string_view>& column : rows_.columns) column.emplace_back();
    json::document document = parser_.iterate(line.data(), line.size(), line.size() + TextBlock::kPadding);
    walk(document.get_object(), root_, 0);
    if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    ++rows_.size;
  }

  void list_fields() {
    for (Key& key : keys_) {
      if (key.has_values || key.inside.empty()) rows_.fields.push_back(std::move(key.field));
    }
  }

 private:
  Key& key_of(json::field& member, Key& parent) {
    const std::string_view written = member.escaped_key();
    const std::string name(member.unescaped_key(true).value());
    Key*& key = parent.inside[name];
    if (key == nullptr) {
      key = &keys_.emplace_back();
      key->field = &parent == &root_ ? Field{name} : Field{parent.field.name + '.' + name, Field::Origin::nested};
      key->slot = slot_of_(key->field);
    }
    key->written = written;
    return *key;
  }

  void walk(json::object object, Key& parent, int depth) {
    Key** expected = &parent.first;
    for (auto result : object) {
      json::field member = std::move(result);
      if (*expected == nullptr || (*expected)->written != member.escaped_key()) *expected = &key_of(member, parent);
      Key& key = **expected;
      expected = &key.next;
      json::value& value = member.value();
      const std::string_view token = value.raw_json_token();
      if (key.slot >= 0) {
        take(key, value, token);
      } else if (token.starts_with('{')) {
        if (depth < kDeepest) walk(value.get_object(), key, depth + 1);
      } else if (!token.starts_with('n')) {
        key.has_values = true;
        key.field.is_list = key.field.is_list || token.starts_with('[');
        key.field.readable = key.field.readable && !token.starts_with('[');
      }
    }
  }

  void take(Key& key, json::value& value, std::string_view token) {
    const bool is_list = token.starts_with('[');
    if (token.starts_with('{') || (is_list && std::ranges::count(list_slots_, key.slot) == 0)) {
      throw BadRow(fmt::format("column {} holds a list or an object, not one value", in_quotes(key.field.name)),
                   "name a field inside an object as out.score, and an item of a list as p.1");
    }
    if (std::exchange(key.last_row, rows_.size) == rows_.size) {
      throw BadRow(fmt::format("the key {} is there twice", in_quotes(key.field.name)), "keep one of them");
    }
    key.has_values = true;
    rows_.columns[key.slot].back() =
        is_list ? trim(value.raw_json().value()) : text_of(value, token.back() > ' ' ? token : trim(token));
  }

  std::string_view text_of(json::value& value, std::string_view token) {
    if (token.starts_with('"')) {
      if (token.find('\\') == std::string_view::npos) return token.substr(1, token.size() - 2);
      return rows_.unescaped.emplace_back(value.get_string(true).value());
    }
    // NaN and Infinity are not JSON, but Python writes them.
    if (token == "null" || token == "NaN") return {};
    if (token[0] == '-' || (token[0] >= '0' && token[0] <= '9')) return token;
    if (token == "true" || token == "false" || token == "Infinity") return token;
    throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }

  JsonRows& rows_;
  const JsonRows::SlotOf& slot_of_;
  std::span<const int> list_slots_;
  json::parser parser_;
  Key root_;
  std::deque<Key> keys_;
};

BadRow explain(simdjson::error_code code, std::string_view line) {
  if (code == simdjson::MEMALLOC) throw std::bad_alloc();
  if (code == simdjson::UTF8_ERROR) return {"the line is not UTF-8", "save the file with the encoding UTF-8"};
  return {fmt::format("the line is not one whole JSON object: {}", in_quotes(line)),
          "it is cut off or corrupt, or the file is not JSON Lines; jq -c . puts each object on a line of its own"};
}

JsonRows::JsonRows(std::string_view text, std::size_t slots, const SlotOf& slot_of, std::span<const int> list_slots)
    : columns(slots) {
  Walker walker(*this, slot_of, list_slots);
  const bool has_returns = text.find('\r') != std::string_view::npos;
  while (!text.empty() && !bad) {
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    const std::size_t end = has_returns ? std::ranges::find_if(text, ends_line) - text.begin() : text.find('\n');
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(end + 1);
    try {
      if (!line.empty()) walker.add_line(line);
    } catch (const simdjson::simdjson_error& error) {
      bad = explain(error.error(), line);
    } catch (const BadRow& row) {
      bad = row;
    }
  }
  walker.list_fields();
}

using FieldId = std::pair<Field::Origin, std::string>;

FieldId id_of(const Field& field) { return {field.origin, field.name}; }

class JsonReader final : public Reader {
 public:
  JsonReader(std::unique_ptr<ByteStream> stream, const std::string& name, const ReadOptions& options)
      : stream_(std::move(stream)), blocks_(*stream_, options.block_bytes) {
    std::string head(stream_->peek(kHeadBytes));
    const bool is_whole = head.size() < kHeadBytes;
    if (is_whole) head += '\n';
    const std::size_t end = after_last_line(head);
    head.append(TextBlock::kPadding, ' ');
    JsonRows rows(std::string_view(head).substr(0, end), 0, [](const Field&) { return -1; });
    if (rows.bad && rows.size == 0) throw InputError(name + ", row 1: " + rows.bad->cause, rows.bad->advice);
    // After a bad row the columns are unknown, and that row is the error to report.
    head_ = {std::move(rows.fields), is_whole && !rows.bad};
    for (const Field& field : head_.fields) slots_[id_of(field)] = -1;
  }

  [[nodiscard]] Header header() const override {
    const std::scoped_lock lock(mutex_);
    Header header = head_;
    for (const auto& [origin, name] : late_) header.fields.push_back({name, origin});
    return header;
  }

  [[nodiscard]] std::int64_t part_bytes() const override { return blocks_.part_bytes(); }
  [[nodiscard]] std::int64_t position() const override { return stream_->position(); }

  void select(const Columns& columns) override {
    blocks_.widen(columns.wanted().size());
    for (int slot = 0; slot < std::ssize(columns.wanted()); ++slot) {
      const Field& field = columns.field(slot);
      sources_.push_back(slot);
      if (field.origin == Field::Origin::added || field.origin == Field::Origin::truth) continue;
      int& first = slots_.try_emplace(id_of(field), -1).first->second;
      if (first < 0) slots_of_late_[fold(field.name)] = first = slot;
      sources_.back() = first;
      if (columns.wanted()[slot].list) list_slots_.push_back(first);
    }
  }

  Part next() override {
    TextBlock block = blocks_.next([](std::span<char> text) { return after_last_line({text.data(), text.size()}); });
    if (block.text.empty()) return {};
    return [this, block = std::move(block)](const Emit& emit) { decode(block.text, emit); };
  }

 private:
  [[nodiscard]] int slot_of(const Field& field) const {
    if (const auto known = slots_.find(id_of(field)); known != slots_.end()) return known->second;
    const auto late = slots_of_late_.find(fold(field.name));
    return late == slots_of_late_.end() ? -1 : late->second;
  }

  void note_late_keys(const std::vector<Field>& fields) {
    constexpr std::size_t kMostLate = 100'000;  // an object may be a map, with new keys in every line
    const std::scoped_lock lock(mutex_);
    for (const Field& field : fields) {
      if (!slots_.contains(id_of(field)) && (late_.size() < kMostLate || slot_of(field) >= 0))
        late_.insert(id_of(field));
    }
  }

  void decode(std::string_view text, const Emit& emit) {
    const JsonRows rows(text, sources_.size(), [this](const Field& field) { return slot_of(field); }, list_slots_);
    if (!head_.complete) note_late_keys(rows.fields);
    std::vector<Cells> columns;
    columns.reserve(sources_.size());
    for (const int slot : sources_) columns.push_back(Cells::of(std::span(rows.columns[slot]).first(rows.size)));
    emit(rows.size, std::move(columns));
    if (rows.bad) throw BadRow(*rows.bad);
  }

  std::unique_ptr<ByteStream> stream_;
  TextBlocks blocks_;
  Header head_;
  std::vector<int> sources_;  // by slot, the first slot with the same key: several may take items of one list
  std::vector<int> list_slots_;
  std::map<FieldId, int> slots_;              // of the keys in the head
  std::map<std::string, int> slots_of_late_;  // by folded name

  mutable std::mutex mutex_;
  std::set<FieldId> late_;
};

}  // namespace

std::unique_ptr<Reader> read_json_lines(std::unique_ptr<ByteStream> stream, const std::string& name,
                                        const ReadOptions& options) {
  return std::make_unique<JsonReader>(std::move(stream), name, options);
}

}  // namespace scoresweep::detail
