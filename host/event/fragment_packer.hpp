#pragma once

#include "host/event/bank_packer.hpp"
#include "host/event/packet.hpp"

namespace blau {

/// Makes batches of a packet's events. It reads only the types and sizes of their fragments: the device fetches those
/// that the sequence needs, and puts them in the form that a BankPacker gives.
class FragmentPacker {
public:
  /// `inputs` are those of the batches.
  explicit FragmentPacker(std::span<const Port* const> inputs);

  /// Replaces what the batch held with as many of the first events as suit it, which is at least one.
  void fill(const Packet& packet, Batch& batch);

  /// As BankIndex::detector_bytes, for each event of that batch.
  std::span<const uint32_t> detector_bytes() const { return detector_bytes_; }

private:
  /// The fragments of one type from one source. Nearly every source has only one type.
  struct Column {
    uint32_t input;
    BankType type;
    const PacketSource* source;
  };

  void survey(const Packet& packet, uint32_t events);
  void survey_type(const PacketSource& source, BankType type, uint32_t events);
  bool has_repeated_source() const;
  bool gather(uint32_t events, Batch& batch);
  void drop_pixels_beside_clusters(uint32_t events);
  void copy_on_host(Packet packet, uint32_t events, Batch& batch);

  BankPacker packer_;
  std::vector<Column> columns_;
  /// For each event.
  std::vector<uint32_t> detector_bytes_, error_banks_;
  /// For each event of one input after another.
  std::vector<uint32_t> words_;
};

}  // namespace blau
