#include "engine_messages.hpp"

#include <sstream>

namespace blau::offload {

Message encode_events(std::span<const std::vector<std::vector<uint32_t>>> events) {
  Message request;
  append_word(request, events.size());
  for (const auto& event : events) {
    for (const std::vector<uint32_t>& words : event) append_block(request, std::as_bytes(std::span(words)));
  }
  return request;
}

EngineReply::EngineReply(const Client& client, Bytes reply) {
  for (const std::string& line : client.described("table")) {
    const size_t space = line.rfind(' ');
    tables_.emplace_back(line.substr(0, space), std::stoul(line.substr(space)));
  }
  for (Reader reader(reply); reader.left() > 0;) blocks_.push_back(reader.read_block());
}

std::vector<std::string> EngineReply::errors(size_t event) const {
  std::vector<std::string> names;
  const Bytes block = blocks_.at(event * (1 + tables_.size()));
  if (block.empty()) return names;
  std::istringstream text(text_of(block));
  for (std::string name; text >> name;) names.push_back(name);
  return names;
}

Bytes EngineReply::row_bytes(size_t event, const std::string& table) const {
  return blocks_.at(event * (1 + tables_.size()) + 1 + place_of(table));
}

size_t EngineReply::place_of(const std::string& table) const {
  for (size_t place = 0; place < tables_.size(); ++place) {
    if (tables_[place].first == table) return place;
  }
  throw std::runtime_error("the server sends no table '" + table + "'. Its description names those that it does.");
}

}  // namespace blau::offload
