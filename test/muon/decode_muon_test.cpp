#include "device/muon/decode_muon.hpp"

#include <gmock/gmock.h>

#include <tuple>

#include "host/event/bytes.hpp"
#include "input/simulation/muon_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "stream/static_sequence.hpp"
#include "support/expected.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

using GeometryPointer = std::shared_ptr<const Geometry>;
using simulated::MuonSignal;
using testing::ElementsAre;
using testing::IsEmpty;

/// Tile, time, delta time, and whether it is uncrossed.
using Summary = std::tuple<uint32_t, int, int, bool>;

struct Decoded {
  /// In order of tile.
  std::vector<MuonHit> hits;
  std::vector<std::string> errors;

  std::vector<Summary> summaries() const {
    std::vector<Summary> list;
    list.reserve(hits.size());
    for (const MuonHit& hit : hits) list.emplace_back(hit.tile.id, hit.time, hit.delta_time, hit.uncrossed != 0);
    return list;
  }
};

constexpr auto decoding = steps(step<DecodeMuon>());

std::vector<Decoded> decode(const GeometryPointer& geometry, const std::vector<RawEvent>& events) {
  std::vector<Decoded> all(events.size());
  const auto collect = [&](const Results& results, uint32_t event, size_t position) {
    const auto hits = results.rows<MuonHits>(event);
    const auto first = results.rows<MuonHitIndex>(event);
    for (uint32_t sector = 0; sector + 1 < first.size(); ++sector) {
      for (uint32_t row = first[sector]; row < first[sector + 1]; ++row) {
        ASSERT_EQ(hits[row].tile.sector(), sector);
        all[position].hits.push_back(hits[row]);
      }
    }
    ASSERT_EQ(all[position].hits.size(), hits.size());
    std::sort(all[position].hits.begin(), all[position].hits.end(),
              [](const MuonHit& left, const MuonHit& right) { return left.tile.id < right.tile.id; });
    for (const std::string_view error : results.errors(event)) all[position].errors.emplace_back(error);
  };
  test::run_sequence(checked_sequence<decoding>("muon"), geometry, events, collect);
  return all;
}

const GeometryPointer& version_2() {
  static const auto geometry = nominal_geometry();
  return geometry;
}

/// The nominal tiles on 3 links of the first half board, and on 8 of each other. Unused links hold rubbish.
const GeometryPointer& version_3() {
  static const auto geometry = [] {
    std::vector<MuonTile> tiles;
    for (const MuonTile tile : version_2()->muon.cabling) {
      if (tile.id != 0) tiles.push_back(tile);
    }
    GeometryFiles files = nominal_geometry_files();
    std::vector<std::byte>& file = files["muon_geometry.bin"] = {};
    std::array<uint32_t, 44> links{};
    links.fill(8);
    links[0] = 3;
    append_values(file, 3, std::array<uint32_t, 22>{}, links, std::array<uint32_t, size_t{2} * 44 * 24>{});
    size_t next = 0;
    for (const uint32_t active : links) {
      for (uint32_t channel = 0; channel < 24 * 48; ++channel) {
        append_values(file, channel < active * 48 ? tiles.at(next++) : MuonTile{0xDEADBEEF});
      }
    }
    EXPECT_EQ(file.size(), 211468);
    return parse_geometry(files);
  }();
  return geometry;
}

