#include "stream/backend.hpp"

#include <nvtx3/nvtx3.hpp>

#include <cctype>
#include <mutex>
#include <utility>

#include "stream/cuda/control.hpp"
#include "stream/cuda/gather.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  const bool is_memory = status == cudaErrorMemoryAllocation;
  throw Error("the GPU failed to {}: {}. {}", action, cudaGetErrorString(status),
              is_memory ? "Use fewer streams, or smaller batches or pools." : "Check the GPU, or use the CPU.");
}

/// Owns one of CUDA's objects, whose handles are pointers.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

std::shared_ptr<std::byte> allocate_on_device(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), fmt::format("reserve {} MB", bytes / 1000000));
  return {static_cast<std::byte*>(memory), cudaFree};
}

/// Pinned, and visible to the GPU at the same address.
std::shared_ptr<std::byte> allocate_on_host(size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), fmt::format("pin {} MB of host memory", bytes / 1000000));
  return {static_cast<std::byte*>(memory), cudaFreeHost};
}

void copy_to_device(const void* data, size_t bytes, std::byte* to) {
  check(cudaMemcpy(to, data, bytes, cudaMemcpyHostToDevice), "copy constants");
  // A copy from pageable memory may return before it has arrived, and our streams do not wait for this one.
  check(cudaStreamSynchronize(nullptr), "copy constants");
}

Owned<cudaEvent_t> make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "make an event");
  return {event, cudaEventDestroy};
}

class CudaExecutor : public Executor {
public:
  CudaExecutor(int device, uint32_t shared_bytes, std::mutex& timing, const Plan& plan, std::byte* pool,
               std::vector<BoundStep> steps)
      : device_(device),
        timing_(timing),
        plan_(plan),
        pool_(pool),
        steps_(std::move(steps)),
        mirror_(allocate_on_host(plan.mirror_bytes)),
        request_(allocate_on_host(sizeof(cuda::Request))),
        done_(make_event(cudaEventBlockingSync | cudaEventDisableTiming)) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    stream_ = {stream, cudaStreamDestroy};
    check(cuda::share_cache_split(), "split its cache");
    check(cuda::share_ordering_cache_split(), "split its cache");
    for (BoundStep& step : steps_) grant_fast_scratch(step, shared_bytes);
    for (size_t mark = 0; mark <= steps_.size(); ++mark) marks_.push_back(make_event(cudaEventDefault));
    list_exports();
    record_graph();
  }

  void upload(const Batch& batch) override {
    const nvtx3::scoped_range range("upload");
    check(cudaSetDevice(device_), "start");
    // Even groups that return at once must wait for their shared memory, which holds up the other streams.
    for (size_t index = 0; index < steps_.size(); ++index) {
      const bool has_work = batch.has_work_for(index);
      if (std::exchange(steps_[index].has_work, has_work) == has_work) continue;
      check(cudaGraphNodeSetEnabled(graph_.get(), nodes_[index], has_work ? 1 : 0), "leave out a step");
    }
    const std::span<const std::byte> input = batch.bytes();
    check(cudaMemcpyAsync(pool_ + plan_.input, input.data(), input.size(), cudaMemcpyHostToDevice, stream_.get()),
          "fetch a batch");
    if (batch.is_gathered()) gather(batch.pieces(), batch.gathering_in(pool_));
  }

  Results run(uint32_t first_event, uint32_t events, std::span<double> step_seconds) override {
    const nvtx3::scoped_range range("batch");
    check(cudaSetDevice(device_), "start");
    *reinterpret_cast<cuda::Request*>(request_.get()) = {first_event, events};
    if (step_seconds.empty()) {
      check(cudaGraphLaunch(graph_.get(), stream_.get()), "launch a batch");
      wait();
    } else {
      run_timed(step_seconds);
    }
    return {plan_, mirror_.get(), true};
  }

