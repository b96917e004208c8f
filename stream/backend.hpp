#pragma once

// What the runner needs from a kind of hardware.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stream/batch.hpp"
#include "stream/conditions.hpp"
#include "stream/results.hpp"

namespace blau {

/// An algorithm whose ports point into one stream's pool.
struct BoundStep {
  std::string_view name;
  const AlgorithmInfo* info;
  std::shared_ptr<void> algorithm;
  Launch launch;
  /// For the batch that was uploaded last.
  bool has_work = true;
};

/// Runs the steps on one pool.
class Executor {
public:
  virtual ~Executor() = default;

  /// The batch, and the memory that it gathers from, must stay as they are until the next run has returned.
  virtual void upload(const Batch& batch) = 0;

  /// Runs some events of the uploaded batch. If `step_seconds` is not empty, adds each step's time to it.
  virtual Results run(uint32_t first_event, uint32_t events, std::span<double> step_seconds) = 0;
};

class Backend {
public:
  virtual ~Backend() = default;

  virtual std::string device_name() const = 0;
  /// Where in /sys Linux describes the device, if it is on a bus.
  virtual std::string device_folder() const { return {}; }
  virtual std::shared_ptr<std::byte> allocate_pool(size_t bytes) = 0;
  /// Host memory that uploads quickly.
  virtual std::shared_ptr<std::byte> allocate_input(size_t bytes) = 0;
  /// Lets batches gather from the caller's memory, on every device of this kind, for as long as the result lives.
  virtual std::shared_ptr<void> register_input(std::span<std::byte> memory) = 0;
  /// Puts constants in memory from allocate_pool.
  virtual void place(const Conditions::Block& constants, std::byte* memory) = 0;
  virtual std::unique_ptr<Executor> make_executor(const Plan& plan, std::byte* pool, std::vector<BoundStep> steps) = 0;
};

std::unique_ptr<Backend> make_cpu_backend();

/// Of those that CUDA shows this process.
int gpu_count();

/// Why the GPU of that index cannot be used, or nothing if it can.
std::string why_no_gpu(int device);

/// Of a GPU that can be used.
size_t free_gpu_bytes(int device);

/// Throws an Error if that GPU cannot be used. A limit on a group's shared memory makes it act like a smaller card.
std::unique_ptr<Backend> make_cuda_backend(int device, uint32_t max_shared_bytes = ~0U);

}  // namespace blau
