#include "arena.hpp"

#include <algorithm>

namespace scoresweep::detail::gpu {
namespace {

constexpr std::int64_t kAlignment = 256;

}  // namespace

void Arena::reset(std::int64_t bytes) {
  used_ = 0;
  overflow_.clear();
  if (has_room(bytes)) return;
  *this = {};
  memory_ = allocate_on_device(bytes + kSlack);
  capacity_ = bytes + kSlack;
}

void* Arena::take_bytes(std::int64_t bytes) {
  const std::int64_t padded = round_up(std::max<std::int64_t>(bytes, 1), kAlignment);
  if (used_ + padded > capacity_) return overflow_.emplace_back(allocate_on_device(padded)).get();
  used_ += padded;
  return memory_.get() + (used_ - padded);
}

}  // namespace scoresweep::detail::gpu