/// In Run 3, one region has finer y strips and three more are read as pads.
GeometryPointer with_run_3_grids() {
  auto geometry = std::make_shared<Geometry>(*version_3());
  MuonGeometry& muon = geometry->muon;
  muon.regions[1].pads = {48, 16, 100000};
  muon.regions[1].y_strips = {4, 16, 110000};
  for (const int region : {2, 3, 15})
    muon.regions[region].x_strips = muon.regions[region].y_strips = muon.regions[region].pads;
  muon.active_links.fill(24);
  muon.cabling = {};
  size_t channel = 0;
  const auto connect = [&](uint32_t sector, MuonGrid grid) {
    for (uint32_t row = 0; row < 2U * grid.rows; ++row) {
      for (uint32_t column = row < grid.rows ? grid.columns : 0; column < 2U * grid.columns; ++column) {
        muon.cabling[channel++] =
            MuonTile::at(sector / 16, sector / 4 % 4, sector % 4, grid.columns, grid.rows, column, row);
      }
    }
  };
  for (uint32_t sector = 0; sector < MuonGeometry::sector_count; ++sector) {
    connect(sector, muon.regions[sector / 4].x_strips);
    if (!muon.regions[sector / 4].read_as_pads()) connect(sector, muon.regions[sector / 4].y_strips);
  }
  return geometry;
}

/// Tries every pair of signals.
std::vector<Summary> cross_by_definition(const MuonGeometry& muon, const std::vector<MuonSignal>& signals) {
  std::vector<Summary> hits;
  std::vector<bool> crossed(signals.size());
  for (size_t first = 0; first < signals.size(); ++first) {
    for (size_t second = 0; second < signals.size(); ++second) {
      const MuonTile a = muon.cabling[signals[first].channel];
      const MuonTile b = muon.cabling[signals[second].channel];
      if (a.sector() != b.sector() || a.columns() <= b.columns()) continue;
      if (a.column() * b.columns() / a.columns() != b.column() || b.row() * a.rows() / b.rows() != a.row()) continue;
      const auto pad = MuonTile::at(a.station(), a.region(), a.quarter(), a.columns(), b.rows(), a.column(), b.row());
      hits.emplace_back(pad.id, signals[first].time, signals[first].time - signals[second].time, false);
      crossed[first] = crossed[second] = true;
    }
  }
  for (size_t index = 0; index < signals.size(); ++index) {
    const MuonSignal signal = signals[index];
    if (!crossed[index]) hits.emplace_back(muon.cabling[signal.channel].id, signal.time, signal.time, true);
  }
  std::sort(hits.begin(), hits.end());
  return hits;
}

std::vector<MuonSignal> random_signals(const MuonGeometry& muon, double occupancy, simulated::Random& random) {
  std::vector<MuonSignal> signals;
  for (uint32_t channel = 0; channel < muon.cabling.size(); ++channel) {
    if (muon.cabling[channel].id != 0 && random.chance(occupancy)) signals.push_back({channel, random.below(16)});
  }
  return signals;
}

RawEvent event_of(const MuonGeometry& muon, const std::vector<MuonSignal>& signals) {
  EventBuilder event;
  simulated::add_muon_banks(event, muon, signals);
  return event.finish();
}

template <class Word>
Decoded decode_bank(uint8_t version, uint16_t source, const std::vector<Word>& words, BankType type = BankType::muon) {
  EventBuilder event;
  event.add(type, version, source, std::as_bytes(std::span(words)));
  return decode(sizeof(Word) == 2 ? version_2() : version_3(), {event.finish()})[0];
}

void expect_dropped(const Decoded& event, const std::string& fault) {
  EXPECT_THAT(event.errors, ElementsAre(fault));
  EXPECT_EQ(event.hits.size(), 0);
}

