#include "contenders.hpp"
#include "emulator.hpp"

namespace scoresweep::detail {
namespace {

using enum Builder;

constexpr std::int64_t kAny = INT64_MAX;

Contender on(const emulator::Device& device, std::int64_t most_rows, const std::string& name = {},
             std::unique_ptr<Backend> (*make)(Workers&) = nullptr) {
  return {.name = name, .make = make, .most_rows = most_rows, .set_up = [device] { emulator::state.device = device; }};
}

std::vector<Contender> contenders() {
  std::vector<Contender> all = {on(emulator::kH100, kAny, "H100Resident", make_resident_backend),
                                on(emulator::kTiny, 21'000, "TinyPinned", make_pinned_backend)};
  for (const auto& more : {gpu_contenders("H100", {general, rank, split}, on(emulator::kH100, 50'000)),
                           gpu_contenders("T4", {rank, block, count}, on(emulator::kT4, 50'000)),
                           gpu_contenders("Tiny", {rank}, on(emulator::kTiny, 50'000))}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(Emulated, Parity, testing::ValuesIn(contenders()), name_of_contender);
INSTANTIATE_TEST_SUITE_P(Emulated, LargeInputs,
                         testing::Values(on(emulator::kH100, kAny, "H100Resident", make_resident_backend),
                                         gpu_contenders("T4", {automatic}, on(emulator::kT4, kAny)).front(),
                                         on(emulator::kTiny, kAny, "TinyPinned", make_pinned_backend)),
                         name_of_contender);

}  // namespace
}  // namespace scoresweep::detail
