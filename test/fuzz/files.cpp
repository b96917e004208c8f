// Files of events and of collisions.

#include <zlib.h>
#include <zstd.h>

#include "fuzz/target.hpp"
#include "host/event/bank_index.hpp"
#include "host/event/mdf_record.hpp"
#include "host/event/tae_record.hpp"
#include "host/event/truth_banks.hpp"
#include "input/folder_reader.hpp"
#include "input/mdf_reader.hpp"
#include "input/mep_reader.hpp"
#include "input/packet_builder.hpp"
#include "input/simulation/collision_file.hpp"

namespace blau::fuzz {
namespace {

Buffer with_zstandard(Bytes plain) {
  Buffer packed(ZSTD_compressBound(plain.size()));
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
  return packed;
}

Buffer with_zlib(Bytes plain) {
  Buffer packed(compressBound(plain.size()));
  uLongf size = packed.size();
  compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()), plain.size(),
            1);
  packed.resize(size);
  return packed;
}

/// The first byte of an input says what is done to the rest, since no mutation would get these right.
enum Treatment : uint8_t { none = 0, one_part = 1, compressed_whole = 2 };

Buffer treated_as(Treatment treatment, Bytes file) {
  Buffer input{std::byte{treatment}};
  append(input, file);
  return input;
}

/// `fit_header` makes the first record or packet as long as the file.
InputFile file_of(Bytes input, void (*fit_header)(Buffer&)) {
  static const std::filesystem::path path = scratch_path("events");
  const uint8_t treatment = input.empty() ? 0 : load<uint8_t>(input, 0);
  Buffer file(input.begin() + (input.empty() ? 0 : 1), input.end());
  if ((treatment & one_part) != 0) fit_header(file);
  write_file(path, (treatment & compressed_whole) != 0 ? with_zstandard(file) : file);
  return InputFile(path);
}

/// Goes on past damage, as a run does.
std::vector<RawEvent> read_all(EventReader& reader) {
  std::vector<RawEvent> events;
  for (bool has_ended = false; !has_ended;) {
    is_accepted([&] {
      while (std::optional<RawEvent> event = reader.next()) events.push_back(std::move(*event));
      has_ended = true;
    });
  }
  return events;
}

/// It has no checksum, which would hide the body from all mutations.
Buffer record_of(Bytes body, MdfHeader header = {}) {
  header.sizes.fill(sizeof header + body.size());
  Buffer record;
  append_values(record, header);
  append(record, body);
  return record;
}

Buffer compressed_record(std::string_view tag, Bytes packed, size_t plain_size) {
  Buffer body;
  append(body, tag);
  append_values(body, static_cast<uint32_t>(packed.size() << 8), static_cast<uint16_t>(plain_size), uint8_t{0});
  append(body, packed);
  return record_of(body, {.compression = 1});
}

Seeds mdf_seeds() {
  const std::vector<RawEvent> events = short_events();
  Buffer checked, crossings;
  append_mdf_record(checked, events[0].banks, label_of(events[0]));
  append_tae_record(crossings, std::span(events).first(3));
  const Bytes body = Bytes(checked).subspan(sizeof(MdfHeader));
  Seeds seeds;
  for (const Buffer& record :
       {checked, record_of(body), record_of(Bytes(crossings).subspan(sizeof(MdfHeader))),
        record_of(prototype_packet(std::span(events).first(2)), {.body = RecordBody::prototype_mep}),
        compressed_record("ZS", with_zstandard(body), body.size()),
        compressed_record("ZL", with_zlib(body), body.size())}) {
    seeds.push_back(treated_as(one_part, record));
    append(seeds.emplace_back(treated_as(none, record)), record_of(body));
  }
  seeds.push_back(treated_as(compressed_whole, record_of(body)));
  seeds.push_back(treated_as(none, with_zstandard(record_of(body))));
  return seeds;
}

void try_mdf(Bytes input) {
  const auto fit_header = [](Buffer& file) {
    const auto size = static_cast<uint32_t>(file.size());
    store(file, 0, std::array{size, size, size});
  };
  const InputFile file = file_of(input, fit_header);
  const auto whole_reader = read_mdf(InputFile(file.path())), abridging_reader = read_mdf(file);
  abridging_reader->allow_abridging();
  const std::vector<RawEvent> whole = read_all(*whole_reader), abridged = read_all(*abridging_reader);
  require(whole.size() == abridged.size(), "abridging loses no event");
  for (size_t event = 0; event < whole.size(); ++event) {
    label_of(whole[event]);
    if (!abridged[event].index) continue;
    const BankIndex expected = index_banks(whole[event]), &found = *abridged[event].index;
    require(found.words == expected.words && found.detector_bytes == expected.detector_bytes &&
                found.repeated_banks == expected.repeated_banks && found.error_banks == expected.error_banks,
            "an abridged event has the index of the whole one");
  }
}

