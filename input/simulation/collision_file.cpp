#include "input/simulation/collision_file.hpp"

#include <zlib.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "device/event/units.hpp"
#include "input/simulation/species.hpp"

namespace blau::simulated {
namespace {

constexpr std::string_view signature = "BLAUCOLL";
constexpr uint32_t format_version = 1;
constexpr float steps_per_unit = 4096, highest_eta = 8;
/// Twice what the script puts in a block.
constexpr uint32_t most_in_block = 2'000'000;

struct BlockStart {
  std::array<char, signature.size()> start;
  uint32_t version, header_bytes, body_bytes, checksum;
};

Error damaged(const std::string& origin, std::string_view cause) {
  return Error("{} is damaged: {}. Make it again with 'blau generate'.", origin, cause);
}

Beams beams_named(const std::string& name) {
  if (name == "proton-proton") return Beams::proton_proton;
  if (name == "lead-lead") return Beams::lead_lead;
  if (name == "gas-cell") return Beams::gas_cell;
  if (name == "beam-gas") return Beams::beam_gas;
  throw Error("it names unknown beams");
}

/// The library would cut a fraction, or a number that is too large, without a word.
template <class Integer>
Integer integer_of(const nlohmann::json& value) {
  if (!value.is_number_integer() || !std::in_range<Integer>(value.get<int64_t>())) {
    throw Error("a count or a code in its header is not a whole number that fits 32 bits");
  }
  return value;
}

StoredBlock parse_header(Bytes text) {
  const auto header = nlohmann::json::parse(text.begin(), text.end());
  StoredBlock block{
      .sample = {header.at("sample"), header.at("description"), beams_named(header.at("beams")), header.at("rest")},
      .collisions = integer_of<uint32_t>(header.at("collisions")),
      .particles = integer_of<uint32_t>(header.at("particles"))};
  if (block.collisions == 0 || max(block.collisions, block.particles) > most_in_block) {
    throw Error("a block must have from 1 to {0} collisions, and at most {0} particles", most_in_block);
  }
  for (const nlohmann::json& kind : header.at("kinds")) {
    block.kinds.push_back(
        {.pdg_code = integer_of<int32_t>(kind.at(0)), .mass = kind.at(3), .decayed = kind.at(1), .signal = kind.at(2)});
  }
  return block;
}

/// Takes one block from the front of `rest`.
StoredBlock take_block(Bytes& rest) {
  const auto start = load<BlockStart>(rest, 0);
  const size_t size = size_t{start.header_bytes} + start.body_bytes;
  if (size > rest.size() - sizeof start) throw Error("it ends in the middle of a block");
  const Bytes content = rest.subspan(sizeof start, size);
  if (crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), size) != start.checksum) {
    throw Error("a checksum is wrong");
  }
  StoredBlock block = parse_header(content.first(start.header_bytes));
  block.checksum = start.checksum;
  block.body = content.subspan(start.header_bytes);
  rest = rest.subspan(sizeof start + size);
  return block;
}

bool has_signature(Bytes bytes) { return as_text(bytes).starts_with(signature); }

/// A column is stored as the lowest byte of every value, then the next byte, and so on.
class Columns {
public:
  Columns(Bytes body, size_t size) : bytes_(size) {
    uLongf inflated = size;
    if (uncompress(bytes_.data(), &inflated, reinterpret_cast<const Bytef*>(body.data()), body.size()) != Z_OK ||
        inflated != size) {
      throw Error("a block does not expand to its stated size");
    }
  }

  template <class Word>
  std::vector<Word> take(size_t count) {
    std::vector<Word> words(count);
    for (size_t plane = 0; plane < sizeof(Word); ++plane) {
      for (Word& word : words) word |= Word{bytes_[next_++]} << (8 * plane);
    }
    return words;
  }

private:
  std::vector<Bytef> bytes_;
  size_t next_ = 0;
};

}  // namespace