TEST(DecodeMuon, GivesTheExpectedHitsOfLhcbsEvents) {
  SKIP_WITHOUT_SAMPLES();
  const auto expected = test::expected_hits("muon");
  for (const auto& [folder, file] : {std::pair{"lhcb/geometry", "lhcb/events/minbias-2018.mdf"},
                                     {"lhcb/events/older/geometry", "lhcb/events/older/superpixel.mdf"}}) {
    const auto decoded = decode(load_geometry(test::sample(folder)), test::read_events(test::sample(file)));
    ASSERT_EQ(decoded.size(), expected.size());
    for (size_t event = 0; event < decoded.size(); ++event) {
      EXPECT_THAT(decoded[event].errors, IsEmpty());
      ASSERT_EQ(decoded[event].hits.size(), expected[event].size());
      std::map<double, test::ExpectedHit> by_tile;
      for (const auto& row : expected[event]) by_tile[row.at("tile")] = row;
      for (const MuonHit& hit : decoded[event].hits) {
        const test::ExpectedHit& row = by_tile.at(hit.tile.id);
        const std::map<std::string, double> columns = {{"x", hit.x},
                                                       {"y", hit.y},
                                                       {"z", hit.z},
                                                       {"dx", hit.half_width},
                                                       {"dy", hit.half_height},
                                                       {"time", hit.time},
                                                       {"delta_time", hit.delta_time},
                                                       {"uncrossed", hit.uncrossed}};
        for (const auto& [column, value] : columns) ASSERT_NEAR(value, row.at(column), 1e-3) << column;
      }
    }
  }
}

TEST(DecodeMuon, CrossesStripsAsDefined) {
  simulated::Random random(1, 0);
  for (const GeometryPointer& geometry : {version_2(), version_3(), with_run_3_grids()}) {
    for (const double occupancy : {0., 0.01, 0.06}) {
      const auto signals = random_signals(geometry->muon, occupancy, random);
      const Decoded event = decode(geometry, {event_of(geometry->muon, signals)})[0];
      EXPECT_THAT(event.errors, IsEmpty());
      EXPECT_EQ(event.summaries(), cross_by_definition(geometry->muon, signals));
    }
  }
}

TEST(DecodeMuon, AShowerInEveryChannelGivesEveryPad) {
  simulated::Random random(2, 0);
  for (const auto& [geometry, pads] : {std::pair{version_2(), 46080}, {with_run_3_grids(), 50688}}) {
    const Decoded event = decode(geometry, {event_of(geometry->muon, random_signals(geometry->muon, 1, random))})[0];
    EXPECT_THAT(event.errors, IsEmpty());
    EXPECT_EQ(event.hits.size(), pads);
    const auto same_tile = [](const MuonHit& left, const MuonHit& right) { return left.tile.id == right.tile.id; };
    EXPECT_EQ(std::adjacent_find(event.hits.begin(), event.hits.end(), same_tile), event.hits.end());
  }
}

TEST(DecodeMuon, CountsDamageInVersion2) {
  using Words = std::vector<uint16_t>;
  const Words sound = {1, 0, 0x1234, 0, 1, 0x5001, 0, 0, 1, 0x7003};
  const auto hits = cross_by_definition(version_2()->muon, {{1, 5}, {3, 7}});
  EXPECT_EQ(decode_bank(2, 0, sound).summaries(), hits);
  EXPECT_THAT(decode_bank(2, 0, Words{}).errors, IsEmpty());
  EXPECT_THAT(decode(version_2(), {RawEvent{}})[0].errors, IsEmpty());

  expect_dropped(decode_bank(3, 0, sound), "muon_bank_version");
  expect_dropped(decode_bank(2, 10, sound), "muon_board_unknown");
  expect_dropped(decode_bank(2, 0, sound, BankType::muon_error), "muon_error_bank");
  for (const int size : {1, 4, 5, 8, 9}) {
    expect_dropped(decode_bank(2, 0, Words(sound.begin(), sound.begin() + size)), "muon_bank_truncated");
  }
  const Decoded unknown = decode_bank(2, 0, Words{0, 0, 3, 0x5001, 0x0FFF, 0x7003, 0, 0, 0});
  EXPECT_THAT(unknown.errors, ElementsAre("muon_channel_unknown"));
  EXPECT_EQ(unknown.summaries(), hits);
  const Decoded repeated = decode_bank(2, 0, Words{0, 0, 2, 0x9001, 0x5001, 2, 0x7003, 0x8003, 0, 0});
  EXPECT_THAT(repeated.errors, ElementsAre("muon_channel_repeated"));
  EXPECT_EQ(repeated.summaries(), hits);
}

