#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "host/event/event_builder.hpp"
#include "host/run/cores.hpp"
#include "host/run/packet_pipeline.hpp"
#include "host/run/pipeline.hpp"
#include "input/packet_builder.hpp"
#include "packets/copying.hpp"

namespace blau::test {
namespace {

namespace fs = std::filesystem;

/// Stands for a device's folder in /sys.
struct DeviceFolder {
  explicit DeviceFolder(const std::string& cores)
      : path(fs::temp_directory_path() / fmt::format("blau-device-{}-{}", getpid(), cores)) {
    fs::create_directories(path);
    std::ofstream(path / "local_cpulist") << cores << '\n';
  }
  DeviceFolder(const DeviceFolder&) = delete;
  DeviceFolder& operator=(const DeviceFolder&) = delete;
  ~DeviceFolder() { fs::remove_all(path); }

  fs::path path;
};

std::vector<size_t> numbers_of(const Cores& cores) {
  std::vector<size_t> numbers;
  for (size_t core = 0; core < cores.size(); ++core) {
    if (cores[core]) numbers.push_back(core);
  }
  return numbers;
}

TEST(NearDevice, ReadsTheListsThatLinuxWrites) {
  EXPECT_THAT(numbers_of(cores_near(DeviceFolder("0-2,7,64-65").path)), testing::ElementsAre(0, 1, 2, 7, 64, 65));
  EXPECT_THAT(numbers_of(cores_near(DeviceFolder("1022-4095").path)), testing::ElementsAre(1022, 1023));
  EXPECT_TRUE(cores_near(DeviceFolder("").path).none());
  EXPECT_TRUE(cores_near("/no/such/device").none());
}

TEST(NearDevice, NeverLeavesTheCoresThatItWasGiven) {
  const Cores all = allowed_cores();
  const std::vector<size_t> cores = numbers_of(all);
  if (cores.size() < 2) GTEST_SKIP() << "this needs two cores";
  {
    const NearDevice given(DeviceFolder(std::to_string(cores[0])).path);
    EXPECT_EQ(core_count(), 1);
    for (const std::string& list : {std::to_string(cores[1]), std::string("0-1023")}) {
      const NearDevice near(DeviceFolder(list).path);
      EXPECT_THAT(numbers_of(allowed_cores()), testing::ElementsAre(cores[0])) << list;
    }
  }
  EXPECT_EQ(allowed_cores(), all);
}

/// The CPU, as a card that is near one core. It fails the test if it is served from any other.
class Card : public Backend {
public:
  explicit Card(size_t core) : core_(core), folder_(std::to_string(core)) {}

  std::string device_name() const override { return "card"; }
  std::string device_folder() const override { return folder_.path; }
  std::shared_ptr<std::byte> allocate_pool(size_t bytes) override { return cpu_->allocate_pool(bytes); }
  std::shared_ptr<std::byte> allocate_input(size_t bytes) override {
    expect_near();
    return inputs_.emplace_back(cpu_->allocate_input(bytes));
  }
  std::shared_ptr<void> register_input(std::span<std::byte> /*memory*/) override { return nullptr; }
  void place(const Conditions::Block& constants, std::byte* memory) override { cpu_->place(constants, memory); }
  std::unique_ptr<Executor> make_executor(const Plan& plan, std::byte* pool, std::vector<BoundStep> steps) override {
    expect_near();
    return std::make_unique<Watched>(*this, cpu_->make_executor(plan, pool, std::move(steps)));
  }

  std::atomic<int> own_uploads = 0, other_uploads = 0;

private:
  struct Watched : Executor {
    Watched(Card& card, std::unique_ptr<Executor> inner) : card(card), inner(std::move(inner)) {}

    void upload(const Batch& batch) override {
      card.expect_near();
      const auto holds_it = [&](const auto& input) { return input.get() == batch.bytes().data(); };
      ++(std::ranges::any_of(card.inputs_, holds_it) ? card.own_uploads : card.other_uploads);
      inner->upload(batch);
    }
    Results run(uint32_t first, uint32_t events, std::span<double> seconds) override {
      return inner->run(first, events, seconds);
    }

    Card& card;
    std::unique_ptr<Executor> inner;
  };

  void expect_near() const { EXPECT_THAT(numbers_of(allowed_cores()), testing::ElementsAre(core_)); }

  size_t core_;
  DeviceFolder folder_;
  std::unique_ptr<Backend> cpu_ = make_cpu_backend();
  std::vector<std::shared_ptr<std::byte>> inputs_;
};

class TwoCards : public testing::Test, public EventSource {
protected:
  static constexpr int events = 40, events_per_batch = 2;

  void SetUp() override {
    const std::vector<size_t> cores = numbers_of(given_cores);
    if (cores.size() < 2) GTEST_SKIP() << "this needs two cores";
    for (const size_t core : {cores[0], cores[1]}) {
      auto card = std::make_unique<Card>(core);
      cards.push_back(card.get());
      engines.push_back(
          std::make_unique<Engine>(std::move(card), copying(), Conditions{}, EngineSettings{events_per_batch}));
    }
  }
  void TearDown() override { EXPECT_EQ(allowed_cores(), given_cores); }

  static RawEvent event() {
    EventBuilder builder;
    builder.add(BankType::muon, 2, 1, std::vector<uint32_t>{1, 2});
    return builder.finish();
  }
  std::optional<RawEvent> next() override { return given++ < events ? std::optional(event()) : std::nullopt; }
  std::optional<double> progress() const override { return std::nullopt; }
  std::vector<std::string> damage() const override { return {}; }

  Cores given_cores = allowed_cores();
  std::vector<Card*> cards;
  std::vector<std::unique_ptr<Engine>> engines;
  int given = 0;
};

TEST_F(TwoCards, EachRunsTheBatchesThatAreNearIt) {
  EXPECT_EQ(Pipeline(engines, 2, 6).run(*this, {.preloads = true}).all.events, events);
  for (const Card* card : cards) {
    EXPECT_EQ(card->own_uploads, events / events_per_batch / 2);
    EXPECT_EQ(card->other_uploads, 0);
  }
}

TEST_F(TwoCards, RunEveryRepetitionThoughOneHasNoBatch) {
  const RunOutcome outcome = Pipeline(engines, 2, 1).run(*this, {.repetitions = 5});
  EXPECT_EQ(outcome.all.events, 5 * events);
  EXPECT_EQ(outcome.distinct.events, events);
}

TEST_F(TwoCards, ServePacketsFromNearby) {
  const std::vector<std::byte> packet = build_packet(std::vector(events, event()));
  PacketPipeline pipeline(engines, 1);
  pipeline.submit(Packet::from_run3(packet), {});
  pipeline.wait_until_idle();
  EXPECT_EQ(cards[0]->own_uploads + cards[1]->own_uploads, events / events_per_batch);
}

}  // namespace
}  // namespace blau::test
