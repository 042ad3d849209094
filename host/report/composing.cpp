#include "report/composing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "report/figures.hpp"
#include "report/flat_slices.hpp"
#include "report/unicode.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kMostNotes = 10;
constexpr std::size_t kMostNamesInNote = 3;
constexpr int kLongestMention = 48;

/// The distinct values that one key takes over equal notes.
class Mentions {
 public:
  void add(const std::string& name) {
    if (seen_.insert(name).second && first_.size() < kMostNamesInNote) first_.push_back(mention(name));
  }

  void append_to(std::vector<std::string>& phrases, std::string_view noun) const {
    if (first_.empty()) return;
    const auto more = static_cast<std::int64_t>(seen_.size() - first_.size());
    phrases.push_back(fmt::format("{}{} {}{}", noun, seen_.size() == 1 ? "" : plural_ending(noun),
                                  fmt::join(first_, ", "),
                                  more == 0 ? "" : fmt::format(" and {} more", with_commas(more))));
  }

 private:
  std::unordered_set<std::string> seen_;
  std::vector<std::string> first_;
};

struct EqualNotes {
  std::string_view message;
  bool overall;
  Mentions models{}, slices{}, scenarios{}, classes{}, rules{};
  bool as_observed = false;

  void add(const Note& note) {
    if (note.model) models.add(*note.model);
    if (!overall) slices.add(slice_name(note.slice));
    if (note.scenario) scenarios.add(plain_percent(note.scenario));
    if (note.class_name) classes.add(*note.class_name);
    if (note.rule) rules.add(*note.rule);
    as_observed |= !note.scenario;
  }

  [[nodiscard]] std::string sentence(bool name_models) const {
    std::vector<std::string> keys;
    if (name_models) models.append_to(keys, "model");
    slices.append_to(keys, "slice");
    if (!as_observed) scenarios.append_to(keys, "prevalence");
    classes.append_to(keys, "class");
    rules.append_to(keys, "rule");
    return keys.empty() ? std::string(message) : fmt::format("{} ({})", message, fmt::join(keys, "; "));
  }
};

/// A readable document leaves these rows out, so their notes would only puzzle.
bool is_on_hidden_rows(const Note& note) {
  const auto mentions = [&](std::string_view rows) { return note.message.find(rows) != std::string::npos; };
  return mentions("the samples average") || mentions("an empty calibration bin");
}

/// Those about the overall result come first, and apart from equal ones about slices.
std::vector<EqualNotes> gather(const std::vector<Note>& notes, Length length) {
  std::vector<EqualNotes> gathered;
  for (const bool overall : {true, false}) {
    std::unordered_map<std::string_view, std::size_t> places;
    for (const Note& note : notes) {
      if (note.slice.empty() != overall || note.leads || (length == Length::readable && is_on_hidden_rows(note)))
        continue;
      const auto [place, is_new] = places.try_emplace(note.message, gathered.size());
      if (is_new) gathered.push_back({note.message, overall});
      gathered[place->second].add(note);
    }
  }
  return gathered;
}

}  // namespace

std::int64_t shown_of(std::int64_t count, std::int64_t room, Length length) {
  return length == Length::complete ? count : std::min(count, std::max<std::int64_t>(room, 1));
}

void add_aside(Document& document, std::string text, std::string_view hint) {
  const bool hinted = std::ranges::any_of(document, [&](const Block& block) {
    const auto* paragraph = std::get_if<Paragraph>(&block);
    return paragraph != nullptr && paragraph->text.ends_with(hint);
  });
  if (!hinted) text += hint;
  if (!text.empty()) document.emplace_back(Paragraph{std::move(text), Paragraph::Tone::aside});
}

void add_omissions(Document& document, const std::vector<Portion>& portions) {
  std::vector<std::string> phrases;
  for (const auto& [shown, count, noun] : portions) {
    if (shown < count) phrases.push_back(fmt::format("{} of {}", with_commas(count - shown), counted(count, noun)));
  }
  if (phrases.empty()) return;
  add_aside(document, fmt::format("Left out: {}.", fmt::join(phrases, ", ")),
            " --all shows them, and --out DIR saves them.");
}

std::string mention(std::string_view name) { return shorten(printable(name), kLongestMention); }

void add_files(Document& document, const Settings& settings, Length length) {
  const std::vector<std::string>& passed_over = settings.passed_over;
  if (settings.files_read <= 1 && passed_over.empty()) return;
  std::string text = fmt::format("Read {}.", counted(settings.files_read, "file"));
  const std::int64_t shown = passed_over.empty() ? 0 : shown_of(std::ssize(passed_over), kMostNamesInNote, length);
  for (std::int64_t at = 0; at < shown; ++at) text += (at == 0 ? " Passed over: " : ", ") + mention(passed_over[at]);
  if (const std::int64_t more = std::ssize(passed_over) - shown; more > 0) {
    text += fmt::format(" and {} more, which --all lists", with_commas(more));
  }
  document.emplace_back(Paragraph{shown > 0 ? text + '.' : text, Paragraph::Tone::aside});
}

void add_leading_notes(Document& document, const std::vector<Note>& notes) {
  for (const Note& note : notes) {
    if (!note.leads) continue;
    std::string sentence = note.message + '.';
    sentence.front() = static_cast<char>(std::toupper(sentence.front()));
    document.emplace_back(Paragraph{std::move(sentence), Paragraph::Tone::warning});
  }
}

void add_notes(Document& document, const std::vector<Note>& notes, bool name_models, Length length) {
  const std::vector<EqualNotes> gathered = gather(notes, length);
  if (gathered.empty()) return;
  const std::int64_t shown = shown_of(std::ssize(gathered), kMostNotes, length);
  document.emplace_back(Heading{"Notes"});
  for (const EqualNotes& equal : std::span(gathered).first(shown)) {
    document.emplace_back(Paragraph{equal.sentence(name_models), Paragraph::Tone::warning});
  }
  add_omissions(document, {{shown, std::ssize(gathered), "note"}});
}

}  // namespace scoresweep::detail
