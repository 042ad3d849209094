// The CUDA runtime calls that the back end makes.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <stdexcept>

#include "emulator.hpp"

// NOLINTBEGIN(readability-identifier-naming): CUDA chose these names
struct CUstream_st {
  std::deque<std::function<void()>> queue;
  std::size_t done = 0;

  [[nodiscard]] std::size_t issued() const { return done + queue.size(); }

  void run_until(std::size_t count) {
    if (done >= count) return;
    const scoresweep::emulator::DeviceAccess access;
    for (; done < count; ++done, queue.pop_front()) queue.front()();
  }
};

struct CUevent_st {
  CUstream_st* stream = nullptr;
  std::size_t position = 0;

  void reach() const {
    if (stream != nullptr) stream->run_until(position);
  }
};
// NOLINTEND(readability-identifier-naming)

namespace scoresweep::emulator {
namespace {

struct Allocation {
  std::size_t bytes;
  cudaMemoryType type;
};

thread_local int current_device = 0;
int accesses = 0;
std::map<const char*, Allocation, std::greater<>> allocations;
std::map<cudaStream_t, std::unique_ptr<CUstream_st>> streams;

CUstream_st& stream_of(cudaStream_t stream) {
  if (stream == nullptr && !streams.contains(nullptr)) streams[nullptr] = std::make_unique<CUstream_st>();
  return *streams.at(stream);
}

void drain(cudaStream_t stream) { stream_of(stream).run_until(stream_of(stream).issued()); }

void drain_all() {
  for (const auto& [handle, stream] : streams) drain(handle);
}

cudaMemoryType type_of_range(const void* start, std::size_t bytes) {
  const auto* first = static_cast<const char*>(start);
  const auto found = allocations.lower_bound(first);
  if (found == allocations.end() || first >= found->first + found->second.bytes) return cudaMemoryTypeUnregistered;
  if (first + bytes > found->first + found->second.bytes) throw std::logic_error("a copy runs past its allocation");
  return found->second.type;
}

void protect_device_memory(int protection) {
  for (const auto& [start, allocation] : allocations) {
    if (allocation.type == cudaMemoryTypeDevice) mprotect(const_cast<char*>(start), allocation.bytes, protection);
  }
}

/// Does the work of a call, unless it is this call's turn to fail.
template <class Work>
cudaError_t call(Work work) {
  if (state.calls_until_failure-- == 0) return cudaErrorLaunchFailure;
  work();
  return cudaSuccess;
}

cudaError_t allocate(void** memory, std::size_t bytes, cudaMemoryType type, std::int64_t& total) {
  return call([&] {
    state.started.set(current_device);
    *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*memory == MAP_FAILED) throw std::bad_alloc();
    std::memset(*memory, 0xa5, bytes);
    if (type == cudaMemoryTypeDevice) mprotect(*memory, bytes, PROT_NONE);
    allocations[static_cast<char*>(*memory)] = {bytes, type};
    total += static_cast<std::int64_t>(bytes);
    state.most_allocated = std::max(state.most_allocated, state.allocated);
    ++state.allocations;
  });
}

cudaError_t release(void* memory, std::int64_t& total) {
  drain_all();
  state.started.set(current_device);
  const std::size_t bytes = allocations.extract(static_cast<char*>(memory)).mapped().bytes;
  total -= static_cast<std::int64_t>(bytes);
  munmap(memory, bytes);
  return cudaSuccess;
}

int attribute_of(const Device& device, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrMultiProcessorCount: return device.multiprocessors;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return device.threads_per_multiprocessor;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return device.shared_per_multiprocessor;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return device.shared_per_block;
    case cudaDevAttrReservedSharedMemoryPerBlock: return device.shared_per_multiprocessor - device.shared_per_block;
    default: throw std::logic_error("the emulator lacks this attribute");
  }
}

}  // namespace

DeviceAccess::DeviceAccess() {
  if (accesses++ == 0) protect_device_memory(PROT_READ | PROT_WRITE);
}

DeviceAccess::~DeviceAccess() {
  if (--accesses == 0) protect_device_memory(PROT_NONE);
}

Launch::Launch(cudaStream_t stream) {
  ++state.launches;
  drain(stream);
}

bool all_streams_are_idle() {
  return std::ranges::all_of(streams, [](const auto& entry) { return entry.second->queue.empty(); });
}

}  // namespace scoresweep::emulator

using namespace scoresweep::emulator;

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "fault";
}

cudaError_t cudaGetLastError() {
  return call([] {});
}

cudaError_t cudaDriverGetVersion(int* version) {
  return call([&] { *version = state.driver_version; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return state.driver_version < CUDART_VERSION ? cudaErrorInsufficientDriver : call([&] { *count = 2; });
}

cudaError_t cudaSetDevice(int device) {
  return call([&] { state.started.set(current_device = device); });
}

cudaError_t cudaGetDevice(int* device) {
  return call([&] { *device = current_device; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  return call([&] {
    *properties = {.name = "Emulated GPU",
                   .totalGlobalMem = static_cast<std::size_t>(state.device.memory),
                   .major = state.device.capability / 10,
                   .minor = state.device.capability % 10};
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  return call([&] { *value = attribute_of(state.device, attribute); });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call([&] {
    *total = state.device.memory;
    *free = std::max<std::int64_t>(state.device.memory - state.allocated, 0);
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  const bool too_much = state.allocated + static_cast<std::int64_t>(bytes) > state.device.memory;
  if (too_much && state.device.memory_runs_out) return cudaErrorMemoryAllocation;
  return allocate(memory, bytes, cudaMemoryTypeDevice, state.allocated);
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  return allocate(memory, bytes, cudaMemoryTypeHost, state.pinned);
}

cudaError_t cudaFree(void* memory) { return release(memory, state.allocated); }

cudaError_t cudaFreeHost(void* memory) { return release(memory, state.pinned); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return call([&] { attributes->type = type_of_range(address, 1); });
}

cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream) {
  if (type_of_range(memory, bytes) != cudaMemoryTypeDevice) throw std::logic_error("a memset of host memory");
  ++state.copies;
  return call([&] { stream_of(stream).queue.emplace_back([=] { std::memset(memory, byte, bytes); }); });
}

/// CUDA does not promise to have finished with pageable memory when it returns, so this has not.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind, cudaStream_t stream) {
  if ((type_of_range(from, bytes) == cudaMemoryTypeDevice) == (type_of_range(to, bytes) == cudaMemoryTypeDevice)) {
    throw std::logic_error("a copy that does not go between the host and the device");
  }
  ++state.copies;
  return call([&] { stream_of(stream).queue.emplace_back([=] { std::memcpy(to, from, bytes); }); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return call([&] {
    auto owner = std::make_unique<CUstream_st>();
    *stream = owner.get();
    streams[*stream] = std::move(owner);
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  drain_all();
  streams.erase(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ++state.synchronisations;
  return call([&] { drain(stream); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return call([&] { stream_of(stream).queue.emplace_back([recorded = *event] { recorded.reach(); }); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return call([&] { *event = new CUevent_st; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] { *event = {&stream_of(stream), stream_of(stream).issued()}; });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&] { event->reach(); });
}
