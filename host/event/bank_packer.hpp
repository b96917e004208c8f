#pragma once

#include "host/event/bank_index.hpp"
#include "stream/batch.hpp"

namespace blau {

/// Copies into a batch those banks of an event that the sequence reads, in the form of device/event/raw_banks.hpp.
class BankPacker {
public:
  /// `inputs` are those of the batches.
  explicit BankPacker(std::span<const Port* const> inputs);

  /// False, with the batch unchanged, if it is full.
  bool add(const RawEvent& event, Batch& batch);

  // The same in two steps. Any number of threads may write events while one makes room for more.

  bool make_room(const BankIndex& event, Batch& batch);
  /// `place` is the event's number in the batch. Meanwhile it fetches the banks of `next`, if that is given.
  void write(const BankIndex& event, Batch& batch, uint32_t place, const BankIndex* next = nullptr) const;

  /// The input that holds that table, if the sequence reads it. For no_table, that of RawOmissions.
  std::optional<size_t> input_of(size_t table) const;

private:
  /// The BankTable of each input, or `bank_tables` for RawOmissions.
  std::vector<size_t> tables_;
  bool reads_clusters_;
  std::vector<size_t> words_;
};

}  // namespace blau
