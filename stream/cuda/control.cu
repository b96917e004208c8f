#include "stream/cuda/control.hpp"

namespace blau::cuda {
namespace {

constexpr uint32_t threads = 256;
constexpr uint32_t blocks_per_export = 4;

/// Eight for each doubling of the size.
constexpr uint32_t size_classes = threads;

/// The largest events are in class 0.
__device__ uint32_t size_class_of(uint32_t event, const Range* raw_ranges, uint32_t inputs, uint32_t max_events) {
  float words = 1;
  for (uint32_t input = 0; input < inputs; ++input) words += raw_ranges[input * max_events + event].size;
  const uint32_t steps = (bit_cast<uint32_t>(words) - bit_cast<uint32_t>(1.F)) >> 20;
  return size_classes - 1 - min(steps, size_classes - 1);
}

/// Groups start in order, and a busy event takes many times as long as most. Were it last, the GPU would wait for it.
__device__ void put_largest_first(const Launch& launch, auto&& class_of) {
  __shared__ uint32_t counts[size_classes];
  const uint32_t first = launch.batch->first_event + threadIdx.x,
                 end = launch.batch->first_event + launch.batch->events;
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (uint32_t event = first; event < end; event += size_classes) atomicAdd(&counts[class_of(event)], 1);
  __syncthreads();
  uint32_t before = 0;
  for (uint32_t larger = 0; larger < threadIdx.x; ++larger) before += counts[larger];
  __syncthreads();
  counts[threadIdx.x] = before;
  __syncthreads();
  for (uint32_t event = first; event < end; event += size_classes) {
    launch.order[atomicAdd(&counts[class_of(event)], 1)] = event + 1;
  }
}

/// It has a thread for each size class.
__global__ void open_batch(const __grid_constant__ Launch launch, const Request* request, const Range* raw_ranges,
                           uint32_t inputs, uint32_t max_events) {
  BatchState& batch = *launch.batch;
  if (threadIdx.x == 0) {
    const Request wanted = *request;
    batch.first_event = wanted.first_event;
    batch.events = wanted.events;
  }
  __syncthreads();
  for (uint32_t event = threadIdx.x; event < batch.events; event += blockDim.x) {
    open_event({launch, batch.first_event + event}, raw_ranges, inputs, max_events);
  }
  put_largest_first(launch, [&](uint32_t event) { return size_class_of(event, raw_ranges, inputs, max_events); });
}

__global__ void export_results(const BatchState* batch, const Export* exports) {
  const Export part = exports[blockIdx.y];
  // The tables of a batch that overflowed are incomplete, and of no use.
  if (part.claimed != nullptr && batch->overflowed != 0) return;
  const size_t bytes = size_t{part.claimed == nullptr ? part.capacity : *part.claimed} * part.row_bytes;
  const size_t thread = blockIdx.x * threads + threadIdx.x;
  for (size_t piece = thread; piece < bytes / sizeof(uint4); piece += blocks_per_export * threads) {
    reinterpret_cast<uint4*>(part.to)[piece] = reinterpret_cast<const uint4*>(part.from)[piece];
  }
  if (thread < bytes % sizeof(uint4)) part.to[bytes - 1 - thread] = part.from[bytes - 1 - thread];
}

}  // namespace

void launch_open_batch(cudaStream_t stream, const Launch& launch, const Request* request, const Range* raw_ranges,
                       uint32_t inputs, uint32_t max_events) {
  open_batch<<<1, threads, 0, stream>>>(launch, request, raw_ranges, inputs, max_events);
}

void launch_export(cudaStream_t stream, const BatchState* batch, const Export* exports, uint32_t count) {
  export_results<<<dim3(blocks_per_export, count), threads, 0, stream>>>(batch, exports);
}

cudaError_t share_cache_split() {
  const cudaError_t status =
      cudaFuncSetAttribute(open_batch, cudaFuncAttributePreferredSharedMemoryCarveout, scratch_percent);
  if (status != cudaSuccess) return status;
  return cudaFuncSetAttribute(export_results, cudaFuncAttributePreferredSharedMemoryCarveout, scratch_percent);
}

cudaError_t probe_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, open_batch);
}

}  // namespace blau::cuda
