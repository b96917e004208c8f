// Files of collisions, written here from the description in docs/collisions.md, and what their reuse does to a rate.

#include <gmock/gmock.h>
#include <zlib.h>

#include <fstream>

#include "host/output/rate.hpp"
#include "input/simulation/library.hpp"
#include "input/simulation/mixer.hpp"
#include "support/samples.hpp"

namespace blau::simulated {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class Value>
std::string planes(const std::vector<Value>& values) {
  std::string bytes;
  for (size_t plane = 0; plane < sizeof(Value); ++plane) {
    for (const Value& value : values) bytes += reinterpret_cast<const char*>(&value)[plane];
  }
  return bytes;
}

/// An empty collision, and one with a D0 that decays to a pion.
struct Block {
  std::string sample = "mine", description = "D0 -> pi+", kinds = "[[421,true,true,2000],[211,false,true,139.57]]";
  uint32_t version = 1;
  std::vector<uint32_t> sizes{0, 2}, mothers{0, 1};
  std::vector<uint16_t> kind_numbers{0, 1}, log_pts{28294, 25455};
  std::vector<float> flights{0.5, 0};

  std::string bytes() const {
    const std::string header = fmt::format(
        R"({{"sample":"{}","description":"{}","beams":"proton-proton","rest":"","collisions":{},"particles":2,"kinds":{}}})",
        sample, description, sizes.size(), kinds);
    const std::string columns = planes(sizes) + planes(kind_numbers) + planes(log_pts) +
                                planes<uint16_t>({11 * 4096, 65536 - 4096}) + planes<uint16_t>({0, 16384}) +
                                planes(mothers) + planes(flights);
    std::vector<Bytef> body(compressBound(columns.size()));
    uLongf size = body.size();
    compress(body.data(), &size, reinterpret_cast<const Bytef*>(columns.data()), columns.size());
    const std::string content = header + std::string(body.begin(), body.begin() + static_cast<ptrdiff_t>(size));
    std::string start = "BLAUCOLL";
    for (const size_t word : {size_t{version}, header.size(), size,
                              crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size())}) {
      start += planes<uint32_t>({static_cast<uint32_t>(word)});
    }
    return start + content;
  }
};

class CollisionFiles : public testing::Test {
protected:
  std::filesystem::path write(const std::string& bytes, const std::string& name = "mine.collisions") const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }

  void expect_refusal(const std::string& bytes, const std::string& message) const {
    EXPECT_THAT([&] { Library({write(bytes)}).unpack("mine"); },
                ThrowsMessage<Error>(AllOf(HasSubstr("mine.collisions"), HasSubstr(message))));
  }

  test::TemporaryFolder folder;
};

TEST_F(CollisionFiles, GiveWhatWasWritten) {
  const CollisionSet set = Library({write(Block().bytes())}).unpack("mine");
  ASSERT_EQ(set.size(), 2);
  EXPECT_TRUE(set.at(0).empty());
  const Collision collision = set.at(1);
  ASSERT_EQ(collision.size(), 2);
  EXPECT_LT(length(collision[0].momentum - 1000 * Vector{1, 0, std::sinh(3)}), 2);
  EXPECT_LT(length(collision[1].momentum - 500 * Vector{0, 1, std::sinh(2)}), 0.5);
  EXPECT_LT(length(collision[1].origin - 0.25 * Vector{1, 0, std::sinh(3)}), 1e-3);
  EXPECT_EQ(std::tuple(collision[1].pdg_code, collision[1].mother, collision[1].signal), std::tuple(211, 0, true));
}

TEST_F(CollisionFiles, ReplaceTheBuiltInSampleAndAddUp) {
  write(Block{.sample = "minbias"}.bytes(), "a.collisions");
  write(Block{.sample = "minbias", .log_pts = {1, 2}}.bytes() + Block().bytes(), "b.collisions");
  write("unfinished", "c.collisions.partial");
  const Library library({folder.path()});
  const CollisionSet set = library.unpack("minbias");
  ASSERT_EQ(set.size(), 4);
  EXPECT_NE(set.id(1), set.id(3));
  EXPECT_EQ(set.id(3), Library({folder / "b.collisions"}).unpack("minbias").id(1));
  EXPECT_EQ(library.sample("mine").description, "D0 -> pi+");
  EXPECT_EQ(library.unpack("z_mumu").size(), Library().unpack("z_mumu").size());
}

