#include <lz4.h>
#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>
#ifdef BLAU_HAVE_LZMA
#include <lzma.h>
#endif

#include <thread>

#include "files.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/output_file.hpp"
#include "input/inspect.hpp"
#include "input/open_events.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

void append(Buffer& bytes, Bytes more) { bytes.insert(bytes.end(), more.begin(), more.end()); }

void pad(Buffer& bytes, size_t multiple) { bytes.resize(round_up(bytes.size(), multiple)); }

Buffer body_of(const RawEvent& event) {
  const Buffer record = mdf_of({event});
  return {record.begin() + sizeof(MdfHeader), record.end()};
}

/// With no checksum.
Buffer record_of(Bytes body, uint8_t compression = 0) {
  const auto size = static_cast<uint32_t>(sizeof(MdfHeader) + body.size());
  Buffer record;
  append_values(record, MdfHeader{.sizes = {size, size, size}, .compression = compression});
  append(record, body);
  return record;
}

Buffer compress_with(std::string_view tag, Bytes plain) {
  Buffer packed(2 * plain.size() + 200);
  auto* to = reinterpret_cast<uint8_t*>(packed.data());
  const auto* from = reinterpret_cast<const uint8_t*>(plain.data());
  size_t size = packed.size();
  if (tag == "ZL") compress(to, &size, from, plain.size());
  if (tag == "ZS") size = ZSTD_compress(to, size, from, plain.size(), 1);
  if (tag == "L4") {
    size = 8 + LZ4_compress_default(reinterpret_cast<const char*>(from), reinterpret_cast<char*>(to + 8),
                                    static_cast<int>(plain.size()), static_cast<int>(size - 8));
  }
#ifdef BLAU_HAVE_LZMA
  if (tag == "XZ")
    lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, nullptr, from, plain.size(), to, &(size = 0), packed.size());
#endif
  packed.resize(size);
  return packed;
}

Buffer compressed_record(std::string_view tag, Bytes plain, size_t claimed_size) {
  const Buffer packed = compress_with(tag, plain);
  Buffer body;
  append_values(body, tag[0], tag[1], uint8_t{1});
  for (const size_t size : {packed.size(), claimed_size}) append_values(body, uint16_t(size), uint8_t(size >> 16));
  append(body, packed);
  return record_of(body, 1);
}

/// All events must have the same sources.
Buffer run3_packet(const std::vector<RawEvent>& events, uint64_t first_event = 100) {
  const std::vector<RawBank>& sources = events.front().banks;
  Buffer ids, offsets, blocks;
  for (const RawBank& source : sources) append_values(ids, source.source);
  pad(ids, 4);
  const size_t header_bytes = 8 + ids.size() + 4 * sources.size();
  for (size_t index = 0; index < sources.size(); ++index) {
    Buffer types, sizes, fragments;
    for (const RawEvent& event : events) {
      append_values(types, event.banks[index].type);
      append_values(sizes, uint16_t(event.banks[index].payload.size()));
      append(fragments, event.banks[index].payload);
      pad(fragments, 8);
    }
    pad(types, 4);
    pad(sizes, 4);
    append_values(offsets, uint32_t((header_bytes + blocks.size()) / 4));
    append_values(blocks, uint16_t{0x40CE}, uint16_t(events.size()),
                  uint32_t(20 + types.size() + sizes.size() + fragments.size()), first_event, sources[index].source,
                  uint8_t{3}, sources[index].version);
    for (const Buffer* part : {&types, &sizes, &fragments}) append(blocks, *part);
    const Buffer gap(12);
    append(blocks, gap);
  }
  Buffer packet;
  append_values(packet, uint16_t{0xCEFA}, uint16_t(sources.size()), uint32_t((header_bytes + blocks.size()) / 4));
  for (const Buffer* part : {&ids, &offsets, &blocks}) append(packet, *part);
  return packet;
}

class Input : public testing::Test {
protected:
  Reading read(Bytes bytes) { return read_all({write_file(folder / "events", bytes)}); }

