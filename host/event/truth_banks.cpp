#include "host/event/truth_banks.hpp"

#include <algorithm>

#include "host/event/bytes.hpp"

namespace blau {
namespace {

constexpr size_t piece_bytes = 64512;
constexpr uint8_t newest_layout = 3, written_layout = 2, vertex_version = 1;

/// Reads values one after another.
class Decoder {
public:
  explicit Decoder(Bytes bytes) : bytes_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (read(values), ...);
  }

  /// A number of items to come, each of at least `item_bytes`.
  uint32_t count(size_t item_bytes) {
    uint32_t items = 0;
    read(items);
    if (items > left() / item_bytes) throw Error("a list of {} entries has only {} bytes", items, left());
    return items;
  }

  size_t left() const { return bytes_.size() - offset_; }

private:
  template <class T>
  void read(T& value) {
    value = load<T>(bytes_, offset_);
    offset_ += sizeof value;
  }
  void read(bool& flag) { flag = load<uint8_t>(bytes_, offset_++) != 0; }
  void read(std::vector<uint32_t>& ids) {
    ids.resize(count(sizeof(uint32_t)));
    for (uint32_t& id : ids) read(id);
  }

  Bytes bytes_;
  size_t offset_ = 0;
};

/// Writes what Decoder reads.
struct Encoder {
  std::vector<std::byte> bytes;

  template <class... T>
  void operator()(const T&... values) {
    (write(values), ...);
  }

  template <class T>
  void write(const T& value) {
    append_values(bytes, value);
  }
  void write(const std::vector<uint32_t>& ids) {
    write(static_cast<uint32_t>(ids.size()));
    for (const uint32_t id : ids) write(id);
  }
};

/// The stored order of a particle's fields, for reading and writing alike. Each particle repeats some figures of the
/// whole event, which Truth does not keep.
template <class Coder, class Particle>
void code_particle(Coder& code, Particle& particle, uint8_t layout, uint32_t collisions) {
  code(particle.key, particle.pdg_code, particle.p, particle.pt, particle.eta, particle.phi);
  code(particle.x, particle.y, particle.z);
  code(particle.is_long, particle.is_downstream, particle.in_velo, particle.in_ut, particle.in_scifi);
  code(particle.from_beauty, particle.from_charm, particle.from_strange);
  if (layout >= 2) code(particle.from_signal);
  code(particle.mother_key);
  if (layout >= 1) code(particle.mother_pdg_code);
  code(particle.ancestor_key, particle.ancestor_pdg_code, particle.ancestor_pt, particle.ancestor_lifetime);
  code(particle.charge, collisions);
  uint32_t velo_hits = 0, ut_hits = 0, scifi_hits = 0;
  if (layout >= 3) code(velo_hits, ut_hits, scifi_hits);
  code(particle.velo_ids, particle.ut_ids, particle.scifi_ids);
}

/// The detector codes in the top four bits of LHCb IDs changed in 2022.
void renew_codes(std::vector<uint32_t>& ids, uint32_t old_code, uint32_t code) {
  for (uint32_t& id : ids) {
    if (id >> 28 == old_code) id ^= (old_code ^ code) << 28;
  }
}

std::vector<TrueParticle> decode_particles(Bytes payload, uint8_t layout) {
  constexpr size_t smallest_particle = 84;
  if (layout > newest_layout) throw Error("their version is {}, and Blau reads up to {}", layout, newest_layout);
  Decoder decode(payload);
  std::vector<TrueParticle> particles(decode.count(smallest_particle));
  for (TrueParticle& particle : particles) {
    code_particle(decode, particle, layout, 0);
    renew_codes(particle.velo_ids, 8, 2);
    renew_codes(particle.ut_ids, 11, 3);
    renew_codes(particle.scifi_ids, 10, 5);
  }
  if (decode.left() != 0) throw Error("{} bytes follow the last particle", decode.left());
  return particles;
}

/// Other information may follow the vertices.
std::vector<TrueVertex> decode_vertices(Bytes payload, uint8_t version) {
  constexpr size_t vertex_bytes = 28;
  if (version > vertex_version)
    throw Error("their vertices have version {}, and Blau reads up to {}", version, vertex_version);
  if (payload.empty()) return {};
  Decoder decode(payload);
  std::vector<TrueVertex> vertices(decode.count(vertex_bytes));
  for (TrueVertex& vertex : vertices) decode(vertex.tracks, vertex.x, vertex.y, vertex.z);
  return vertices;
}

std::vector<RawBank> pieces_of(const RawEvent& event, BankType type) {
  std::vector<RawBank> pieces;
  std::copy_if(event.banks.begin(), event.banks.end(), std::back_inserter(pieces),
               [type](const RawBank& bank) { return bank.type == type; });
  std::sort(pieces.begin(), pieces.end(), [](const RawBank& a, const RawBank& b) { return a.source < b.source; });
  return pieces;
}

std::vector<std::byte> join(const std::vector<RawBank>& pieces) {
  std::vector<std::byte> payload;
  for (const RawBank& piece : pieces) payload.insert(payload.end(), piece.payload.begin(), piece.payload.end());
  return payload;
}

}  // namespace

void add_in_pieces(EventBuilder& event, BankType type, uint8_t version, Bytes payload) {
  for (uint16_t source = 0; !payload.empty(); ++source) {
    const size_t size = std::min(piece_bytes, payload.size());
    event.add(type, version, source, payload.first(size));
    payload = payload.subspan(size);
  }
}

std::optional<Truth> decode_truth(const RawEvent& event) {
  const std::vector<RawBank> particles = pieces_of(event, BankType::true_particles);
  if (particles.empty()) return std::nullopt;
  const std::vector<RawBank> vertices = pieces_of(event, BankType::true_vertices);
  try {
    return Truth{decode_particles(join(particles), particles.front().version),
                 decode_vertices(join(vertices), vertices.empty() ? vertex_version : vertices.front().version)};
  } catch (const Error& cause) {
    throw Error("the truth banks cannot be read: {}", cause.what());
  }
}

void add_truth_banks(EventBuilder& event, const Truth& truth) {
  Encoder vertices;
  uint32_t collisions = 0;
  vertices(static_cast<uint32_t>(truth.vertices.size()));
  for (const TrueVertex& vertex : truth.vertices) {
    vertices(vertex.tracks, vertex.x, vertex.y, vertex.z);
    collisions += vertex.tracks > 4 ? 1 : 0;
  }

  Encoder particles;
  particles(static_cast<uint32_t>(truth.particles.size()));
  for (const TrueParticle& particle : truth.particles) code_particle(particles, particle, written_layout, collisions);

  add_in_pieces(event, BankType::true_particles, written_layout, particles.bytes);
  add_in_pieces(event, BankType::true_vertices, vertex_version, vertices.bytes);
}

}  // namespace blau
