#include "input/mdf_reader.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "host/event/bank_index.hpp"
#include "host/event/mdf_checksum.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/tae_record.hpp"
#include "host/run/workers.hpp"
#include "input/compressed_body.hpp"
#include "input/damage.hpp"
#include "input/event_packet.hpp"
#include "input/part_finder.hpp"

namespace blau {
namespace {

/// A worker gets several records at once, so that it can compute their checksums side by side.
constexpr size_t max_job_records = 256;

size_t record_size(Bytes header) {
  const auto size = load<uint32_t>(header, 0);
  if (size > max_record_bytes) throw Error("the record claims {} bytes, and the limit is {}", size, max_record_bytes);
  return size;
}

bool surely_starts_a_record(Bytes start) {
  if (start.size() < sizeof(MdfHeader) || start[offsetof(MdfHeader, format)] != std::byte{MdfHeader().format}) {
    return false;
  }
  const auto header = load<MdfHeader>(start, 0);
  if (!starts_a_record(start) || header.sizes[0] > max_record_bytes) return false;
  if (header.body != RecordBody::banks) return header.body == RecordBody::prototype_mep;
  if (header.is_compressed() || header.sizes[0] == sizeof header) return true;
  return start.size() > sizeof header + 1 && load<uint16_t>(start, sizeof header) == BankHeader::bank_magic;
}

constexpr Framing record_framing{.name = "record",
                                 .header_bytes = sizeof(MdfHeader),
                                 .has_signature = starts_a_record,
                                 .size_of = record_size,
                                 .surely_starts = surely_starts_a_record,
                                 .sign_bytes = sizeof(MdfHeader) + sizeof(BankHeader)};

struct Record {
  uint64_t offset = 0;
  /// That of the file at the record's end.
  double progress = 0;
  MdfHeader header;
  SharedBytes stored;

  // Once it is unpacked it has one of these four.
  std::optional<RawEvent> event;
  std::vector<RawEvent> crossings;
  EventPacket packet;
  std::optional<Error> damage;
  /// Empty if it is plain.
  std::string_view compression;
};

/// What it will hold once it is unpacked.
size_t held_bytes(const Record& record) {
  if (record.damage) return 0;
  const Bytes body = record.stored.bytes.subspan(sizeof(MdfHeader));
  return body.size() + (record.header.is_compressed() ? expanded_size(body) : 0);
}

/// The payload of the first bank places each crossing among the bytes that follow that bank.
std::vector<RawEvent> split_crossings(const SharedBytes& body, const RawBank& header) {
  if (header.version != tae_header_version) {
    throw Error("its TAE header has version {}, and Blau reads only {}", header.version, tae_header_version);
  }
  const Bytes table = header.payload;
  if (table.empty() || table.size() % sizeof(TaePlace) != 0) throw Error("its table of TAE crossings is not whole");
  const Bytes banks = body.bytes.subspan(table.data() + table.size() - body.bytes.data());
  std::vector<RawEvent> crossings;
  size_t end = 0;
  for (size_t entry = 0; entry < table.size(); entry += sizeof(TaePlace)) {
    const auto place = load<TaePlace>(table, entry);
    end += place.size;
    if (end > banks.size()) throw Error("its TAE crossings add up to more than its {} bytes", banks.size());
    crossings.push_back({parse_banks(slice(banks, place.offset, place.size)), body.owner});
  }
  return crossings;
}

void unpack_banks(Record& record, SharedBytes body, bool abridges) {
  if (!body.bytes.empty() && load<BankHeader>(body.bytes, 0).type == BankType::tae_header) {
    record.crossings = split_crossings(body, parse_banks(body.bytes).front());
  } else if (abridges) {
    record.event = abridged_event(body.bytes, std::move(body.owner));
  } else {
    record.event = {parse_banks(body.bytes), std::move(body.owner)};
  }
}

void unpack(Record& record, uint32_t checksum, bool abridges) {
  const MdfHeader& header = record.header;
  if (header.checksum != checksum) {
    throw Error("its checksum is {:#010x} where its bytes give {:#010x}", header.checksum, checksum);
  }
  if (header.format != MdfHeader().format) {
    throw Error("its header has version {} with {} words, and Blau reads only version 3 with 7", header.format >> 4,
                header.format & 0xF);
  }

  SharedBytes body{std::move(record.stored.owner), record.stored.bytes.subspan(sizeof header)};
  if (header.is_compressed()) {
    record.compression = compression_name(body.bytes);
    body = expand_body(body.bytes);
  }
  if (header.body == RecordBody::prototype_mep) {
    record.packet = EventPacket::from_prototype(body);
  } else if (header.body == RecordBody::banks) {
    unpack_banks(record, std::move(body), abridges);
  } else {
    throw Error("its body has the unknown type {}", static_cast<int>(header.body));
  }
}

std::vector<Record> unpack_all(std::vector<Record> records, const std::filesystem::path& file, bool abridges) {
  std::vector<Bytes> covered;
  for (const Record& record : records) {
    covered.push_back(record.header.checksum != 0 ? record.stored.bytes.subspan(mdf_checksum_start) : Bytes());
  }
  for_each_mdf_checksum(covered, [&](size_t index, uint32_t checksum) {
    Record& record = records[index];
    try {
      if (!record.damage) unpack(record, checksum, abridges);
    } catch (const Error& cause) {
      record.damage = skipped_part(file, record.offset, "record", cause.what());
    }
  });
  return records;
}

/// What a run looks at on its one thread. Asked for together, it comes from the other cores much sooner.
/// GCC would drop a call to a function that only prefetches.
[[gnu::always_inline]] inline void prefetch_abridged_events(const std::vector<Record>& records) {
  const auto is_abridged = [](const Record& record) { return record.event && record.event->index; };
  for (const Record& record : records | std::views::filter(is_abridged)) {
    __builtin_prefetch(record.event->banks.data());
    __builtin_prefetch(&record.event->index->census);
    __builtin_prefetch(&record.event->index->words.back());
  }
  for (const Record& record : records | std::views::filter(is_abridged)) {
    if (record.event->banks.empty()) continue;
    __builtin_prefetch(record.event->banks.back().payload.data());
    __builtin_prefetch(std::to_address(record.event->banks.back().payload.end()));
  }
}

/// The caller's thread only finds where the records start. The workers unpack them.
class MdfReader : public EventReader {
public:
  explicit MdfReader(InputFile file) : finder_(std::move(file), record_framing) {
    if (finder_.file().is_compressed()) features_.insert("compressed whole with Zstandard");
  }