  void expect_clean(const Reading& reading, const std::vector<RawEvent>& expected) {
    EXPECT_THAT(reading.damage, IsEmpty());
    EXPECT_EQ(contents_of(reading.events), contents_of(expected));
  }

  TemporaryFolder folder;
  std::vector<RawEvent> events = random_events(3);
};

TEST_F(Input, ReadsWhatWasWritten) {
  const std::vector<RawEvent> many = random_events(150);
  expect_clean(read(mdf_of(many)), many);
  expect_clean(read(compress_with("ZS", mdf_of(many))), many);
  expect_clean(read(mdf_of({RawEvent()})), {RawEvent()});
  expect_clean(read({}), {});
}

TEST_F(Input, KeepsTheOrderOfEventsAndDamageOverManyBlocksAndJobs) {
  // Some records are longer than a block, and many lie across the border of two.
  std::mt19937 random(1);
  const Buffer payload = random_bytes(random, 60000);
  std::vector<RawEvent> expected;
  std::vector<testing::Matcher<std::string>> damage;
  Buffer file;
  for (uint16_t number = 0; number < 400; ++number) {
    const RawBank bank{BankType::ut, 3, number, Bytes(payload).first(number % 200 == 1 ? 60000 : random() % 4000)};
    const RawEvent event{std::vector(number % 200 == 1 ? 40 : 1, bank)};
    const size_t offset = file.size();
    append(file, mdf_of({event}));
    if (number % 97 == 5) {
      file.back() ^= std::byte{1};
      damage.push_back(HasSubstr(fmt::format("byte {}: the record is skipped", offset)));
    } else {
      expected.push_back(event);
    }
  }
  const Reading reading = read(file);
  EXPECT_TRUE(mdf_of(reading.events) == mdf_of(expected));
  EXPECT_THAT(reading.damage, testing::ElementsAreArray(damage));
}

TEST_F(Input, ExpandsEveryCompression) {
  std::vector<std::string> tags = {"ZL", "ZS", "L4"};
#ifdef BLAU_HAVE_LZMA
  tags.emplace_back("XZ");
#endif
  const Buffer body = body_of(events[0]);
  for (const std::string& tag : tags) {
    SCOPED_TRACE(tag);
    Buffer file;
    for (const size_t claimed : {body.size(), size_t{0xFFFFFF}, body.size() - 4, body.size()}) {
      append(file, compressed_record(tag, body, claimed));
    }
    const Reading reading = read(file);
    EXPECT_EQ(contents_of(reading.events), contents_of({events[0], events[0]}));
    EXPECT_THAT(reading.damage, ElementsAre(HasSubstr("16777215 bytes that it claims"), HasSubstr("do not expand")));
  }
  EXPECT_THAT(read(compressed_record("CS", body, body.size())).damage, ElementsAre(HasSubstr("tag 43 53")));
}

TEST_F(Input, AFileCutAnywhereGivesTheEventsBeforeTheCutAndThenTheNextFile) {
  const Buffer whole = mdf_of(events);
  const std::string next = write_file(folder / "next", mdf_of({events[0]}));
  for (size_t size = 12; size < whole.size(); ++size) {
    std::vector<RawEvent> expected = events;
    while (mdf_of(expected).size() > size) expected.pop_back();
    const size_t offset = mdf_of(expected).size();
    expected.push_back(events[0]);

    const Reading reading = read_all({write_file(folder / "cut", Bytes(whole).first(size)), next});
    ASSERT_EQ(contents_of(reading.events), contents_of(expected)) << size;
    ASSERT_EQ(reading.damage.size(), size == offset ? 0 : 1);
    if (size == offset) continue;
    ASSERT_THAT(reading.damage[0], HasSubstr(fmt::format("cut, byte {}: the file is cut short", offset)));
  }
}

