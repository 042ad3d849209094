// The threads of a block, as fibers.
#undef _FORTIFY_SOURCE  // which forbids a jump to another stack

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

#include "emulator.hpp"

namespace scoresweep::emulator {
namespace {

constexpr int kMostThreads = 1024;

struct Fiber {
  ucontext_t context;
  std::jmp_buf resume;
  bool started = false;
  bool finished = false;
};

Fiber scheduler;
std::array<Fiber, kMostThreads> fibers;
const std::function<void()>* running_kernel = nullptr;
std::byte* shared = nullptr;

/// `swapcontext` makes a system call each time, so it only starts a fiber, unless AddressSanitizer must follow along.
void pass(Fiber& from, Fiber& to) {
#ifndef __SANITIZE_ADDRESS__
  from.started = true;
  if (_setjmp(from.resume) != 0) return;
  if (to.started) _longjmp(to.resume, 1);
#endif
  swapcontext(&from.context, &to.context);
}

void run_kernels_for_ever() {
  for (;;) {
    (*running_kernel)();
    fibers[threadIdx.x].finished = true;
    barrier();
  }
}

bool make_fibers() {
  constexpr std::size_t kStackBytes = (32 << 10) + 320;  // uneven, so that the stacks do not share cache sets
  static const auto stacks = std::make_unique_for_overwrite<std::byte[]>(kMostThreads * kStackBytes);
  std::byte* stack = stacks.get();
  for (Fiber& fiber : fibers) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {.ss_sp = std::exchange(stack, stack + kStackBytes), .ss_size = kStackBytes};
    makecontext(&fiber.context, run_kernels_for_ever, 0);
  }
  return true;
}

/// Upwards, downwards or shuffled.
std::vector<unsigned> some_order(unsigned count) {
  static std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): tests repeat
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto kind = random() % 3;
  if (kind == 1) std::ranges::reverse(order);
  if (kind == 2) std::ranges::shuffle(order, random);
  return order;
}

void run_block(std::size_t shared_size) {
  std::vector<std::byte> memory(shared_size + 1, std::byte{0xa5});
  shared = memory.data();
  const std::vector<unsigned> order = some_order(blockDim.x);
  for (unsigned finished = 0; finished == 0;) {
    for (const unsigned thread : order) {
      threadIdx = {thread, 0, 0};
      pass(scheduler, fibers[thread]);
      finished += std::exchange(fibers[thread].finished, false) ? 1 : 0;
    }
    if (finished != 0 && finished != blockDim.x) throw std::logic_error("only some threads came to a barrier");
  }
  if (memory.back() != std::byte{0xa5}) throw std::logic_error("a block wrote past its shared memory");
}

}  // namespace

void barrier() { pass(fibers[threadIdx.x], scheduler); }

void* shared_bytes() { return shared; }

void run_grid(dim3 grid, int threads, std::size_t shared_size, const std::function<void()>& kernel) {
  if (grid.x == 0 || grid.x >= 1U << 31 || grid.y == 0 || grid.y > 65'535 || threads > kMostThreads ||
      shared_size > static_cast<std::size_t>(state.device.shared_per_block)) {
    throw std::logic_error("the device would refuse this launch");
  }
  [[maybe_unused]] static const bool made = make_fibers();
  running_kernel = &kernel;
  gridDim = {grid.x, grid.y, 1};
  blockDim = {static_cast<unsigned>(threads), 1, 1};
  for (const unsigned block : some_order(grid.x * grid.y)) {
    blockIdx = {block % grid.x, block / grid.x, 0};
    run_block(shared_size);
  }
}

}  // namespace scoresweep::emulator