TEST(DecodeMuon, ReadsEveryFormOfVersion3AndCountsDamage) {
  using Octets = std::vector<uint8_t>;
  constexpr uint16_t source = 13 << 11;
  const auto bank = [](Octets start, const Octets& middle) {
    for (const Octets& part : {Octets{0x78, 0, 0, 0, 0, 0, 0x15, 0x90}, middle, Octets{0x60, 0, 0, 0, 0, 1, 3}}) {
      start.insert(start.end(), part.begin(), part.end());
    }
    return start;
  };
  const auto hits = cross_by_definition(version_3()->muon, {{0, 5}, {47, 9}, {2 * 48 + 4, 3}});
  const Octets sound = bank({0}, {0});
  EXPECT_EQ(decode_bank(3, source, sound).summaries(), hits);
  EXPECT_EQ(decode_bank(3, source, bank({0x20, 0, 0, 5}, {})).summaries(), hits);
  const Decoded error = decode_bank(3, source, bank({0x20, 0, 0, 5, 9, 9, 9}, {}), BankType::muon_error);
  EXPECT_EQ(error.summaries(), hits);
  EXPECT_THAT(error.errors, ElementsAre("muon_error_bank"));
  const Decoded synchronisation = decode_bank(3, source, bank({0x10}, {0}));
  EXPECT_TRUE(synchronisation.hits.empty() && synchronisation.errors.empty());

  // The block has room for the time of only the first of its two signals.
  EXPECT_EQ(decode_bank(3, source, Octets{0, 0x60, 0, 0, 0, 0, 0, 0x34, 0, 0}).summaries(),
            cross_by_definition(version_3()->muon, {{0, 4}, {1, 0}}));

  expect_dropped(decode_bank(2, source, sound), "muon_bank_version");
  expect_dropped(decode_bank(3, source + 44, sound), "muon_board_unknown");
  EXPECT_THAT(decode_bank(3, source, Octets{}).errors, IsEmpty());
  expect_dropped(decode_bank(3, source, bank({0x20, 0, 0, 9}, {})), "muon_bank_malformed");
  expect_dropped(decode_bank(3, source, bank({0}, {0x10, 0})), "muon_bank_malformed");
  for (const int size : {3, 9, 10, 16}) {
    expect_dropped(decode_bank(3, source, Octets(sound.begin(), sound.begin() + size)), "muon_bank_truncated");
  }
}

TEST(DecodeMuon, RandomDamageToOneBankSparesTheOthers) {
  simulated::Random random(3, 0);
  for (const GeometryPointer& geometry : {version_2(), version_3()}) {
    const RawEvent sound = event_of(geometry->muon, random_signals(geometry->muon, 0.02, random));
    std::vector<RawEvent> events{sound};
    for (int trial = 0; trial < 60; ++trial) {
      EventBuilder event;
      for (const RawBank& bank : std::span(sound.banks).subspan(1)) event.add(bank);
      RawBank damaged = sound.banks[0];
      std::vector<std::byte> payload(damaged.payload.begin(), damaged.payload.end());
      payload.resize(1 + random.below(2 * payload.size()));
      for (int byte = 0; byte < trial; ++byte) payload[random.below(payload.size())] = std::byte(random.below(256));
      damaged.payload = payload;
      event.add(damaged);
      events.push_back(event.finish());
    }
    // The first bank reads only sectors of the first station.
    const auto spared = [](const Decoded& event) {
      auto hits = event.summaries();
      std::erase_if(hits, [](const Summary& hit) { return MuonTile{std::get<0>(hit)}.station() == 0; });
      return hits;
    };
    const auto decoded = decode(geometry, events);
    ASSERT_GT(spared(decoded[0]).size(), 100);
    for (const Decoded& event : decoded) ASSERT_EQ(spared(event), spared(decoded[0]));
  }
}

}  // namespace
}  // namespace blau