TEST_F(Input, AFileCutAnywhereAndJoinedToAnotherLosesOnlyThePartThatWasCut) {
  const std::vector<std::pair<std::string, Buffer (*)(const RawEvent&)>> formats{
      {"record", [](const RawEvent& event) { return mdf_of({event}); }},
      {"record", [](const RawEvent& event) { return record_of(body_of(event)); }},
      {"packet", [](const RawEvent& event) { return run3_packet({event}); }}};
  for (const auto& [part, encode] : formats) {
    const Buffer first = encode(events[0]), cut = encode(events[1]), last = encode(events[2]);
    for (size_t size = 1; size < cut.size(); ++size) {
      // It would claim just the next one, and only a checksum can tell.
      if (size + last.size() == cut.size()) continue;
      Buffer file = first;
      for (const Bytes more : {Bytes(cut).first(size), Bytes(last), Bytes(first)}) append(file, more);
      const Reading reading = read(size % 4 == 0 ? compress_with("ZS", file) : file);
      ASSERT_EQ(contents_of(reading.events), contents_of({events[0], events[2], events[0]})) << part << size;
      ASSERT_THAT(
          reading.damage,
          ElementsAre(AllOf(HasSubstr(fmt::format("events, byte {}:", first.size())),
                            HasSubstr(fmt::format("at byte {}, with the next {}", first.size() + size, part)))));
    }
  }
}

