// Composes the report of `classes`.
#pragma once

#include <scoresweep/classes.hpp>
#include <scoresweep/report.hpp>

#include "report/composing.hpp"
#include "report/document.hpp"
#include "report/report_index.hpp"

namespace scoresweep::detail {

struct ClassTables {
  explicit ClassTables(const Report& report);

  TableIndex overall, averages, classes, cells;
  std::vector<std::int64_t> ranking;  ///< models by macro F1, best first

  /// By F1. Of equally weak classes, the larger matters more.
  [[nodiscard]] std::vector<RowKey> weakest_classes(std::int64_t model) const;
  /// By macro F1, and counted from 0 after the overall one.
  [[nodiscard]] std::vector<std::int64_t> weakest_slices(std::int64_t model, std::int64_t most = INT64_MAX) const;
  [[nodiscard]] std::vector<RowKey> commonest_confusions(std::int64_t model) const;

  /// For multilabel scores, says at which thresholds the labels are predicted.
  void add_thresholds(Document& document, const ClassRequest& request) const;
};

/// The report that `request` gave, for people to read.
Document class_document(const Report& report, const ClassRequest& request, Length length);

}  // namespace scoresweep::detail
