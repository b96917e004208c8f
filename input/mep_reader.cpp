#include "input/mep_reader.hpp"

#include <cmath>

#include "input/damage.hpp"
#include "input/event_packet.hpp"

namespace blau {
namespace {

constexpr uint16_t packet_magic = 0xCEFA;
constexpr size_t header_bytes = 8;

class MepReader : public EventReader {
public:
  explicit MepReader(InputFile file) : file_(std::move(file)) {}

  std::optional<RawEvent> next() override {
    while (true) {
      if (std::optional<RawEvent> event = packet_.next()) return event;
      const uint64_t offset = file_.offset();
      const std::optional<SharedBytes> bytes = read_packet();
      if (!bytes) return std::nullopt;
      try {
        packet_ = EventPacket::from_run3(*bytes);
      } catch (const Error& cause) {
        throw skipped_part(file_.path(), offset, "packet", cause.what());
      }
    }
  }

  void keep_to(double start, double end) override {
    end_ = end;
    while (file_.progress() < start && read_packet()) continue;
  }

  double progress() const override { return file_.progress(); }

  std::string format() const override {
    return file_.is_compressed() ? "MEP of Run 3, compressed whole with Zstandard" : "MEP of Run 3";
  }

private:
  std::optional<SharedBytes> read_packet() {
    if (has_ended_ || file_.progress() >= end_) return std::nullopt;
    const uint64_t offset = file_.offset();
    try {
      const Bytes header = file_.peek(header_bytes);
      if (header.empty()) return std::nullopt;
      if (header.size() < header_bytes) throw Error("the file is cut short, within a packet's header");
      const size_t size = size_t{4} * load<uint32_t>(header, 4);
      if (!starts_a_packet(header) || size < header_bytes) throw Error("no packet starts here");
      return file_.read(size);
    } catch (const Error& cause) {
      has_ended_ = true;
      throw lost_rest(file_.path(), offset, cause.what());
    }
  }

  InputFile file_;
  EventPacket packet_;
  double end_ = INFINITY;
  bool has_ended_ = false;
};

}  // namespace

bool starts_a_packet(Bytes start) { return start.size() >= 2 && load<uint16_t>(start, 0) == packet_magic; }

std::unique_ptr<EventReader> read_mep(InputFile file) { return std::make_unique<MepReader>(std::move(file)); }

}  // namespace blau
