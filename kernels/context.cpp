#include "context.hpp"

#include <cstring>

namespace scoresweep::detail::gpu {

void Context::fetch_bytes(void* host, const void* device, std::int64_t bytes) {
  if (bytes == 0) return;
  const std::int64_t offset = deliveries_.empty() ? 0 : deliveries_.back().offset + deliveries_.back().bytes;
  const bool fits = offset + bytes <= kMailboxBytes;
  check(cudaMemcpyAsync(fits ? mailbox_.get() + offset : host, device, bytes, cudaMemcpyDefault, stream));
  if (fits) deliveries_.push_back({host, offset, bytes});
}

void Context::wait() {
  check(cudaStreamSynchronize(stream));
  for (const auto& [host, offset, bytes] : deliveries_) std::memcpy(host, mailbox_.get() + offset, bytes);
  deliveries_.clear();
}

void Context::abandon() noexcept {
  cudaStreamSynchronize(stream);
  deliveries_.clear();
}

}  // namespace scoresweep::detail::gpu
