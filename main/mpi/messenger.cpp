// The module blau-mpi.so, which is all that links to MPI. A failure within MPI ends every rank, with MPI's own message.

#include "host/transport/messenger.hpp"

#include <mpi.h>

#include <list>
#include <stdexcept>

namespace blau {
namespace {

bool is_complete(MPI_Request& request) {
  int complete = 0;
  MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

class MpiMessenger final : public Messenger {
public:
  MpiMessenger() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count_);
  }
  MpiMessenger(const MpiMessenger&) = delete;
  MpiMessenger& operator=(const MpiMessenger&) = delete;

  /// The launcher kills every rank as soon as one exits with a failure, and another may not have had its say yet.
  ~MpiMessenger() override {
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    while (is_sending() || !is_complete(barrier)) pause();
    MPI_Finalize();
  }

  uint32_t own_rank() const override { return own_rank_; }
  uint32_t rank_count() const override { return rank_count_; }

  void send(uint32_t rank, Channel channel, std::span<const std::byte> bytes,
            std::shared_ptr<const void> owner) override {
    if (bytes.size() > max_message_bytes) throw std::length_error("a message between ranks has more than 2 GB");
    Sending& sending = sendings_.emplace_back(Sending{MPI_REQUEST_NULL, std::move(owner)});
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(rank), static_cast<int>(channel),
              MPI_COMM_WORLD, &sending.request);
  }

  bool is_sending() override {
    sendings_.remove_if([](Sending& sending) { return is_complete(sending.request); });
    return !sendings_.empty();
  }

  std::optional<Arrival> peek(Channel channel) override {
    int is_there = 0, bytes = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, static_cast<int>(channel), MPI_COMM_WORLD, &is_there, &status);
    if (is_there == 0) return std::nullopt;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    return Arrival{channel, static_cast<uint32_t>(status.MPI_SOURCE), static_cast<size_t>(bytes)};
  }

  void receive(const Arrival& arrival, std::byte* room) override {
    MPI_Recv(room, static_cast<int>(arrival.bytes), MPI_BYTE, static_cast<int>(arrival.sender),
             static_cast<int>(arrival.channel), MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  [[noreturn]] void abort(int exit_status) override {
    MPI_Abort(MPI_COMM_WORLD, exit_status);
    std::_Exit(exit_status);
  }

private:
  struct Sending {
    MPI_Request request;
    std::shared_ptr<const void> owner;
  };

  int own_rank_ = 0, rank_count_ = 1;
  std::list<Sending> sendings_;
};

}  // namespace
}  // namespace blau

blau::Messenger* blau_make_messenger() { return new blau::MpiMessenger; }