TEST_F(Input, FindsTheNextRecordAfterAnyLengthOfNoise) {
  std::mt19937 random(2);
  // The search goes in steps of 64 KiB.
  for (const size_t size : {65'500, 65'535, 65'536, 65'537, 300'000}) {
    Buffer file = mdf_of({events[0]});
    append(file, random_bytes(random, size));
    append(file, mdf_of({events[1], events[2]}));
    const Reading reading = read(file);
    EXPECT_EQ(contents_of(reading.events), contents_of(events)) << size;
    EXPECT_THAT(reading.damage, ElementsAre(HasSubstr("no record starts here")));
  }
}

TEST_F(Input, ADamagedFirstHeaderCostsOnlyItsOwnPart) {
  const Buffer packet = run3_packet(events);
  for (const auto& [first, rest, signature_bytes] :
       {std::tuple(mdf_of({events[0]}), mdf_of(events), 12), std::tuple(packet, packet, 2)}) {
    for (int bit = 0; bit < 8 * signature_bytes; ++bit) {
      Buffer file = first;
      file[bit / 8] ^= std::byte{1} << bit % 8;
      append(file, rest);
      const Reading reading = read(file);
      ASSERT_EQ(contents_of(reading.events), contents_of(events)) << bit;
      ASSERT_THAT(reading.damage, ElementsAre(HasSubstr("byte 0:"))) << bit;
    }
  }
}

TEST_F(Input, APipeGivesAllItsEventsAfterAnyLooksButOnlyOnce) {
  const std::vector<RawEvent> many = random_events(600, 20);
  int pipes = 0;
  for (const Buffer& bytes : {mdf_of(many), compress_with("ZS", mdf_of(many))}) {
    const std::string pipe = folder / std::to_string(++pipes);
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    const std::jthread writer([&] { OutputFile(pipe).write(bytes); });
    for (int look = 0; look < 2; ++look) {
      EXPECT_EQ(content_of(look_at_events({pipe})->next().value_or(RawEvent{})), content_of(many[0]));
    }
    const std::unique_ptr<FileEvents> source = open_events({pipe});
    std::vector<RawEvent> given;
    while (std::optional<RawEvent> event = source->next()) given.push_back(*event);
    EXPECT_TRUE(mdf_of(given) == mdf_of(many));
    EXPECT_THAT(source->damage(), IsEmpty());
    EXPECT_THAT([&] { open_events({pipe}); }, throws_error("has been read already"));
  }
}

TEST_F(Input, ACutCompressedFileIsReported) {
  const std::vector<RawEvent> many = random_events(80, 200);
  const Buffer whole = compress_with("ZS", mdf_of(many));
  const Reading reading = read(Bytes(whole).first(whole.size() - 1));
  EXPECT_GT(reading.events.size(), 40);
  EXPECT_THAT(reading.damage, ElementsAre(HasSubstr("cut short")));
}

TEST_F(Input, AnyChangedByteIsReportedAndNoWrongEventIsGiven) {
  const size_t begin = mdf_of({events[0]}).size(), end = begin + mdf_of({events[1]}).size();
  for (size_t offset = begin; offset < end; ++offset) {
    Buffer file = mdf_of(events);
    file[offset] ^= std::byte{0x10};
    const Reading reading = read(file);
    const bool is_in_size = offset - begin < 12;
    ASSERT_EQ(contents_of(reading.events), contents_of({events[0], events[2]}));
    ASSERT_THAT(reading.damage, ElementsAre(AllOf(HasSubstr(fmt::format("byte {}:", begin)),
                                                  HasSubstr(is_in_size ? "no record starts" : "checksum"))));
  }
}

TEST_F(Input, AHugeRecordIsRefusedAndMessagesAreBounded) {
  Buffer file;
  for (int copy = 0; copy < 130; ++copy) append(file, record_of(Buffer(8)));
  EXPECT_EQ(read(file).damage.back(), "30 more parts are damaged.");
  file = mdf_of(events);
  append_values(file, MdfHeader{.sizes = {~0U, ~0U, ~0U}});
  EXPECT_THAT(read(file).damage, ElementsAre(HasSubstr("the limit is 1073741824")));
}

TEST_F(Input, ATaeRecordGivesAnEventForEachCrossing) {
  Buffer table, crossings;
  for (int32_t position = -1; position <= 1; ++position) {
    const Buffer body = body_of(events[position + 1]);
    append_values(table, position, uint32_t(crossings.size()), uint32_t(body.size()));
    append(crossings, body);
  }
  Buffer body = body_of({{{BankType::tae_header, 0, 0, table}}});
  append(body, crossings);
  expect_clean(read(record_of(body)), events);

  body[8 + 4] = std::byte{2};
  const Reading misplaced = read(record_of(body));
  EXPECT_THAT(misplaced.events, IsEmpty());
  EXPECT_THAT(misplaced.damage, ElementsAre(HasSubstr("is skipped")));
}

TEST_F(Input, ReadsAPacketSpelledOutInWords) {
  const std::array<uint32_t, 16> words = {0x1cefa,   0x10,     0x1001, 4, 0x340ce,   0x30, 0x64,      0,
                                          0x4031001, 0x495c49, 5,      4, 0x4030201, 5,    0x9080706, 0};
  EXPECT_THAT(contents_of(read(std::as_bytes(std::span(words))).events),
              ElementsAre("[73 4 4097 5]\1\2\3\4\5", "[92 4 4097 0]", "[73 4 4097 4]\6\7\10\11"));
}

TEST_F(Input, ReadsPacketsBackToBackAndSkipsTheEndOfARun) {
  const std::vector<RawEvent> more = random_events(5, 7);
  Buffer file = run3_packet(events);
  append(file, run3_packet(events, ~uint64_t{0}));
  append(file, run3_packet(more));
  std::vector<RawEvent> expected = events;
  expected.insert(expected.end(), more.begin(), more.end());
  expect_clean(read(file), expected);

  file.pop_back();
  const Reading cut = read(file);
  EXPECT_EQ(contents_of(cut.events), contents_of(events));
  EXPECT_THAT(cut.damage, ElementsAre(HasSubstr("cut short")));
  EXPECT_THAT(read(run3_packet({RawEvent()})).damage, ElementsAre(HasSubstr("no sources")));
}

TEST_F(Input, DamageWithNoChecksumNeverLosesEventsSilently) {
  Buffer records;
  for (const RawEvent& event : events) append(records, record_of(body_of(event)));
  std::mt19937 random(3);
  for (const Buffer& whole : {records, run3_packet(events)}) {
    for (size_t offset = 12; offset < whole.size(); ++offset) {
      Buffer file = whole;
      file[offset] = static_cast<std::byte>(random());
      const Reading reading = read(file);
      ASSERT_TRUE(contents_of(reading.events).size() == events.size() || !reading.damage.empty()) << offset;
    }
  }
}

TEST_F(Input, ReadsFoldersInNumericalOrderAndSkipsADamagedEvent) {
  for (const uint32_t number : {9, 10, 11, 100}) {
    Buffer file;
    append_values(file, 1U, 0U, number == 11 ? 12U : 8U, 5U, number);
    write_file(folder / fmt::format("set/banks/VP/7_{}.bin", number), file);
  }
  for (const char* name : {"set", "set/banks"}) {
    const Reading reading = read_all({folder / name});
    std::vector<uint64_t> numbers;
    for (const RawEvent& event : reading.events) {
      numbers.push_back(find_odin(event)->event);
      EXPECT_EQ(load<uint32_t>(event.banks[0].payload, 0), numbers.back());
      EXPECT_EQ(event.banks[0].source, 5);
    }
    EXPECT_THAT(numbers, ElementsAre(9, 10, 100));
    EXPECT_THAT(reading.damage, ElementsAre(HasSubstr("7_11.bin: the event is skipped")));
  }
}

TEST_F(Input, SharesOneAfterAnotherGiveTheEventsAndTheDamageOfTheWhole) {
  const Buffer plain = mdf_of(random_events(40, 200));
  Buffer packets, folder_event;
  for (int packet = 0; packet < 9; ++packet) append(packets, run3_packet({events[packet % 3]}));
  append_values(folder_event, 1U, 0U, 8U, 5U, 1U);
  for (int number = 0; number < 7; ++number) write_file(folder / fmt::format("set/VP/{}.bin", number), folder_event);

  std::mt19937 random(3);
  for (uint32_t count = 2; count < 12; ++count) {
    Buffer changed = plain, astray = plain;
    changed[random() % plain.size()] ^= std::byte{1};
    astray.erase(astray.begin() + static_cast<ptrdiff_t>(1000 + random() % (plain.size() / 2)));
    const std::vector<std::vector<std::string>> inputs{
        {write_file(folder / "changed", changed), write_file(folder / "empty", ""),
         write_file(folder / "astray", astray), write_file(folder / "compressed", compress_with("ZS", plain))},
        {write_file(folder / "packets", Bytes(packets).first(packets.size() - 4))},
        {folder / "set"}};
    for (const std::vector<std::string>& names : inputs) {
      const Reading whole = read_all(names);
      Reading joined;
      for (uint32_t index = 0; index < count; ++index) {
        const std::unique_ptr<FileEvents> share = open_events(names, BankLists::whole, {index, count});
        const size_t before = joined.events.size();
        while (std::optional<RawEvent> event = share->next()) joined.events.push_back(*event);
        EXPECT_LT(joined.events.size() - before, whole.events.size());
        std::ranges::copy(share->damage(), std::back_inserter(joined.damage));
      }
      EXPECT_TRUE(contents_of(joined.events) == contents_of(whole.events)) << count << " shares of " << names.front();
      EXPECT_EQ(joined.damage, whole.damage);
    }
  }
}

TEST_F(Input, ReadsListsAsPeopleSaveThem) {
  const std::string first = write_file(folder / "first.mep", mdf_of({events[0]}));
  write_file(folder / "the rest.mdf", run3_packet({events[1], events[2]}));
  const std::string list =
      write_file(folder / "list.mdf", "\xEF\xBB\xBFmdf:" + first + " \r\n\r\n# more\r\nthe rest.mdf");
  expect_clean(read_all({"mdf:" + list}), events);
  expect_clean(read_all({write_file(folder / "old Mac list", "# all\rfirst.mep\rthe rest.mdf\r")}), events);
}

TEST_F(Input, RefusesWhatIsNotEventsBeforeReadingAny) {
  const std::string good = write_file(folder / "good", mdf_of(events));
  std::mt19937 random(4);
  for (const auto& [name, cause] : std::vector<std::pair<std::string, std::string>>{
           {folder / "absent.mdf", "absent.mdf: No such file"},
           {folder.path(), "is a folder"},
           {"/dev/null", "a device"},
           {write_file(folder / "noise", random_bytes(random, 999)), "noise is not an MDF or MEP file"},
           {write_file(folder / "packed", "\x1F\x8B\x08"), "gunzip"},
           {write_file(folder / "wide", "\xFF\xFE\x01"), "UTF-16"},
           {write_file(folder / "blank", "\n\n"), "lists no file"},
           {write_file(folder / "list", "good\nlost.mdf\n"), "Line 2: Cannot open lost.mdf"},
           {write_file(folder / "loop", "loop\n"), "cannot name another list"},
           {write_file(folder / "long", std::string(2 << 20, 'a')), "at most 1048576 bytes"}}) {
    const std::vector<std::string> names = {good, name};
    EXPECT_THAT([&] { open_events(names); }, throws_error(cause));
  }
}

TEST_F(Input, InspectionTellsContentAndDamage) {
  const std::array<uint32_t, 10> odin = encode_odin(7, {.event = 5, .run = 42});
  const Buffer payload(12);
  const RawEvent event = {{{BankType::odin, 7, 0, std::as_bytes(std::span(odin))},
                           {BankType::ut, 4, 0, payload},
                           {BankType::ut_error, 0, 1, {}}}};
  Buffer file = mdf_of({event, event});
  const Inspection whole = inspect(write_file(folder / "whole", file));
  EXPECT_FALSE(whole.is_damaged);
  EXPECT_THAT(whole.text, AllOf(HasSubstr("2 in run 42"), testing::ContainsRegex("66 +UT +4 +2 +1.0 +12 +0"),
                                HasSubstr("error banks of type 68")));
  file.pop_back();
  const Inspection cut = inspect(write_file(folder / "cut", file));
  EXPECT_TRUE(cut.is_damaged);
  EXPECT_THAT(cut.text, AllOf(HasSubstr("Events: 1"), HasSubstr("cut short")));
}

TEST(Samples, EveryFileReads) {
  SKIP_WITHOUT_SAMPLES();
  for (const auto& [name, events] : std::vector<std::pair<std::string, size_t>>{{"lhcb/events/hlt1-output-2025.mdf", 2},
                                                                                {"lhcb/events/older/retina.mep", 10},
                                                                                {"lhcb-extra/tracking-2018.mdf", 10},
                                                                                {"lhcb-extra/velo-ut-2018.mdf", 10},
                                                                                {"lhcb-velo/minbias.mdf", 150},
                                                                                {"lhcb-velo/bsphiphi.mdf", 150}}) {
    const Reading reading = read_all({sample(name)});
    EXPECT_EQ(reading.events.size(), events) << name;
    EXPECT_THAT(reading.damage, IsEmpty());
  }
  EXPECT_THAT(inspect(sample("lhcb/events/older/retina.mep")).text, HasSubstr("vertices in 2 events"));
}

TEST(Samples, AllContainersHoldTheSameBanks) {
  SKIP_WITHOUT_SAMPLES();
  const auto tracker_banks = [](const std::string& name) {
    std::vector<RawEvent> events = read_all({sample("lhcb/events/older/" + name)}).events;
    for (RawEvent& event : events) {
      std::vector<RawBank> kept;
      for (const BankType type :
           {BankType::odin, BankType::velo_pixels, BankType::ut, BankType::scifi, BankType::muon}) {
        for (const RawBank& bank : event.banks) {
          // The converters to MEP and to folders cut payloads to whole words.
          if (bank.type == type)
            kept.push_back({type, bank.version, bank.source, bank.payload.first(bank.payload.size() / 4 * 4)});
        }
      }
      event.banks = kept;
    }
    return contents_of(events);
  };
  const std::vector<std::string> plain = tracker_banks("superpixel.mdf");
  ASSERT_EQ(plain.size(), 10);
  for (const char* name : {"zlib.mdf", "plain.mep", "binary-folders"})
    EXPECT_TRUE(tracker_banks(name) == plain) << name;
}

}  // namespace
}  // namespace blau::test
