#pragma once

#include <functional>
#include <string>
#include <vector>

#include "parity.hpp"

namespace scoresweep::detail {

class LargeInputs : public Parity {};

/// Skips the test if there is no GPU, or fails it under SCORESWEEP_REQUIRE_GPU=1.
void need_gpu();

/// The GPU back end with each of these builders forced.
std::vector<Contender> gpu_contenders(const std::string& device, const std::vector<Builder>& builders,
                                      const Contender& settings);

/// The GPU back end, given a batch's columns in device memory, laid out as they were, on a stream of its own.
std::unique_ptr<Backend> make_resident_backend(Workers& workers);

/// The same with the columns in pinned memory.
std::unique_ptr<Backend> make_pinned_backend(Workers& workers);

}  // namespace scoresweep::detail
