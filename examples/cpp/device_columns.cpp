// Scores that are already on the GPU, evaluated in place on the stream that made them.
#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <vector>

#include <scoresweep/scoresweep.hpp>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
T* upload(const std::vector<T>& values, cudaStream_t stream) {
  void* copy = nullptr;
  check(cudaMalloc(&copy, values.size() * sizeof(T)));
  check(cudaMemcpyAsync(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice, stream));
  return static_cast<T*>(copy);
}

}  // namespace

int main() try {
  namespace ss = scoresweep;
  if (const ss::Hardware machine = ss::hardware(); machine.gpus.empty()) {
    std::cout << "no GPU: " << machine.why_no_gpu << '\n';
    return 0;
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  std::uint8_t* labels = upload<std::uint8_t>({0, 0, 1, 1}, stream);
  float* scores = upload<float>({0.1F, 0.4F, 0.35F, 0.8F}, stream);

  ss::Evaluator evaluator;  // keep it between calls, so that they reuse its memory
  const ss::Dataset dataset{ss::device_column(labels, 4), {{"model", ss::device_column(scores, 4)}}};
  const ss::Report report = evaluator.evaluate(dataset, ss::Request::areas_only(), stream);
  std::cout << "ROC-AUC " << report.metric("roc_auc").value_or(NAN) << " on the " << report.settings.device << '\n';

  check(cudaFree(labels));
  check(cudaFree(scores));
  check(cudaStreamDestroy(stream));
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
