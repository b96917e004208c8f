#include <gmock/gmock.h>

#include "host/event/event_builder.hpp"
#include "host/run/packet_pipeline.hpp"
#include "input/packet_builder.hpp"
#include "packets/copying.hpp"

namespace blau::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Acts as a GPU does that hangs, until it is told to fall off the bus.
class LostDevice : public Backend {
public:
  explicit LostDevice(const std::atomic<bool>& hangs) : hangs_(hangs) {}

  std::string device_name() const override { return "lost"; }
  std::shared_ptr<std::byte> allocate_pool(size_t bytes) override { return cpu_->allocate_pool(bytes); }
  std::shared_ptr<std::byte> allocate_input(size_t bytes) override { return cpu_->allocate_input(bytes); }
  std::shared_ptr<void> register_input(std::span<std::byte> /*memory*/) override { return nullptr; }
  void place(const Conditions::Block& /*constants*/, std::byte* /*memory*/) override {}
  std::unique_ptr<Executor> make_executor(const Plan& /*plan*/, std::byte* /*pool*/,
                                          std::vector<BoundStep> /*steps*/) override {
    return std::make_unique<Failing>(hangs_);
  }

private:
  struct Failing : Executor {
    explicit Failing(const std::atomic<bool>& flag) : hangs(flag) {}
    void upload(const Batch& /*batch*/) override {}
    Results run(uint32_t /*first*/, uint32_t /*events*/, std::span<double> /*seconds*/) override {
      hangs.wait(true);
      throw Error("the device is lost");
    }

    const std::atomic<bool>& hangs;
  };

  const std::atomic<bool>& hangs_;
  std::unique_ptr<Backend> cpu_ = make_cpu_backend();
};

TEST(PacketPipeline, ADeviceThatHangsOrFailsGivesAnError) {
  std::atomic<bool> hangs = true;
  EventBuilder builder;
  builder.add(BankType::muon, 2, 1, std::vector<uint32_t>{1, 2});
  const std::vector<std::byte> packet = build_packet(std::vector(9, builder.finish()));
  const std::array engines{
      std::make_unique<Engine>(std::make_unique<LostDevice>(hangs), copying(), Conditions{}, EngineSettings{2})};
  PacketPipeline pipeline(engines, 1, Seconds(0.5));
  pipeline.submit(Packet::from_run3(packet), {});
  const auto poll = [&] {
    while (!pipeline.collect(Seconds(0))) std::this_thread::yield();
  };
  EXPECT_THAT(poll, ThrowsMessage<Error>(HasSubstr("has finished no batch in 0.5 s")));
  hangs = false;
  hangs.notify_all();
  while (!testing::Value([&] { pipeline.wait_until_idle(); }, testing::Not(testing::Throws<Error>()))) continue;
  for (int round = 0; round < 2; ++round) {
    pipeline.submit(Packet::from_run3(packet), {});
    EXPECT_THAT([&] { pipeline.collect(Seconds(1000)); }, ThrowsMessage<Error>(HasSubstr("the device is lost")));
  }
}

}  // namespace
}  // namespace blau::test