  std::optional<RawEvent> next() override {
    while (true) {
      if (current_.event) return std::exchange(current_.event, std::nullopt);
      if (next_crossing_ < current_.crossings.size()) return std::move(current_.crossings[next_crossing_++]);
      if (std::optional<RawEvent> event = current_.packet.next()) return event;
      if (!take_record()) return std::nullopt;
      if (current_.damage) throw Error(*current_.damage);
    }
  }

  void allow_abridging() override { abridges_ = true; }

  void keep_to(double start, double end) override { finder_.keep_to(start, end); }

  double progress() const override { return current_.progress; }

  std::string format() const override {
    std::string text = "MDF";
    for (const std::string& feature : features_) text += ", " + feature;
    return text;
  }

private:
  /// False at the end.
  bool take_record() {
    if (next_record_ == records_.size()) {
      read_ahead();
      if (ahead_.empty()) return false;
      records_ = ahead_.take();
      next_record_ = 0;
      prefetch_abridged_events(records_);
    }
    current_ = std::move(records_[next_record_++]);
    next_crossing_ = 0;
    if (!current_.compression.empty())
      features_.insert(fmt::format("records compressed with {}", current_.compression));
    if (current_.header.body == RecordBody::prototype_mep) features_.insert("prototype MEP");
    if (!current_.crossings.empty()) features_.insert("TAE records");
    return true;
  }

  void read_ahead() {
    while (ahead_.has_room()) {
      std::vector<Record> records;
      size_t bytes = 0;
      while (records.size() < max_job_records && bytes < job_bytes) {
        std::optional<Part> part = finder_.next();
        if (!part) break;
        records.reserve(max_job_records);
        bytes += held_bytes(records.emplace_back(record_of(std::move(*part))));
      }
      if (records.empty()) return;
      ahead_.add(bytes, [records = std::move(records), file = finder_.file().path(), abridges = abridges_]() mutable {
        return unpack_all(std::move(records), file, abridges);
      });
    }
  }

  Record record_of(Part part) const {
    return {.offset = part.offset,
            .progress = finder_.file().progress(),
            .header = part.damage ? MdfHeader() : load<MdfHeader>(part.stored.bytes, 0),
            .stored = std::move(part.stored),
            .damage = std::move(part.damage)};
  }

  PartFinder finder_;
  WorkAhead<std::vector<Record>> ahead_;
  /// Those of the last job that was taken.
  std::vector<Record> records_;
  Record current_;
  size_t next_record_ = 0, next_crossing_ = 0;
  bool abridges_ = false;
  std::set<std::string> features_;
};

}  // namespace

bool starts_a_record(Bytes start) {
  using Sizes = decltype(MdfHeader::sizes);
  if (start.size() < sizeof(Sizes)) return false;
  const auto sizes = load<Sizes>(start, 0);
  return sizes[0] == sizes[1] && sizes[0] == sizes[2] && sizes[0] >= sizeof(MdfHeader);
}

bool holds_a_record(Bytes bytes) { return first_start_in(bytes, record_framing).has_value(); }

std::unique_ptr<EventReader> read_mdf(InputFile file) { return std::make_unique<MdfReader>(std::move(file)); }

}  // namespace blau