Seeds mep_seeds() {
  const std::vector<RawEvent> events = short_events();
  const Buffer packet = build_packet(std::span(events).first(3));
  Buffer two = treated_as(none, build_packet(std::span(events).last(1)));
  append(two, packet);
  return {treated_as(one_part, packet), treated_as(compressed_whole, packet), two};
}

void try_mep(Bytes input) {
  const auto fit_header = [](Buffer& file) {
    file.resize(round_up(file.size(), 4));
    store(file, 4, static_cast<uint32_t>(file.size() / 4));
  };
  for (const RawEvent& event : read_all(*read_mep(file_of(input, fit_header)))) index_banks(event);
}

/// In the input each file is a bank, whose source is the place of its folder here.
constexpr std::array<std::pair<const char*, BankType>, 5> folders{{{"banks/ODIN", BankType::odin},
                                                                   {"banks/VP", BankType::velo_pixels},
                                                                   {"banks/Muon", BankType::muon},
                                                                   {"MC_info/tracks", BankType::true_particles},
                                                                   {"MC_info/PVs", BankType::true_vertices}}};

Seeds folder_seeds() {
  const RawEvent event = short_events().front();
  EventBuilder files;
  for (size_t place = 0; place < folders.size(); ++place) {
    const RawBank& bank = *std::ranges::find(event.banks, folders[place].second, &RawBank::type);
    Buffer file;
    if (!is_truth(bank.type)) {
      append_values(file, 1U, 0U, static_cast<uint32_t>(4 + bank.payload.size()), uint32_t{bank.source});
    }
    append(file, bank.payload);
    files.add(bank.type, 0, place, file);
  }
  return {write_banks(files.finish().banks)};
}

void try_folder(Bytes input) {
  static const std::filesystem::path folder = scratch_path("folder");
  const RawEvent files = read_banks(input);
  for (size_t place = 0; place < folders.size(); ++place) {
    const std::filesystem::path path = folder / folders[place].first / "7_1.bin";
    std::filesystem::create_directories(path.parent_path());
    std::filesystem::remove(path);
    const auto file = std::ranges::find(files.banks, place, &RawBank::source);
    if (file != files.banks.end()) write_file(path, file->payload);
  }
  for (const RawEvent& event : read_all(*read_folder(folder))) {
    index_banks(event);
    is_accepted([&] { decode_truth(event); });
  }
}

/// The input is a block's header, a zero, and its columns before compression.
Buffer collision_file_of(Bytes input) {
  const Bytes header = input.first(std::min(text_of(input).find('\0'), input.size()));
  const Buffer body = with_zlib(input.subspan(std::min(header.size() + 1, input.size())));
  Buffer content, file;
  append(content, header);
  append(content, body);
  append(file, "BLAUCOLL");
  append_values(file, 1U, static_cast<uint32_t>(header.size()), static_cast<uint32_t>(body.size()),
                static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size())));
  append(file, content);
  return file;
}

/// One KS, and the two pions of its decay.
Seeds collision_seeds() {
  Buffer input;
  append(input, R"({"sample":"ks","description":"","beams":"proton-proton","rest":"","collisions":1,"particles":3,)"
                R"("kinds":[[310,true,true,497.6],[211,false,true,139.6],[-211,false,true,139.6]]})");
  append_values(input, uint8_t{0}, 3U);
  const auto add_column = [&]<class Value>(const std::array<Value, 3>& values) {
    for (size_t plane = 0; plane < sizeof(Value); ++plane) {
      for (const Value& value : values) input.push_back(std::as_bytes(std::span(&value, 1))[plane]);
    }
  };
  using Halves = std::array<uint16_t, 3>;
  for (const Halves& column : {Halves{0, 1, 2}, {28000, 25000, 25500}, {45000, 100, 100}, {0, 900, 64000}}) {
    add_column(column);
  }
  add_column(std::array{0U, 1U, 1U});
  add_column(std::array{26.F, 0.F, 0.F});
  return {input, collision_file_of(input)};
}

void try_collisions(Bytes input) {
  const Buffer file =
      text_of(input).starts_with("BLAU") ? Buffer(input.begin(), input.end()) : collision_file_of(input);
  is_accepted([&] {
    simulated::CollisionSet collisions;
    for (const simulated::StoredBlock& block : simulated::parse_blocks(file, "file")) collisions.add(block);
    for (size_t index = 0; index < collisions.size(); ++index) collisions.at(index);
  });
}

}  // namespace

std::vector<Target> file_targets() {
  return {{"mdf", 1000, mdf_seeds, [] { return try_mdf; }},
          {"mep", 1000, mep_seeds, [] { return try_mep; }},
          {"folder", 500, folder_seeds, [] { return try_folder; }},
          {"collisions", 2000, collision_seeds, [] { return try_collisions; }}};
}

}  // namespace blau::fuzz
