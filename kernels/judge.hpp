#pragma once

#include "backend/class_batch.hpp"
#include "context.hpp"
#include "upload.hpp"

namespace scoresweep::detail::gpu {

/// Starts the scratch memory afresh, keeps it within `room` bytes, and waits for the device.
KeyedMasses judge(Context& context, Uploader& uploader, const ClassBatch& batch, std::int64_t room);

}  // namespace scoresweep::detail::gpu