private:
  void gather(std::span<const StagedPiece> pieces, const Gathering& gathering) {
    for (const StagedPiece& piece : pieces) {
      check(
          cudaMemcpyAsync(gathering.staging + piece.to, piece.from, piece.bytes, cudaMemcpyHostToDevice, stream_.get()),
          "fetch a packet");
    }
    cuda::launch_ordering(stream_.get(), gathering);
    check(cudaGetLastError(), "put a packet in order");
  }

  /// As much as the algorithm asks for, or as this GPU has.
  static void grant_fast_scratch(BoundStep& step, uint32_t shared_bytes) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, step.info->cuda_kernel()), fmt::format("load {}", step.name));
    const uint32_t left = shared_bytes - std::min<uint32_t>(shared_bytes, attributes.sharedSizeBytes);
    const uint32_t bytes = std::min(step.info->scratch_bytes, left);
    check(cudaFuncSetAttribute(step.info->cuda_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
          fmt::format("give {} its shared memory", step.name));
    step.launch.fast_scratch_bytes = bytes;
    // A kernel of which not even two groups would fit keeps its own split.
    if (2 * bytes > shared_bytes * cuda::scratch_percent / 100) return;
    check(cudaFuncSetAttribute(step.info->cuda_kernel(), cudaFuncAttributePreferredSharedMemoryCarveout,
                               cuda::scratch_percent),
          fmt::format("give {} its cache", step.name));
  }

  void list_exports() {
    std::vector<cuda::Export> exports{{pool_, mirror_.get(), nullptr, static_cast<uint32_t>(plan_.reported_bytes), 1}};
    for (const PlannedTable& table : plan_.tables) {
      if (!table.is_kept) continue;
      const uint32_t width = table.port->column_bytes;
      for (size_t offset = 0; offset < table.bytes(); offset += size_t{table.capacity} * width) {
        exports.push_back({pool_ + table.columns + offset, mirror_.get() + table.mirrored_columns + offset,
                           reinterpret_cast<const uint32_t*>(pool_ + table.claimed), table.capacity, width});
      }
    }
    export_count_ = exports.size();
    exports_ = allocate_on_device(exports.size() * sizeof(cuda::Export));
    copy_to_device(exports.data(), exports.size() * sizeof(cuda::Export), exports_.get());
  }

  void launch_step(BoundStep& step) {
    const nvtx3::scoped_range range(std::string(step.name));
    void* arguments[] = {step.algorithm.get(), &step.launch};
    check(cudaLaunchKernel(step.info->cuda_kernel(), plan_.max_events, step.info->threads, arguments,
                           step.launch.fast_scratch_bytes, stream_.get()),
          fmt::format("launch {}", step.name));
  }

  cudaGraphNode_t last_recorded_node() const {
    cudaStreamCaptureStatus status{};
    const cudaGraphNode_t* last = nullptr;
    size_t count = 0;
#if CUDART_VERSION >= 13000
    check(cudaStreamGetCaptureInfo(stream_.get(), &status, nullptr, nullptr, &last, nullptr, &count), "record a graph");
#else
    check(cudaStreamGetCaptureInfo(stream_.get(), &status, nullptr, nullptr, &last, &count), "record a graph");
#endif
    return last[count - 1];
  }

  /// Either records the graph, or runs its work with a time mark after each step.
  void enqueue(bool timed) {
    cudaStream_t stream = stream_.get();
    const Launch& launch = steps_.front().launch;
    check(cudaMemsetAsync(pool_, 0, plan_.control_bytes, stream), "clear a batch");
    cuda::launch_open_batch(stream, launch, reinterpret_cast<cuda::Request*>(request_.get()),
                            reinterpret_cast<Range*>(pool_ + plan_.input), plan_.raw_tables.size(), plan_.max_events);
    if (timed) check(cudaEventRecord(marks_.front().get(), stream), "time a step");
    for (size_t index = 0; index < steps_.size(); ++index) {
      if (steps_[index].has_work) launch_step(steps_[index]);
      if (timed) {
        check(cudaEventRecord(marks_[index + 1].get(), stream), "time a step");
      } else {
        nodes_.push_back(last_recorded_node());
      }
    }
    cuda::launch_export(stream, launch.batch, reinterpret_cast<cuda::Export*>(exports_.get()), export_count_);
    check(cudaGetLastError(), "launch a batch");
  }

  void record_graph() {
    cudaGraph_t recording = nullptr;
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal), "record a graph");
    enqueue(false);
    check(cudaStreamEndCapture(stream_.get(), &recording), "record a graph");
    recording_ = {recording, cudaGraphDestroy};
    cudaGraphExec_t graph = nullptr;
    check(cudaGraphInstantiate(&graph, recording, 0), "prepare a graph");
    graph_ = {graph, cudaGraphExecDestroy};
  }

  /// One stream at a time, or each kernel's time would include those of the other streams.
  void run_timed(std::span<double> step_seconds) {
    wait();
    const std::lock_guard lock(timing_);
    enqueue(true);
    wait();
    for (size_t index = 0; index < steps_.size(); ++index) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, marks_[index].get(), marks_[index + 1].get()), "time a step");
      step_seconds[index] += milliseconds / 1000;
    }
  }

  /// Sleeps, where cudaStreamSynchronize would keep a core spinning.
  void wait() {
    check(cudaEventRecord(done_.get(), stream_.get()), "run a batch");
    check(cudaEventSynchronize(done_.get()), "run a batch");
  }

  int device_;
  std::mutex& timing_;
  const Plan& plan_;
  std::byte* pool_;
  std::vector<BoundStep> steps_;
  std::shared_ptr<std::byte> mirror_, request_, exports_;
  uint32_t export_count_ = 0;
  Owned<cudaEvent_t> done_;
  std::vector<Owned<cudaEvent_t>> marks_;
  Owned<cudaStream_t> stream_;
  Owned<cudaGraph_t> recording_;
  /// The recording's node for each step.
  std::vector<cudaGraphNode_t> nodes_;
  Owned<cudaGraphExec_t> graph_;
};

