#include "input/mdf_reader.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "host/event/mdf_checksum.hpp"
#include "host/event/mdf_record.hpp"
#include "input/compressed_body.hpp"
#include "input/damage.hpp"
#include "input/event_packet.hpp"

namespace blau {
namespace {

/// Records are read some way ahead, so that their checksums can be computed side by side.
constexpr size_t records_ahead = 64, bytes_ahead = size_t{4} << 20;

struct Record {
  uint64_t offset = 0;
  /// That of the file at the record's start.
  double progress = 0;
  MdfHeader header;
  SharedBytes stored;
  uint32_t computed_checksum = 0;
};

/// The payload of the first bank places each crossing among the bytes that follow that bank.
std::deque<RawEvent> split_crossings(const SharedBytes& body, Bytes table) {
  struct Place {
    int32_t crossing;
    uint32_t offset, size;
  };
  if (table.empty() || table.size() % sizeof(Place) != 0) throw Error("its table of TAE crossings is not whole");
  const Bytes banks = body.bytes.subspan(table.data() + table.size() - body.bytes.data());
  std::deque<RawEvent> crossings;
  size_t end = 0;
  for (size_t entry = 0; entry < table.size(); entry += sizeof(Place)) {
    const auto place = load<Place>(table, entry);
    end += place.size;
    if (end > banks.size()) throw Error("its TAE crossings add up to more than its {} bytes", banks.size());
    crossings.push_back({parse_banks(slice(banks, place.offset, place.size)), body.owner});
  }
  return crossings;
}

class MdfReader : public EventReader {
public:
  explicit MdfReader(InputFile file) : file_(std::move(file)) {
    if (file_.is_compressed()) features_.insert("compressed whole with Zstandard");
  }

  std::optional<RawEvent> next() override {
    while (events_.empty()) {
      if (std::optional<RawEvent> event = packet_.next()) return event;
      if (records_.empty()) read_ahead();
      if (records_.empty()) {
        if (final_damage_) throw Error(*std::exchange(final_damage_, std::nullopt));
        return std::nullopt;
      }
      const Record record = take_first(records_);
      try {
        unpack(record);
      } catch (const Error& cause) {
        throw skipped_part(file_.path(), record.offset, "record", cause.what());
      }
    }
    return take_first(events_);
  }

  double progress() const override { return records_.empty() ? file_.progress() : records_.front().progress; }

  std::string format() const override {
    std::string text = "MDF";
    for (const std::string& feature : features_) text += ", " + feature;
    return text;
  }

private:
  template <class T>
  static T take_first(std::deque<T>& queue) {
    T first = std::move(queue.front());
    queue.pop_front();
    return first;
  }

  void read_ahead() {
    const uint64_t start = file_.offset();
    while (!has_ended_ && records_.size() < records_ahead && file_.offset() - start < bytes_ahead) {
      try {
        read_record();
      } catch (const Error& cause) {
        final_damage_ = lost_rest(file_.path(), file_.offset(), cause.what());
        has_ended_ = true;
      }
    }

    std::vector<Bytes> covered;
    for (const Record& record : records_) {
      covered.push_back(record.header.checksum != 0 ? record.stored.bytes.subspan(mdf_checksum_start) : Bytes());
    }
    const std::vector<uint32_t> checksums = mdf_checksums(covered);
    for (size_t index = 0; index < checksums.size(); ++index) records_[index].computed_checksum = checksums[index];
  }

  void read_record() {
    const Bytes start = file_.peek(sizeof(MdfHeader));
    has_ended_ = start.empty();
    if (has_ended_) return;
    if (start.size() < sizeof(MdfHeader)) throw Error("the file is cut short, within a record's header");
    if (!starts_a_record(start)) throw Error("no record starts here");
    const auto header = load<MdfHeader>(start, 0);
    if (header.sizes[0] > max_record_bytes) {
      throw Error("the record claims {} bytes, and the limit is {}", header.sizes[0], max_record_bytes);
    }
    records_.push_back({file_.offset(), file_.progress(), header, file_.read(header.sizes[0])});
  }

  void unpack(const Record& record) {
    const MdfHeader& header = record.header;
    if (header.checksum != record.computed_checksum) {
      throw Error("its checksum is {:#010x} where its bytes give {:#010x}", header.checksum, record.computed_checksum);
    }
    if (header.format != MdfHeader().format) {
      throw Error("its header has the format {:#x}, and Blau reads only 0x37, which is version 3", header.format);
    }

    SharedBytes body{record.stored.owner, record.stored.bytes.subspan(sizeof header)};
    if (header.is_compressed()) {
      features_.insert(fmt::format("records compressed with {}", compression_name(body.bytes)));
      body = expand_body(body.bytes);
    }
    if (header.body == RecordBody::prototype_mep) {
      features_.insert("prototype MEP");
      packet_ = EventPacket::from_prototype(body);
    } else if (header.body == RecordBody::banks) {
      unpack_banks(body);
    } else {
      throw Error("its body has the unknown type {}", static_cast<int>(header.body));
    }
  }

  void unpack_banks(const SharedBytes& body) {
    std::vector<RawBank> banks = parse_banks(body.bytes);
    if (!banks.empty() && banks.front().type == BankType::tae_header) {
      features_.insert("TAE records");
      events_ = split_crossings(body, banks.front().payload);
    } else {
      events_.push_back({std::move(banks), body.owner});
    }
  }

  InputFile file_;
  std::deque<Record> records_;
  /// What is left of the last record is in one of these two.
  std::deque<RawEvent> events_;
  EventPacket packet_;
  bool has_ended_ = false;
  /// Reported after the records before it.
  std::optional<Error> final_damage_;
  std::set<std::string> features_;
};

}  // namespace

bool starts_a_record(Bytes start) {
  using Sizes = decltype(MdfHeader::sizes);
  if (start.size() < sizeof(Sizes)) return false;
  const auto sizes = load<Sizes>(start, 0);
  return sizes[0] == sizes[1] && sizes[0] == sizes[2] && sizes[0] >= sizeof(MdfHeader);
}

std::unique_ptr<EventReader> read_mdf(InputFile file) { return std::make_unique<MdfReader>(std::move(file)); }

}  // namespace blau
