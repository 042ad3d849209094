#include "report/report_index.hpp"

#include <algorithm>

#include "report/flat_slices.hpp"

namespace scoresweep::detail {

TableIndex::TableIndex(const Report& report, std::string_view name) : table_(report.find(name)) {
  const Table& summary = report.tables.front();
  if (table_ == nullptr || summary.size() == 0) return;
  while (summary.has("scenario") && scenarios_ < summary.size() && summary.number(scenarios_, "scenario")) ++scenarios_;
  while (slices_ * scenarios_ < summary.size() && !summary.slice(slices_ * scenarios_).empty()) ++slices_;
  models_ = summary.size() / (slices_ * scenarios_);
  if (!table_->has("scenario")) scenarios_ = 1;
  keys_ = table_->size() / (models_ * slices_ * scenarios_);
  if (table_->has("class") || table_->has("actual")) find_starts(summary);
}

void TableIndex::find_starts(const Table& subjects) {
  starts_.push_back(0);
  for (std::int64_t subject = 0; subject < subjects.size(); ++subject) {
    const Value model = subjects.cell(subject, "model");
    const Value slice = subjects.cell(subject, "slice");
    std::int64_t end = starts_.back();
    while (end < table_->size() && table_->cell(end, "slice") == slice && table_->cell(end, "model") == model) ++end;
    starts_.push_back(end);
  }
}

bool put_series_in_order(std::vector<std::int64_t>& slices, const TableIndex& table) {
  const auto series = std::ranges::stable_partition(
      slices, [&](std::int64_t slice) { return !is_in_series(table.slice({0, slice + 1})); });
  std::ranges::sort(series);
  return !series.empty();
}

}  // namespace scoresweep::detail
