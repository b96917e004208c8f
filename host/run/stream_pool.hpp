#pragma once

#include <condition_variable>
#include <mutex>

#include "stream/engine.hpp"

namespace blau {

/// One device's streams, for more threads than that to share.
class StreamPool {
public:
  StreamPool(const Engine& engine, uint32_t streams) {
    for (uint32_t stream = 0; stream < streams; ++stream) free_.push_back(engine.make_stream());
  }

  /// On the first stream that is free.
  void process(const Batch& batch, const Stream::Consumer& consume) {
    Stream stream = take();
    try {
      stream.process(batch, consume);
    } catch (...) {
      give_back(std::move(stream));
      throw;
    }
    give_back(std::move(stream));
  }

private:
  Stream take() {
    std::unique_lock lock(mutex_);
    is_free_.wait(lock, [this] { return !free_.empty(); });
    Stream stream = std::move(free_.back());
    free_.pop_back();
    return stream;
  }

  void give_back(Stream stream) {
    const std::lock_guard lock(mutex_);
    free_.push_back(std::move(stream));
    is_free_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable is_free_;
  std::vector<Stream> free_;
};

}  // namespace blau