class CudaBackend : public Backend {
public:
  CudaBackend(int device, uint32_t max_shared_bytes) : device_(device) {
    int available = 0;
    check(cudaDeviceGetAttribute(&available, cudaDevAttrMaxSharedMemoryPerBlockOptin, device_), "describe itself");
    shared_bytes_ = std::min<uint32_t>(available, max_shared_bytes);
  }

  std::string device_name() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device_), "describe itself");
    return properties.name;
  }

  std::string device_folder() const override {
    char address[32] = {};
    check(cudaDeviceGetPCIBusId(address, sizeof address, device_), "describe itself");
    // CUDA writes its hexadecimal digits as capitals, and Linux does not.
    for (char& letter : address) letter = static_cast<char>(std::tolower(letter));
    return std::string("/sys/bus/pci/devices/") + address;
  }

  std::shared_ptr<std::byte> allocate_pool(size_t bytes) override {
    select();
    return allocate_on_device(bytes);
  }

  std::shared_ptr<std::byte> allocate_input(size_t bytes) override {
    select();
    return allocate_on_host(bytes);
  }

  std::shared_ptr<void> register_input(std::span<std::byte> memory) override {
    select();
    const cudaError_t status = cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterPortable);
    if (status == cudaSuccess) return {memory.data(), cudaHostUnregister};
    // Left standing, it would be taken for a failure of the next launch.
    std::ignore = cudaGetLastError();
    throw Error(
        "the GPU cannot use a buffer of {} MB: {}. Give it writable memory that is no file on a disk, and whose pages "
        "are not yet registered with CUDA.",
        memory.size() / 1000000, cudaGetErrorString(status));
  }

  void place(const Conditions::Block& constants, std::byte* memory) override {
    select();
    copy_to_device(constants.data.get(), constants.bytes, memory);
  }

  std::unique_ptr<Executor> make_executor(const Plan& plan, std::byte* pool, std::vector<BoundStep> steps) override {
    select();
    return std::make_unique<CudaExecutor>(device_, shared_bytes_, timing_, plan, pool, std::move(steps));
  }

private:
  /// CUDA keeps the choice of GPU for each thread, and any thread may call.
  void select() const { check(cudaSetDevice(device_), "start"); }

  int device_;
  /// For one group.
  uint32_t shared_bytes_;
  std::mutex timing_;
};

}  // namespace

int gpu_count() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess ? devices : 0;
}

std::string why_no_gpu(int device) {
  int devices = 0;
  const cudaError_t counted = cudaGetDeviceCount(&devices);
  if (counted == cudaErrorInsufficientDriver)
    return "there is no NVIDIA driver, or it is older than this program's CUDA";
  if (counted != cudaSuccess) return cudaGetErrorString(counted);
  if (device < 0 || device >= devices) return fmt::format("the GPUs here are numbered 0 to {}", devices - 1);
  cudaError_t status = cudaSetDevice(device);
  if (status == cudaSuccess) status = cuda::probe_kernels();
  if (status == cudaErrorNoKernelImageForDevice)
    return "CMAKE_CUDA_ARCHITECTURES left this kind of GPU out of the build";
  return status == cudaSuccess ? "" : cudaGetErrorString(status);
}

size_t free_gpu_bytes(int device) {
  size_t free = 0, total = 0;
  check(cudaSetDevice(device), "start");
  check(cudaMemGetInfo(&free, &total), "describe its memory");
  return free;
}

std::unique_ptr<Backend> make_cuda_backend(int device, uint32_t max_shared_bytes) {
  const std::string obstacle = why_no_gpu(device);
  if (!obstacle.empty()) throw Error("GPU {} cannot be used: {}. Mend that, or use the CPU.", device, obstacle);
  return std::make_unique<CudaBackend>(device, max_shared_bytes);
}

}  // namespace blau