TEST_F(CollisionFiles, AreRefusedWhenDamagedOrMisused) {
  const std::string bytes = Block().bytes();
  for (size_t place = 0; place < bytes.size(); ++place) {
    std::string changed = bytes;
    changed[place] ^= 0x10;
    expect_refusal(changed, "");
    expect_refusal(bytes.substr(0, place), "");
  }
  expect_refusal(Block{.version = 2}.bytes(), "format 2");
  expect_refusal(Block{.sizes = {1, 2}}.bytes(), "more particles");
  expect_refusal(Block{.mothers = {2, 0}}.bytes(), "impossible");
  expect_refusal(Block{.kind_numbers = {0, 2}}.bytes(), "impossible");
  expect_refusal(Block{.flights = {infinity, 0}}.bytes(), "impossible");
  expect_refusal(Block{.kinds = "[[421,true,true,2000],[511,false,true,5279]]"}.bytes(), "code 511");
  expect_refusal(Block{.kinds = "[[421]]"}.bytes(), "damaged");
  for (const char* code : {"1e99", "421.5", "4294967717"}) {
    expect_refusal(Block{.kinds = fmt::format("[[{},true,true,2000],[211,false,true,139.57]]", code)}.bytes(),
                   "32 bits");
  }
  expect_refusal(bytes + Block{.description = "other"}.bytes(), "different things");
  EXPECT_THAT([&] { Mixer({.collisions = {write(bytes)}}, {}); }, ThrowsMessage<Error>(HasSubstr("--sample mine")));
  EXPECT_THAT([&] { Library({folder / "none"}); }, ThrowsMessage<Error>(HasSubstr("No such file")));
}

RawEvent event_of(const CollisionIds& ids) {
  EventBuilder event;
  add_simulation_bank(event, 0, 0, ids);
  return event.finish();
}

TEST(CollisionReuse, IsThatOfTheMoreRepeatedOfSignalAndPileUp) {
  CollisionReuse reuse;
  reuse.add(RawEvent{});
  reuse.add(event_of({1, {11, 12}}));
  reuse.add(event_of({0, {13}}));
  EXPECT_EQ(reuse.factor(), 1);
  EXPECT_FALSE(reuse.note());
  reuse.add(event_of({2, {13}}));
  EXPECT_EQ(reuse.factor(), 1.5);
  for (int repeat = 0; repeat < 2; ++repeat) reuse.add(event_of({2}));
  EXPECT_EQ(reuse.factor(), 2.5);
}

// A line that fires on one collision in a hundred, tried on many libraries that are each far too small.
TEST(CollisionReuse, MakesTheErrorOfARateItsTrueSpread) {
  constexpr uint32_t libraries = 200, library_size = 600, events = 1000;
  double sum = 0, squares = 0, errors = 0;
  for (uint32_t library = 0; library < libraries; ++library) {
    Random random(1, library);
    CollisionReuse reuse;
    uint64_t fired = 0;
    for (uint32_t event = 0; event < events; ++event) {
      CollisionIds ids;
      bool fires = false;
      for (uint32_t left = random.poisson(5); left > 0; --left) {
        ids.pileup.push_back(1 + random.below(library_size));
        fires |= Random(2 + library, ids.pileup.back()).chance(0.01);
      }
      fired += fires ? 1 : 0;
      reuse.add(event_of(ids));
    }
    RunCounts counts;
    counts.events = events;
    counts.collision_reuse = reuse.factor();
    const Rate rate = event_rate(fired, counts);
    sum += rate.value / libraries;
    squares += square(rate.value) / libraries;
    errors += square(rate.error) / libraries;
  }
  EXPECT_NEAR(std::sqrt(errors / (squares - square(sum))), 1, 0.15);
}

}  // namespace
}  // namespace blau::simulated
