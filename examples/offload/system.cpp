#include "system.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

namespace blau::offload {
namespace {

/// One message, with room for a descriptor if asked.
struct Envelope {
  Envelope(Bytes message, bool has_attachment) : part{const_cast<std::byte*>(message.data()), message.size()} {
    if (!has_attachment) return;
    header.msg_control = control;
    header.msg_controllen = sizeof control;
  }

  iovec part;
  alignas(cmsghdr) std::byte control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{.msg_iov = &part, .msg_iovlen = 1};
};

}  // namespace

int checked(int result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Mapping::Mapping(size_t bytes) : Mapping(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1) {
  madvise(start_.get(), bytes, MADV_HUGEPAGE);
}

Mapping::Mapping(size_t bytes, const Descriptor& file) : Mapping(bytes, MAP_SHARED, file.number()) {}

Mapping::Mapping(size_t bytes, int flags, int file) : bytes_(bytes) {
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "memory could not be mapped");
  start_.reset(static_cast<std::byte*>(start), [bytes](std::byte* mapped) { munmap(mapped, bytes); });
}

Descriptor make_sealed_memory(size_t bytes) {
  const std::string what = "shared memory could not be made";
  Descriptor file(checked(memfd_create("blau-offload", MFD_CLOEXEC | MFD_ALLOW_SEALING), what));
  checked(ftruncate(file.number(), static_cast<off_t>(bytes)), what);
  checked(fcntl(file.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL), what);
  return file;
}

Descriptor make_socket() {
  return Descriptor(checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "a socket could not be made"));
}

sockaddr_un address_of(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    throw std::runtime_error("'" + path + "' will not do for a socket. Give a path of 1 to 107 bytes.");
  }
  path.copy(address.sun_path, path.size());
  return address;
}

bool connect_to(const Descriptor& socket, const std::string& path) {
  const sockaddr_un address = address_of(path);
  return TEMP_FAILURE_RETRY(connect(socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address)) == 0;
}

bool send_message(const Descriptor& socket, Bytes message, const Descriptor* attached) {
  Envelope envelope(message, attached != nullptr);
  if (attached != nullptr) {
    cmsghdr* const control = CMSG_FIRSTHDR(&envelope.header);
    const int number = attached->number();
    *control = {.cmsg_len = CMSG_LEN(sizeof number), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(control), &number, sizeof number);
  }
  return sendmsg(socket.number(), &envelope.header, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

size_t receive_message(const Descriptor& socket, std::span<std::byte> room, Descriptor* attached) {
  Envelope envelope(room, attached != nullptr);
  const ssize_t bytes = TEMP_FAILURE_RETRY(recvmsg(socket.number(), &envelope.header, MSG_TRUNC | MSG_CMSG_CLOEXEC));
  if (bytes <= 0) return 0;
  if (const cmsghdr* const control = CMSG_FIRSTHDR(&envelope.header); control != nullptr) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(control), sizeof number);
    *attached = Descriptor(number);
  }
  return bytes;
}

}  // namespace blau::offload
