#include "stream/cuda/control.hpp"
#include "stream/cuda/gather.hpp"

namespace blau::cuda {
namespace {

constexpr uint32_t lanes = 32, all_lanes = ~0U, warps_per_block = 4;

/// The first source that belongs to this input or to a later one.
__device__ uint32_t first_source_of(const Gathering& gathering, uint32_t input) {
  uint32_t low = 0, high = gathering.source_count;
  while (low < high) {
    const uint32_t middle = (low + high) / 2;
    gathering.sources[middle].input < input ? low = middle + 1 : high = middle;
  }
  return low;
}

/// Of this lane's value and those of the lanes below it.
__device__ uint32_t running_sum(uint32_t value) {
  for (uint32_t distance = 1; distance < lanes; distance *= 2) {
    const uint32_t below = __shfl_up_sync(all_lanes, value, distance);
    if (threadIdx.x >= distance) value += below;
  }
  return value;
}

/// A warp for each source.
__global__ void place_fragments(const __grid_constant__ Gathering gathering) {
  const uint32_t source = blockIdx.x * warps_per_block + threadIdx.y;
  if (source >= gathering.source_count) return;
  const uint32_t alignment = gathering.sources[source].alignment;
  const size_t row = size_t{source} * gathering.events;
  uint32_t offset = 0;
#pragma unroll 4
  for (uint32_t first = 0; first < gathering.events; first += lanes) {
    const uint32_t event = first + threadIdx.x,
                   size = event < gathering.events ? __ldg(gathering.sizes + row + event) : 0;
    const uint32_t room = room_taken(size, alignment), end = running_sum(room);
    if (event < gathering.events) gathering.places[row + event] = {offset + end - room, size};
    offset += __shfl_sync(all_lanes, end, lanes - 1);
  }
}

/// The next four bytes, of which only `left` are wanted. They need not be aligned.
__device__ uint32_t word_at(const std::byte* address, uint32_t left) {
  const uint32_t skipped = reinterpret_cast<size_t>(address) % 4;
  const auto* words = reinterpret_cast<const uint32_t*>(address - skipped);
  const uint32_t word = skipped == 0 ? __ldg(words) : __funnelshift_r(__ldg(words), __ldg(words + 1), 8 * skipped);
  return left >= 4 ? word : word & ((1U << 8 * left) - 1);
}

/// Each lane has a fragment, whose words end at `end` of `to`. Fragments are short and uneven, so the lanes share out
/// the words, and each finds whose its word is.
__device__ void copy_fragments(const std::byte* from, uint32_t bytes, uint32_t end, uint32_t* to) {
  const uint32_t total = __shfl_sync(all_lanes, end, lanes - 1);
  const uint32_t start_byte = 4 * (end - (bytes + 3) / 4);
#pragma unroll 2
  for (uint32_t first = 0; first < total; first += lanes) {
    const uint32_t word = first + threadIdx.x;
    uint32_t owner = 0;
    for (uint32_t step = lanes / 2; step > 0; step /= 2) {
      if (__shfl_sync(all_lanes, end, owner + step - 1) <= word) owner += step;
    }
    const uint64_t origin = __shfl_sync(all_lanes, reinterpret_cast<uint64_t>(from) - start_byte, owner);
    const uint32_t end_byte = __shfl_sync(all_lanes, start_byte + bytes, owner);
    if (word < total) to[word] = word_at(reinterpret_cast<const std::byte*>(origin) + 4 * word, end_byte - 4 * word);
  }
}

/// A warp for each input of each event.
__global__ void order_fragments(const __grid_constant__ Gathering gathering) {
  const uint32_t event = blockIdx.x * warps_per_block + threadIdx.y, input = blockIdx.y;
  if (event >= gathering.events) return;
  const Range range = reinterpret_cast<const Range*>(gathering.words)[input * gathering.max_events + event];
  if (range.size == 0 || range.size == too_large_input.size) return;
  const uint32_t begin = first_source_of(gathering, input), end = first_source_of(gathering, input + 1);
  if (begin == end) return;
  const auto place_of = [&](uint32_t source) {
    return source < end ? gathering.places[size_t{source} * gathering.events + event] : FragmentPlace{0, passed_over};
  };

  uint32_t count = 0;
  for (uint32_t first = begin; first < end; first += lanes) {
    count += __popc(__ballot_sync(all_lanes, place_of(first + threadIdx.x).size < passed_over));
  }
  uint32_t* entries = gathering.words + range.begin + 1;
  uint32_t* const payload = entries + 2 * count;
  if (threadIdx.x == 0) entries[-1] = count;

  uint32_t copied = 0;
  for (uint32_t first = begin; first < end; first += lanes) {
    const FragmentPlace place = place_of(first + threadIdx.x);
    const FragmentSource& source = gathering.sources[min(first + threadIdx.x, end - 1)];
    const bool is_there = place.size < passed_over;
    const uint32_t bytes = is_there ? place.size : 0, words = (bytes + 3) / 4;
    const uint32_t present = __ballot_sync(all_lanes, is_there), words_end = running_sum(words);
    if (is_there) {
      uint32_t* entry = entries + 2 * __popc(present & ((1U << threadIdx.x) - 1));
      entry[0] = source.label[0] | bytes << 16;
      entry[1] = source.label[1] | (copied + words_end - words);
    }
    copy_fragments(gathering.staging + source.staged + place.offset, bytes, words_end, payload + copied);
    entries += 2 * __popc(present);
    copied += __shfl_sync(all_lanes, words_end, lanes - 1);
  }
}

}  // namespace

void launch_ordering(cudaStream_t stream, const Gathering& gathering) {
  place_fragments<<<(gathering.source_count + warps_per_block - 1) / warps_per_block, dim3(lanes, warps_per_block), 0,
                    stream>>>(gathering);
  const dim3 blocks((gathering.events + warps_per_block - 1) / warps_per_block, gathering.inputs);
  order_fragments<<<blocks, dim3(lanes, warps_per_block), 0, stream>>>(gathering);
}

cudaError_t share_ordering_cache_split() {
  const auto split = [](auto kernel) {
    return cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, scratch_percent);
  };
  const cudaError_t status = split(place_fragments);
  return status != cudaSuccess ? status : split(order_fragments);
}

}  // namespace blau::cuda
