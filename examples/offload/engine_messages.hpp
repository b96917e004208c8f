#pragma once

// A client's side of the service that runs any sequence.

#include "client.hpp"

namespace blau::offload {

/// Each event has its words in each of the raw tables that `client.described("input")` names.
Message encode_events(std::span<const std::vector<std::vector<uint32_t>>> events);

/// It points into the reply's bytes.
class EngineReply {
public:
  EngineReply(const Client& client, Bytes reply);

  size_t events() const { return blocks_.size() / (1 + tables_.size()); }
  /// The names of the faults that the event raised, in alphabetical order.
  std::vector<std::string> errors(size_t event) const;
  Bytes row_bytes(size_t event, const std::string& table) const;

  /// Throws unless the server's rows have the size of these.
  template <class Row>
  std::vector<Row> rows(size_t event, const std::string& table) const {
    if (tables_[place_of(table)].second != sizeof(Row)) {
      throw std::runtime_error("the server's rows of " + table + " have another size. Build both from the same code.");
    }
    return values_of<Row>(row_bytes(event, table));
  }

private:
  size_t place_of(const std::string& table) const;

  /// Their names, and the bytes of a row.
  std::vector<std::pair<std::string, size_t>> tables_;
  /// For each event its errors, and then its tables.
  std::vector<Bytes> blocks_;
};

}  // namespace blau::offload
