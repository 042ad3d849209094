#pragma once

#include <functional>
#include <vector>

#include "cluster/coordinator.hpp"
#include "cluster/messages.hpp"

namespace scoresweep::detail {

/// Rows that have been dealt to a cluster's parts. All ranges of all models are swept in one pass for each cut, which
/// a census of every range makes possible: it says where each starts.
class ClusterSource : public RowSource {
 public:
  ClusterSource(Cluster& cluster, const Layout& layout);

  Census load(Cut cut) override;
  Answers measure(const Questions& questions) override;

 private:
  template <class T>
  using ByRange = std::vector<std::vector<T>>;  // within each model

  void ask(Order order, const std::function<void(Reply&)>& take);
  [[nodiscard]] const Census& census_of(std::size_t model, std::size_t range) const;
  /// Ranges of one score, and empty ones, are answered from their census.
  [[nodiscard]] bool needs_sweep(std::size_t model, std::size_t range) const;

  Cluster& cluster_;
  const Layout& layout_;
  ByRange<std::vector<Census>> censuses_;  // overall, then by each slicing
  Cut cut_;
  Census whole_;
};

}  // namespace scoresweep::detail
