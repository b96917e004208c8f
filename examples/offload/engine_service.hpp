#pragma once

// Serves any engine. Each worker copies a group of requests into a batch of its own, and runs that on its own stream.

#include <atomic>

#include "request_queue.hpp"
#include "stream/engine.hpp"

namespace blau::offload {

/// A table that replies hold. The engine must keep it.
struct ServedTable {
  std::string name;
  size_t row_bytes;
  /// Appends a block with one event's rows.
  std::function<void(Message& reply, const Results& results, uint32_t event)> append;
};

template <class TableType>
ServedTable served_table(const std::string& name = std::string(TableType::info.name)) {
  using Row = typename TableType::Row;
  const auto append = [name](Message& reply, const Results& results, uint32_t event) {
    const Rows<Row> rows = results.rows<TableType>(event, name);
    append_word(reply, rows.size() * sizeof(Row));
    const size_t start = reply.size();
    reply.resize(padded(start + rows.size() * sizeof(Row)));
    for (uint32_t index = 0; index < rows.size(); ++index) {
      const Row row = rows[index];
      std::memcpy(&reply[start + index * sizeof row], &row, sizeof row);
    }
  };
  return {name, sizeof(Row), append};
}

class EngineService : public Service {
public:
  EngineService(const Engine& engine, std::vector<ServedTable> tables, uint32_t streams, Clock::duration longest_wait);

  std::string description() const override;
  void submit(const Request& request) override;
  uint64_t batches() const override { return batches_; }

private:
  struct Part {
    size_t events, bytes;
    /// Each input of one event after another.
    std::vector<Bytes> inputs;

    bool can_join(const Part& /*other*/) const { return true; }
  };
  using Waiting = RequestQueue<Part>::Waiting;

  struct Worker {
    Stream stream;
    Batch batch;
  };

  void serve(size_t worker, std::span<const Waiting> group);

  const Engine& engine_;
  std::vector<ServedTable> tables_;
  std::vector<Worker> workers_;
  std::atomic<uint64_t> batches_ = 0;
  RequestQueue<Part> queue_;
};

}  // namespace blau::offload
