#include "files.hpp"

#include <algorithm>
#include <fstream>

#include "host/event/bank_index.hpp"
#include "host/event/event_builder.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/output_file.hpp"
#include "input/open_events.hpp"

namespace blau::test {

Buffer random_bytes(std::mt19937& random, size_t size) {
  Buffer bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

std::vector<RawEvent> random_events(size_t events, size_t banks) {
  std::mt19937 random(events);
  std::vector<RawEvent> result;
  EventBuilder builder;
  for (size_t event = 0; event < events; ++event) {
    for (size_t bank = 0; bank < banks; ++bank) {
      const auto type = static_cast<BankType>(60 + random() % 30);
      builder.add(type, bank % 5, 0x1000 + bank, random_bytes(random, random() % 24));
    }
    result.push_back(builder.finish());
  }
  return result;
}

Buffer mdf_of(const std::vector<RawEvent>& events) {
  Buffer records;
  for (const RawEvent& event : events) append_mdf_record(records, event.banks, label_of(event));
  return records;
}

Buffer read_file(const std::filesystem::path& path) {
  Buffer bytes(std::filesystem::file_size(path));
  std::ifstream(path).read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

std::string write_file(const std::filesystem::path& path, Bytes bytes) {
  std::filesystem::create_directories(path.parent_path());
  // Emptying a file in place makes some file systems wait for the disk.
  std::filesystem::remove(path);
  OutputFile file(path);
  file.write(bytes);
  file.close();
  return path;
}

std::string write_file(const std::filesystem::path& path, std::string_view text) {
  return write_file(path, std::as_bytes(std::span(text)));
}

std::string content_of(const RawEvent& event) {
  std::string text;
  for (const RawBank& bank : event.banks) {
    text += fmt::format("[{} {} {} {}]", static_cast<int>(bank.type), bank.version, bank.source, bank.payload.size());
    text.append(reinterpret_cast<const char*>(bank.payload.data()), bank.payload.size());
  }
  return text;
}

std::vector<std::string> contents_of(const std::vector<RawEvent>& events) {
  std::vector<std::string> contents(events.size());
  std::transform(events.begin(), events.end(), contents.begin(), content_of);
  return contents;
}

namespace {

bool is_same_bank(const RawBank& left, const RawBank& right) {
  return left.type == right.type && left.version == right.version && left.source == right.source &&
         std::ranges::equal(left.payload, right.payload);
}

Reading read_with(const std::vector<std::string>& names, BankLists lists) {
  const std::unique_ptr<EventSource> source = open_events(names, lists);
  Reading reading;
  double progress = 0;
  while (std::optional<RawEvent> event = source->next()) {
    reading.events.push_back(unabridged(*event));
    EXPECT_GE(*source->progress(), progress - 1e-9);
    progress = *source->progress();
  }
  EXPECT_EQ(source->progress(), 1);
  EXPECT_FALSE(source->next());
  reading.damage = source->damage();
  return reading;
}

}  // namespace

Reading read_all(const std::vector<std::string>& names) {
  Reading whole = read_with(names, BankLists::whole);
  const Reading abridged = read_with(names, BankLists::abridged);
  EXPECT_TRUE(std::ranges::equal(whole.events, abridged.events, [](const RawEvent& left, const RawEvent& right) {
    return std::ranges::equal(left.banks, right.banks, is_same_bank);
  }));
  EXPECT_EQ(whole.damage, abridged.damage);
  return whole;
}

}  // namespace blau::test
