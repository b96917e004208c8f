#include "host/transport/ring.hpp"

#include <gmock/gmock.h>

#include <deque>
#include <fstream>
#include <map>
#include <random>

#include "host/transport/outlet.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr uint64_t capacity = 8192, everything = UINT64_MAX;

std::vector<std::byte> filled(size_t bytes, uint64_t with) { return {bytes, static_cast<std::byte>(with)}; }

bool send(Ring& ring, uint64_t number, size_t bytes) {
  const Frame frame{.number = number, .bytes = bytes};
  const auto room = ring.reserve(frame);
  if (!room) return false;
  std::ranges::fill(*room, static_cast<std::byte>(number));
  ring.publish(frame);
  return true;
}

TEST(Ring, KeepsOrderAndContentsAndNeverJams) {
  Ring ring = Ring::in_private_memory(capacity);
  std::mt19937 random(1);
  std::deque<Delivery> taken;
  uint64_t sent = 0, released = 0;
  while (released < 2000) {
    const bool was_sent = send(ring, sent + 1, random() % (ring.max_packet_bytes() + 1));
    ASSERT_TRUE(was_sent || released < sent);
    sent += was_sent ? 1 : 0;
    while (const auto delivery = ring.take(everything)) taken.push_back(*delivery);
    if (random() % 3 != 0) continue;
    for (size_t count = random() % taken.size() + 1; count > 0; --count, taken.pop_front()) {
      ASSERT_EQ(taken.front().frame.number, ++released);
      ASSERT_TRUE(std::ranges::equal(taken.front().packet, filled(taken.front().frame.bytes, released)));
      ring.release(taken.front(), false);
    }
  }
}

TEST(Ring, ANewReaderGetsWhatTheLastDidNotRelease) {
  const TemporaryFolder folder;
  std::optional<Ring> reader = Ring::create(folder / "ring", capacity), writer = Ring::open(folder / "ring");
  for (const uint64_t number : {1, 2, 3}) ASSERT_TRUE(send(writer.value(), number, 100));
  reader->release(reader->take(everything).value(), false);
  EXPECT_EQ(reader->take(everything).value().frame.number, 2);
  EXPECT_THAT([&] { Ring::create(folder / "ring", capacity); }, ThrowsMessage<Error>(HasSubstr("already has a node")));
  EXPECT_THAT([&] { Ring::open(folder / "ring"); }, ThrowsMessage<Error>(HasSubstr("already has a producer")));
  reader.reset();
  EXPECT_EQ(Ring::create(folder / "ring", capacity).take(everything).value().frame.number, 2);
}

TEST(Ring, GoesOnAfterRubbishAndOversizedPackets) {
  Ring ring = Ring::in_private_memory(capacity);
  ASSERT_TRUE(send(ring, 1, 500) && send(ring, 2, capacity) && send(ring, 3, 10));
  ring.memory()[0] = std::byte{0};
  EXPECT_THAT(ring.take(everything).value().refusal, HasSubstr("does not start with a frame"));
  EXPECT_THAT(ring.take(everything).value().refusal, HasSubstr("it has 8192 bytes, and the limit is 4032"));
  EXPECT_TRUE(std::ranges::equal(ring.take(everything).value().packet, filled(10, 3)));
}

TEST(Ring, RefusesADamagedHeader) {
  const auto open_with = [](const std::map<size_t, uint64_t>& words) {
    const TemporaryFolder folder;
    Ring ring = Ring::create(folder / "ring", capacity);
    send(ring, 1, 100);
    std::fstream file(folder / "ring");
    for (const auto& [offset, word] : words) {
      file.seekp(static_cast<std::streamoff>(offset)).write(reinterpret_cast<const char*>(&word), sizeof word).flush();
    }
    Ring::open(folder / "ring");
  };
  constexpr size_t capacity_at = 16, written_at = 64, released_at = 128;
  for (const uint64_t claimed : {capacity / 2, capacity << 30}) {
    EXPECT_THAT([&] { open_with({{capacity_at, claimed}}); }, ThrowsMessage<Error>(HasSubstr("room for 8192")));
  }
  const auto near_overflow = [&] { open_with({{written_at, -64}, {released_at, -64}}); };
  EXPECT_THAT(near_overflow, ThrowsMessage<Error>(HasSubstr("positions are impossible")));
}

TEST(Ring, LeavesAnotherFileAlone) {
  const TemporaryFolder folder;
  std::ofstream(folder / "notes") << "precious";
  EXPECT_THAT([&] { Ring::create(folder / "notes", capacity); }, ThrowsMessage<Error>(HasSubstr("is not a ring")));
  EXPECT_EQ(std::filesystem::file_size(folder / "notes"), 8);
}

TEST(RingOutlet, PacketsSentRoundAndRoundArriveWholeWhateverTheirSize) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 30; ++trial) {
    const TemporaryFolder folder;
    Ring ring = Ring::create(folder / "ring", capacity);
    const std::unique_ptr<Outlet> outlet = make_ring_outlet(folder / "ring");
    std::vector<std::shared_ptr<const std::vector<std::byte>>> packets;
    for (size_t count = 1 + random() % 4; count > 0; --count) {
      packets.push_back(std::make_shared<std::vector<std::byte>>(filled(1 + random() % 4000, count)));
    }
    for (uint64_t number = 1; number < 40; ++number) {
      const auto& packet = packets[(number - 1) % packets.size()];
      ASSERT_TRUE(outlet->offer({{.number = number, .bytes = packet->size()}, packet, 0, filled(1, number)}));
      std::vector<std::byte> expected = *packet;
      expected[0] = static_cast<std::byte>(number);
      const Delivery delivery = ring.take(everything).value();
      ASSERT_TRUE(std::ranges::equal(delivery.packet, expected)) << trial << " " << number;
      ring.release(delivery, false);
      ASSERT_EQ(outlet->advance().acknowledged, number);
    }
  }
}

}  // namespace
}  // namespace blau::test