std::vector<StoredBlock> parse_blocks(Bytes file, const std::string& origin) {
  if (!has_signature(file)) {
    throw Error("{} is not a file of collisions. Make one with 'blau generate', or give HepMC to --hepmc.", origin);
  }
  std::vector<StoredBlock> blocks;
  while (!file.empty()) {
    if (!has_signature(file) || file.size() < sizeof(BlockStart)) throw damaged(origin, "a block has no proper start");
    if (const uint32_t version = load<BlockStart>(file, 0).version; version != format_version) {
      throw Error(
          "{} has collisions in format {}, and this Blau reads format {}. Make it again with this Blau's script.",
          origin, version, format_version);
    }
    try {
      blocks.push_back(take_block(file));
    } catch (const std::exception& error) {
      throw damaged(origin, error.what());
    }
    blocks.back().origin = origin;
  }
  return blocks;
}

void CollisionSet::add(const StoredBlock& block) {
  try {
    unpack(block);
  } catch (const Error& error) {
    throw damaged(block.origin, error.what());
  }
}

void CollisionSet::unpack(const StoredBlock& stored) {
  const size_t count = stored.particles;
  for (const Particle& kind : stored.kinds) {
    const bool is_sound = kind.decayed ? kind.mass > 0 : kind.mass >= 0 && is_known(kind.pdg_code);
    if (!is_sound) throw Error("the simulation cannot follow its particles of code {}", kind.pdg_code);
  }
  Columns columns(stored.body, sizeof(uint32_t) * stored.collisions + sizeof(PackedParticle) * count);
  const auto sizes = columns.take<uint32_t>(stored.collisions);
  const auto kinds = columns.take<uint16_t>(count), log_pts = columns.take<uint16_t>(count);
  const auto eta_steps = columns.take<uint16_t>(count), azimuths = columns.take<uint16_t>(count);
  const auto mothers = columns.take<uint32_t>(count), flights = columns.take<uint32_t>(count);

  Block& block = blocks_.emplace_back(Block{stored.kinds, std::vector<PackedParticle>(count)});
  uint16_t eta = 0;
  for (size_t k = 0; k < count; ++k) {
    eta += eta_steps[k];
    block.particles[k] = {kinds[k], log_pts[k], eta, azimuths[k], mothers[k], bit_cast<float>(flights[k])};
  }
  uint32_t first = 0;
  for (uint32_t number = 0; number < stored.collisions; first += sizes[number++]) {
    if (sizes[number] > count - first) throw Error("its collisions have more particles than their block");
    const uint64_t id = uint64_t{stored.checksum} << 32 | (number + 1);
    check(entries_.emplace_back(Entry{id, static_cast<uint32_t>(blocks_.size() - 1), first, sizes[number]}));
  }
}

void CollisionSet::check(const Entry& entry) const {
  const Block& block = blocks_[entry.block];
  const auto particles = std::span(block.particles).subspan(entry.first, entry.size);
  for (uint32_t place = 0; place < entry.size; ++place) {
    const PackedParticle& particle = particles[place];
    const bool is_sound = particle.kind < block.kinds.size() && particle.mother <= place &&
                          is_finite(particle.flight) && particle.flight >= 0 &&
                          (particle.mother == 0 || block.kinds[particles[particle.mother - 1].kind].decayed);
    if (!is_sound) throw Error("a particle has an impossible kind, mother or lifetime");
  }
}

Collision CollisionSet::at(size_t index) const {
  const Entry& entry = entries_[index];
  const Block& block = blocks_[entry.block];
  Collision collision;
  collision.reserve(entry.size);
  for (const PackedParticle& packed : std::span(block.particles).subspan(entry.first, entry.size)) {
    Particle particle = block.kinds[packed.kind];
    const double pt = exp(static_cast<float>(packed.log_pt) / steps_per_unit) * MeV;
    const double growth = exp(static_cast<float>(packed.eta) / steps_per_unit - highest_eta);
    const SineAndCosine azimuth = sin_cos(2 * pi / 0x10000 * static_cast<float>(packed.azimuth));
    particle.momentum = pt * Vector{azimuth.cosine, azimuth.sine, (growth - 1 / growth) / 2};
    particle.lifetime = packed.flight / speed_of_light;
    if (packed.mother != 0) {
      particle.mother = static_cast<int32_t>(packed.mother - 1);
      particle.origin = decay_point(collision[particle.mother]);
    }
    collision.push_back(particle);
  }
  return collision;
}

}  // namespace blau::simulated
