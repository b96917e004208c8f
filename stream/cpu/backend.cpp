#include "stream/backend.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <new>

#include "stream/cpu/group.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

/// Pages that are never touched cost nothing, so the room reserved for monstrous events is free until one comes.
std::shared_ptr<std::byte> allocate(size_t bytes) {
  constexpr std::align_val_t alignment{256};
  void* memory = ::operator new(bytes, alignment, std::nothrow);
  if (memory == nullptr) throw Error("cannot reserve {} MB of memory. Use smaller pools or batches.", bytes / 1000000);
  return {static_cast<std::byte*>(memory), [](std::byte* unused) { ::operator delete(unused, alignment); }};
}

void place_fragments(const Gathering& gathering, size_t source) {
  uint32_t offset = 0;
  for (size_t index = source * gathering.events; index < (source + 1) * gathering.events; ++index) {
    gathering.places[index] = {offset, gathering.sizes[index]};
    offset += room_taken(gathering.sizes[index], gathering.sources[source].alignment);
  }
}

/// Writes the list of one event's fragments from some sources.
void list_fragments(const Gathering& gathering, std::span<const FragmentSource> sources, uint32_t event,
                    uint32_t* list) {
  const auto place_of = [&](const FragmentSource& source) {
    return gathering.places[(&source - gathering.sources) * gathering.events + event];
  };
  const auto is_there = [&](const FragmentSource& source) { return place_of(source).size < passed_over; };
  const uint32_t count = *list++ = std::ranges::count_if(sources, is_there);
  uint32_t* const payload = list + size_t{2} * count;
  uint32_t copied = 0;
  for (const FragmentSource& source : sources) {
    if (!is_there(source)) continue;
    const FragmentPlace place = place_of(source);
    *list++ = source.label[0] | place.size << 16;
    *list++ = source.label[1] | copied;
    if (place.size % 4 != 0) payload[copied + place.size / 4] = 0;
    std::memcpy(payload + copied, gathering.staging + source.staged + place.offset, place.size);
    copied += (place.size + 3) / 4;
  }
}

/// It takes the same steps as a GPU, at no cost to speak of, so that tests without one cover the staging too.
void gather(std::span<const StagedPiece> pieces, const Gathering& gathering) {
  for (const StagedPiece& piece : pieces) std::memcpy(gathering.staging + piece.to, piece.from, piece.bytes);
  for (size_t source = 0; source < gathering.source_count; ++source) place_fragments(gathering, source);
  const std::span all(gathering.sources, gathering.source_count);
  for (uint32_t input = 0; input < gathering.inputs; ++input) {
    const std::span<const FragmentSource> sources = std::ranges::equal_range(all, input, {}, &FragmentSource::input);
    for (uint32_t event = 0; event < gathering.events && !sources.empty(); ++event) {
      const Range range = reinterpret_cast<const Range*>(gathering.words)[input * gathering.max_events + event];
      if (range.size == 0 || range.size == too_large_input.size) continue;
      list_fragments(gathering, sources, event, gathering.words + range.begin);
    }
  }
}

class CpuExecutor : public Executor {
public:
  CpuExecutor(const Plan& plan, std::byte* pool, std::vector<BoundStep> steps)
      : plan_(plan), pool_(pool), steps_(std::move(steps)) {}

  void upload(const Batch& batch) override {
    std::memcpy(pool_ + plan_.input, batch.bytes().data(), batch.bytes().size());
    if (batch.is_gathered()) gather(batch.pieces(), batch.gathering_in(pool_));
    for (size_t index = 0; index < steps_.size(); ++index) steps_[index].has_work = batch.has_work_for(index);
  }

  Results run(uint32_t first_event, uint32_t events, std::span<double> step_seconds) override {
    std::memset(pool_, 0, plan_.control_bytes);
    const Launch& launch = steps_.front().launch;
    launch.batch->first_event = first_event;
    launch.batch->events = events;
    for (uint32_t event = first_event; event < first_event + events; ++event) {
      open_event({launch, event}, reinterpret_cast<Range*>(pool_ + plan_.input), plan_.raw_tables.size(),
                 plan_.max_events);
    }
    for (size_t index = 0; index < steps_.size(); ++index) {
      const auto start = std::chrono::steady_clock::now();
      if (steps_[index].has_work) run_step(steps_[index]);
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      if (!step_seconds.empty()) step_seconds[index] += time.count();
    }
    return {plan_, pool_, false};
  }

private:
  static void run_step(const BoundStep& step) {
    try {
      step.info->run_on_cpu(step.algorithm.get(), step.launch);
    } catch (const std::out_of_range& failure) {
      throw std::out_of_range(fmt::format("in {}, {}", step.name, failure.what()));
    }
  }

  const Plan& plan_;
  std::byte* pool_;
  std::vector<BoundStep> steps_;
};

class CpuBackend : public Backend {
public:
  std::string device_name() const override {
    std::ifstream description("/proc/cpuinfo");
    for (std::string line; std::getline(description, line);) {
      if (line.starts_with("model name")) return line.substr(std::min(line.find(':') + 2, line.size()));
    }
    return "CPU";
  }

  std::shared_ptr<std::byte> allocate_pool(size_t bytes) override { return allocate(bytes); }
  std::shared_ptr<std::byte> allocate_input(size_t bytes) override { return allocate(bytes); }
  std::shared_ptr<void> register_input(std::span<std::byte> /*memory*/) override { return {}; }

  void place(const Conditions::Block& constants, std::byte* memory) override {
    std::memcpy(memory, constants.data.get(), constants.bytes);
  }

  std::unique_ptr<Executor> make_executor(const Plan& plan, std::byte* pool, std::vector<BoundStep> steps) override {
    return std::make_unique<CpuExecutor>(plan, pool, std::move(steps));
  }
};

}  // namespace

std::byte* cpu::thread_scratch() {
  thread_local const std::shared_ptr<std::byte> memory = allocate(max_scratch_bytes);
  return memory.get();
}

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

#ifndef BLAU_WITH_CUDA
int gpu_count() { return 0; }

std::string why_no_gpu(int /*device*/) { return "this program was built without CUDA"; }

size_t free_gpu_bytes(int /*device*/) { return 0; }

std::unique_ptr<Backend> make_cuda_backend(int device, uint32_t /*max_shared_bytes*/) {
  throw Error("{}. Install the CUDA toolkit and build again, or use the CPU.", why_no_gpu(device));
}
#endif

}  // namespace blau
