// The shared library, through its header alone.

#include <gmock/gmock.h>

#include <blau/online.hpp>
#include <fstream>
#include <thread>

#include "host/event/event_builder.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/odin_bank.hpp"
#include "input/packet_builder.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr auto for_ever = std::chrono::milliseconds::max();

class Library : public testing::Test {
protected:
  Library() {
    const Simulation simulation(*nominal_geometry(), {.pileup = 0.5});
    for (uint32_t bunch = 1; bunch <= 6; ++bunch) {
      const RawEvent simulated = simulation.simulate(bunch);
      EventBuilder event;
      event.add(BankType::odin, 7, 0, encode_odin(7, {.event = bunch, .run = 1, .bunch = bunch}));
      for (const RawBank& bank : simulated.banks) {
        if (bank.type != BankType::odin) event.add(bank);
      }
      events.push_back(event.finish());
    }
    packet = build_packet(events);
  }

  online::Setup keeping(const std::string& cut, const std::string& line = "Hlt1Some") const {
    const std::string path = folder / "menu.json";
    std::ofstream(path) << fmt::format(R"({{"version": 1, "base": "hlt1_pp_forward", "base_lines": false,
      "lines": [{{"name": "{}", "on": "event", "cut": "{}"}}]}})",
                                       line, cut);
    return {.sequence = path};
  }

  static online::Hardware small() {
    return {.backend = is_testing_gpu() ? online::Backend::cuda : online::Backend::cpu,
            .threads = 1,
            .events_per_slice = 4};
  }

  static std::vector<uint32_t> kept_next(online::Trigger& trigger) {
    std::vector<uint32_t> places;
    const online::Outcome outcome = trigger.collect(for_ever).value();
    for (const online::KeptEvent& event : outcome.kept) places.push_back(event.index);
    return places;
  }

  TemporaryFolder folder;
  std::vector<RawEvent> events;
  std::vector<std::byte> packet;
};

TEST_F(Library, GivesTheRecordsOfTheKeptEvents) {
  online::Trigger trigger(keeping("bunch == 2 or bunch == 6"), small());
  trigger.register_buffer(packet);
  EXPECT_FALSE(trigger.collect());
  ASSERT_TRUE(trigger.submit(packet));
  const online::Outcome outcome = trigger.collect(for_ever).value();
  EXPECT_EQ(outcome.packet.data(), packet.data());
  EXPECT_EQ(outcome.events, 6);
  EXPECT_THAT(outcome.errors, IsEmpty());
  ASSERT_EQ(outcome.kept.size(), 2);
  const online::KeptEvent& last = outcome.kept.back();
  EXPECT_EQ(last.index, 5);
  EXPECT_EQ(trigger.line_names().at(last.lines.at(0)), "Hlt1Some");
  const std::vector<RawBank> banks = parse_banks(last.record.subspan(sizeof(MdfHeader)));
  for (const RawBank& sent : events.back().banks) {
    EXPECT_TRUE(std::ranges::any_of(banks, [&](const RawBank& bank) {
      return bank.type == sent.type && bank.source == sent.source && std::ranges::equal(bank.payload, sent.payload);
    }));
  }
}

TEST_F(Library, PushesBackUntilAPacketIsCollected) {
  online::Trigger trigger(keeping("bunch == 1"), small());
  trigger.register_buffer(packet);
  size_t held = 0;
  while (trigger.submit(packet, 1ms)) ASSERT_LT(++held, 10);
  const std::jthread collector([&] { EXPECT_THAT(kept_next(trigger), ElementsAre(0)); });
  EXPECT_TRUE(trigger.submit(packet, for_ever));
}

TEST_F(Library, TwoTriggersLiveSideBySideAndOneChanges) {
  std::vector<std::byte> room(packet.size() + (1 << 16));
  const std::span<std::byte> copy = std::span(room).subspan(1 << 15, packet.size());
  std::ranges::copy(packet, copy.begin());
  online::Trigger early(keeping("bunch < 3"), small()), late(keeping("bunch > 4"), small());
  early.register_buffer(packet);
  late.register_buffer(copy);
  ASSERT_TRUE(early.submit(packet) && late.submit(copy));
  EXPECT_THAT([&] { early.change(keeping("bunch == 4", "Hlt1Other")); },
              ThrowsMessage<std::exception>(HasSubstr("has other lines, from Hlt1Other on")));
  early.change(keeping("bunch == 3"));
  ASSERT_TRUE(early.submit(packet));
  EXPECT_THAT(kept_next(late), ElementsAre(4, 5));
  EXPECT_THAT(kept_next(early), ElementsAre(0, 1));
  EXPECT_THAT(kept_next(early), ElementsAre(2));
}

TEST_F(Library, RefusesAPacketAndGoesOn) {
  online::Trigger trigger(keeping("bunch == 1"), small());
  const auto submit = [&](Bytes bytes) { return [&trigger, bytes] { std::ignore = trigger.submit(bytes); }; };
  EXPECT_THAT(submit(packet), ThrowsMessage<online::RefusedPacket>(HasSubstr("register_buffer")));
  trigger.register_buffer(packet);
  EXPECT_THAT(submit(Bytes(packet).first(400)), ThrowsMessage<online::RefusedPacket>(HasSubstr("it has 400 bytes")));
  ASSERT_TRUE(trigger.submit(packet));
  EXPECT_THAT(kept_next(trigger), ElementsAre(0));
}

}  // namespace
}  // namespace blau::test
