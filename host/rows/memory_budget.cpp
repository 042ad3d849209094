#include "rows/memory_budget.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "request/plan.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kAllocationBytes = 16;  // that the heap adds to each block

/// A note is held twice: while its vector grows, and in the table of notes.
constexpr std::int64_t kNoteCopies = 2;
constexpr std::int64_t kUsualNoteBytes = kNoteCopies * (sizeof(Note) + 200);

std::int64_t heap_bytes(const std::string& text) {
  return text.size() > std::string().capacity() ? std::ssize(text) + kAllocationBytes : 0;
}

std::int64_t bytes_of(const Note& note) {
  std::int64_t bytes = sizeof note + heap_bytes(note.message);
  for (const auto* key : {&note.model, &note.rule, &note.class_name}) bytes += *key ? heap_bytes(**key) : 0;
  for (const auto& part : note.slice) {
    bytes += sizeof part + kAllocationBytes + heap_bytes(part.first) + (part.second ? heap_bytes(*part.second) : 0);
  }
  return kNoteCopies * bytes;
}

/// In doubles, since the product of a request's counts may pass any integer.
std::int64_t at_most_huge(double bytes) { return static_cast<std::int64_t>(std::min(bytes, 0x1p60)); }

[[noreturn]] void refuse_results(std::int64_t bytes, std::int64_t memory, std::int64_t models, std::int64_t slices,
                                 std::string_view also_fewer) {
  const std::string where = slices > 0 ? fmt::format(" in {} slices", with_commas(slices)) : "";
  refuse_bytes(bytes, memory,
               fmt::format("the results of {} model{}{}", with_commas(models), models == 1 ? "" : "s", where),
               fmt::format("ask for fewer {}{}{}", also_fewer, slices > 0 ? ", fewer slices of --by" : "",
                           models > 1 ? ", or fewer models at once" : ""));
}

/// What each use is, and how to need less of it.
constexpr std::array<std::array<std::string_view, 2>, 4> kWords{{
    {"the buffers that read these columns", "name fewer columns at once, or write the files in smaller row groups"},
    {"the inputs of --join", "join fewer files or columns at once"},
    {"the ids of --group", "keep fewer groups with --where"},
    {"the labels of --truth", "name only the files that have the labels of these inputs"},
}};

void raise(std::atomic<std::int64_t>& claim, std::int64_t bytes) {
  for (std::int64_t before = claim; before < bytes && !claim.compare_exchange_weak(before, bytes);) continue;
}

}  // namespace

ResultSize::ResultSize(const Request& request)
    : thresholds_(std::ssize(request.grid)), bins_(request.calibration ? request.bins : 0) {
  constexpr std::int64_t kHullVertices = 32;
  constexpr std::int64_t kBootstrapEdges = 128;
  const std::int64_t scenarios = 1 + std::max<std::int64_t>(std::ssize(request.prevalence), request.volume ? 1 : 0);
  const auto carried = std::ranges::count_if(request.thresholds_from, [&](const ChosenThreshold& chosen) {
    return chosen.model == request.thresholds_from.front().model && !chosen.scenario;
  });
  const std::int64_t rules = std::ssize(rules_of(request));
  points_ = scenarios * (rules + carried);
  const std::int64_t areas = 3 + std::ssize(request.max_fpr) + scenarios * (2 + 3 * std::ssize(request.min_recall)) +
                             (scenarios - 1) * 3 * (1 + std::ssize(request.min_recall));
  sweep_bytes_ = sizeof(FixedSums) + areas * sizeof(Mean) + (thresholds_ + points_) * sizeof(Counts) +
                 (request.per_slice_thresholds ? (scenarios + 1) * rules * sizeof(BestPoint) : 0) +
                 (request.hull ? kHullVertices * sizeof(Counts) : 0);
  if (request.uncertainty.may_resample()) sweep_bytes_ += kBootstrapEdges * sizeof(BestPoint);
  if (request.calibration) {
    sweep_bytes_ += (bins_ * kMoments + Binning{request.bins, request.logits}.tiers()) * sizeof(FixedSums);
  }
}

// Rows that wait on disk are swept range by range, and a range's results take as much as one more model's.
std::int64_t ResultSize::bytes(std::int64_t models, std::int64_t slices) const {
  const double each_slice = static_cast<double>(models + 1) * static_cast<double>(sweep_bytes_) + kSliceBytes;
  return at_most_huge(static_cast<double>(slices + 1) * each_slice);
}

std::int64_t ResultSize::most_bytes(std::int64_t models, std::int64_t slices) const {
  const std::int64_t notes = points_ + (thresholds_ > 0 ? 2 : 0) + (bins_ > 0 ? 3 : 0);
  return bytes(models, slices) +
         at_most_huge(static_cast<double>(slices + 1) * static_cast<double>(models * notes + 1) * kUsualNoteBytes);
}

void ResultSize::check(std::int64_t models, std::int64_t slices, std::int64_t memory) const {
  const std::int64_t needed = bytes(models, slices);
  if (needed <= room_in(memory)) return;
  const std::int64_t by_bins = bins_ * kMoments * 2;  // in the unit of one threshold's counts
  refuse_results(needed, memory, models, slices,
                 thresholds_ > std::max(by_bins, points_)
                     ? fmt::format("thresholds than the {} of --grid", with_commas(thresholds_))
                 : by_bins > points_ ? fmt::format("than {} --bins", with_commas(bins_))
                                     : "rules or scenarios");
}

std::int64_t count_slices(const std::vector<Slicing>& slicings) {
  std::int64_t slices = 0;
  for (const Slicing& slicing : slicings) slices += std::ssize(slicing.slices);
  return slices;
}

void ResultMemory::add(std::int64_t bytes) {
  used += bytes;
  if (used > room_in(memory)) refuse_results(used, memory, models, slices, "rules of --at");
}

void ResultMemory::add(std::span<const Note> notes) {
  for (const Note& note : notes) add(bytes_of(note));
}

MemoryBudget::MemoryBudget(std::int64_t memory, const Request* request) : memory_(memory) {
  if (request != nullptr) result_size_.emplace(*request);
}

void MemoryBudget::claim(Use use, std::int64_t bytes) {
  constexpr std::int64_t kUsualReader = 32 << 20;  // which the program's reserve holds
  raise(claims_[static_cast<std::size_t>(use)], use == Use::reader ? bytes - kUsualReader : bytes);
  if (claimed() <= room_in(memory_)) return;
  const auto& [what, less] = kWords[std::ranges::max_element(claims_, std::less<std::int64_t>()) - claims_.begin()];
  refuse_bytes(claimed(), memory_, what, less);
}

void MemoryBudget::claim_results(std::int64_t models, std::int64_t slices) {
  if (!result_size_) return;
  result_size_->check(models, slices, memory_);
  raise(results_, result_size_->most_bytes(models, slices));
}

std::int64_t MemoryBudget::claimed() const { return std::accumulate(claims_.begin(), claims_.end(), std::int64_t{0}); }

// The uses end with the reading, before there are any results.
std::int64_t MemoryBudget::for_rows() const {
  return left_for_rows(memory_, std::max<std::int64_t>(claimed(), results_));
}

}  // namespace scoresweep::detail
