#include "ingest/dropped.hpp"

#include <fmt/format.h>

#include <cmath>

#include "metrics/values.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {

Dropped::Mean Dropped::mean_of(const Column& scores, const Rows& rows) {
  return with_reader(scores, [&](auto score_at) {
    Mean mean;
    for (const std::int32_t row : rows) {
      const auto score = static_cast<double>(score_at(row));
      if (std::isfinite(score)) mean = {mean.sum + score, mean.count + 1};
    }
    return mean;
  });
}

void Dropped::add(std::span<const Model> models, const Rows& kept, const Rows& dropped) {
  std::vector<Comparison> own;
  for (const Model& model : models)
    own.push_back({model.name, mean_of(model.scores, kept), mean_of(model.scores, dropped)});

  const std::scoped_lock lock(mutex_);
  kept_ += std::ssize(kept);
  dropped_ += std::ssize(dropped);
  const auto merge = [](Mean& total, const Mean& part) { total = {total.sum + part.sum, total.count + part.count}; };
  for (std::size_t index = 0; index < comparisons_.size(); ++index) {
    merge(comparisons_[index].kept, own[index].kept);
    merge(comparisons_[index].dropped, own[index].dropped);
  }
  if (comparisons_.empty()) comparisons_ = std::move(own);
}

std::vector<Note> Dropped::notes() const {
  if (dropped_ == 0) return {};
  const double percent = 100 * static_cast<double>(dropped_) / static_cast<double>(dropped_ + kept_);
  std::vector<Note> notes = {{fmt::format("--drop-missing left out {} of {} rows ({:.3g}%)", with_commas(dropped_),
                                          with_commas(dropped_ + kept_), percent)}};
  const auto value = [](const Mean& mean) { return static_cast<double>(mean.sum / mean.count); };
  for (const auto& [model, kept, dropped] : comparisons_) {
    if (dropped.count == 0 || kept.count == 0) continue;
    notes.push_back({fmt::format("the mean {} is {:.4g} in the dropped rows that have one ({}), and {:.4g} in the rest",
                                 compared_, value(dropped), with_commas(dropped.count), value(kept)),
                     model});
  }
  if (notes.size() == 1) notes.front().message += ", which have no scores to compare with the rest";
  return notes;
}

}  // namespace scoresweep::detail
