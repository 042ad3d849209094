#include "report/report_index.hpp"

namespace scoresweep::detail {

TableIndex::TableIndex(const Report& report, std::string_view name) : table_(report.find(name)) {
  const Table& summary = report.tables.front();
  if (table_ == nullptr || summary.size() == 0) return;
  while (scenarios_ < summary.size() && summary.number(scenarios_, "scenario")) ++scenarios_;
  while (slices_ * scenarios_ < summary.size() && !summary.slice(slices_ * scenarios_).empty()) ++slices_;
  models_ = summary.size() / (slices_ * scenarios_);
  if (!table_->has("scenario")) scenarios_ = 1;
  keys_ = table_->size() / (models_ * slices_ * scenarios_);
}

}  // namespace scoresweep::detail
