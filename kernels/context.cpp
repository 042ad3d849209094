#include "context.hpp"

#include <cstring>
#include <utility>

namespace scoresweep::detail::gpu {

std::byte* Context::room_in_mailbox(std::int64_t bytes) {
  if (mailbox_used_ + bytes > kMailboxBytes) return nullptr;
  return mailbox_.get() + std::exchange(mailbox_used_, round_up(mailbox_used_ + bytes, 64));
}

void Context::copy_and_wait(void* to, const void* from, std::int64_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));
}

const void* Context::send_bytes(const void* host, std::int64_t bytes) {
  if (bytes == 0) return nullptr;
  auto* device = scratch.take<std::byte>(bytes);
  if (std::byte* room = room_in_mailbox(bytes)) {
    check(cudaMemcpyAsync(device, std::memcpy(room, host, bytes), bytes, cudaMemcpyDefault, stream));
  } else {
    copy_and_wait(device, host, bytes);
  }
  return device;
}

void Context::fetch_bytes(void* host, const void* device, std::int64_t bytes) {
  if (bytes == 0) return;
  if (std::byte* room = room_in_mailbox(bytes)) {
    check(cudaMemcpyAsync(room, device, bytes, cudaMemcpyDefault, stream));
    deliveries_.push_back({host, room, bytes});
  } else {
    copy_and_wait(host, device, bytes);
  }
}

void Context::wait() {
  check(cudaStreamSynchronize(stream));
  for (const auto& [host, arrived, bytes] : deliveries_) std::memcpy(host, arrived, bytes);
  deliveries_.clear();
  mailbox_used_ = 0;
}

void Context::abandon() noexcept {
  cudaStreamSynchronize(stream);
  deliveries_.clear();
  mailbox_used_ = 0;
}

}  // namespace scoresweep::detail::gpu
