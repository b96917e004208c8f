#pragma once

// Reads the compact files of collisions that `blau generate` writes. docs/collisions.md gives the format.

#include <string>

#include "host/event/bytes.hpp"
#include "input/simulation/collision.hpp"

namespace blau::simulated {

enum class Beams : uint8_t { none, proton_proton, lead_lead, gas_cell, beam_gas };

struct Sample {
  std::string name, description;
  Beams beams = Beams::none;
  /// If it holds bare decays: the sample that gives the rest of each collision.
  std::string rest;
};

/// Collisions of one sample, still compressed. It points into the bytes of its file.
struct StoredBlock {
  Sample sample;
  /// The file, for messages.
  std::string origin;
  uint32_t checksum = 0, collisions = 0, particles = 0;
  /// Particles with only their code, mass and flags filled in.
  std::vector<Particle> kinds;
  Bytes body;
};

/// Throws Error, naming `origin`, if the file is foreign, damaged or of a later version.
std::vector<StoredBlock> parse_blocks(Bytes file, const std::string& origin);

/// Collisions, unpacked only as far as is needed to reach any of them quickly.
class CollisionSet {
public:
  /// Throws Error if the block is damaged.
  void add(const StoredBlock& block);

  size_t size() const { return entries_.size(); }
  /// The same for the same collision, whichever files it is read with, and never 0.
  uint64_t id(size_t index) const { return entries_[index].id; }
  Collision at(size_t index) const;

private:
  struct PackedParticle {
    uint16_t kind, log_pt, eta, azimuth;
    /// From 1, or 0 if it has none.
    uint32_t mother;
    /// c times the proper time, in mm.
    float flight;
  };
  struct Block {
    std::vector<Particle> kinds;
    std::vector<PackedParticle> particles;
  };
  struct Entry {
    uint64_t id;
    uint32_t block, first, size;
  };

  void unpack(const StoredBlock& stored);
  void check(const Entry& entry) const;

  std::vector<Block> blocks_;
  std::vector<Entry> entries_;
};

}  // namespace blau::simulated
