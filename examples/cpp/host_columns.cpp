// Two models on the same rows, from ordinary vectors.
#include <cmath>
#include <iostream>
#include <vector>

#include <scoresweep/scoresweep.hpp>

int main() try {
  namespace ss = scoresweep;
  const std::vector<int> labels = {0, 0, 1, 1};
  const std::vector<float> current = {0.1F, 0.4F, 0.35F, 0.8F};
  const std::vector<float> candidate = {0.2F, 0.1F, 0.7F, 0.9F};

  ss::Evaluator evaluator;
  const ss::Report report =
      evaluator.evaluate({.labels = ss::column(labels),
                          .models = {{"current", ss::column(current)}, {"candidate", ss::column(candidate)}}},
                         {.at = {{"recall=1"}}, .prevalence = {0.01}});

  for (const char* model : {"current", "candidate"}) {
    std::cout << model << ": ROC-AUC " << report.metric("roc_auc", model).value_or(NAN)
              << ", precision at 1% positives " << report.metric("precision@recall=1", model, 0.01).value_or(NAN)
              << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
