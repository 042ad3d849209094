// The CUDA sources as plain C++, in one unit so that Thrust is parsed once.
#include "block.cu"
#include "calibrate.cu"
#include "count.cu"
#include "download.cu"
#include "general.cu"
#include "hull.cu"
#include "judge.cu"
#include "pivots.cu"
#include "rank.cu"
#include "reduce.cu"
#include "rows.cu"
#include "sort.cu"
#include "split.cu"
#include "totals.cu"

#define __CUDA_ARCH_LIST__ 750  // NOLINT(bugprone-reserved-identifier)
#include "find_gpus.cu"
