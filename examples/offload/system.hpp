#pragma once

// The parts of Linux that both ends use.

#include <sys/un.h>

#include <memory>
#include <utility>

#include "bytes.hpp"

namespace blau::offload {

/// Gives the result of a system call, or throws its failure after `what`.
int checked(int result, const std::string& what);

class Descriptor {
public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }

private:
  int number_;
};

class Mapping {
public:
  Mapping() = default;
  /// Zeros of this process alone, which cost nothing until they are touched.
  explicit Mapping(size_t bytes);
  /// Shared with all who map the file.
  Mapping(size_t bytes, const Descriptor& file);

  std::span<std::byte> bytes() const { return {start_.get(), bytes_}; }

private:
  Mapping(size_t bytes, int flags, int file);

  std::shared_ptr<std::byte> start_;
  size_t bytes_ = 0;
};

/// A file in memory whose size nobody can change. Were it to shrink, a process that maps it would be killed.
Descriptor make_sealed_memory(size_t bytes);

Descriptor make_socket();
sockaddr_un address_of(const std::string& path);
/// False if it failed, and `errno` then says why.
bool connect_to(const Descriptor& socket, const std::string& path);

/// Never waits. False if the other end has gone, or has left no room.
bool send_message(const Descriptor& socket, Bytes message, const Descriptor* attached = nullptr);
/// Waits for one message, and gives its full length, or 0 if the other end has gone.
size_t receive_message(const Descriptor& socket, std::span<std::byte> room, Descriptor* attached = nullptr);

}  // namespace blau::offload
