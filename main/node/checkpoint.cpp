#include "main/node/checkpoint.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "stream/error.hpp"

namespace blau {
namespace {

constexpr int format_version = 1;
/// A producer sends again only what it had in flight, and does so at once.
constexpr size_t max_producers = 64;

}  // namespace

bool ProducerMarks::covers(uint64_t producer, uint64_t number) const {
  const auto mark = std::ranges::find(marks_, producer, &Mark::producer);
  return mark != marks_.end() && number <= mark->number;
}

void ProducerMarks::advance(uint64_t producer, uint64_t number) {
  if (covers(producer, number)) return;
  std::erase_if(marks_, [&](const Mark& mark) { return mark.producer == producer; });
  if (marks_.size() == max_producers) marks_.erase(marks_.begin());
  marks_.push_back({producer, number});
}

Checkpoint Checkpoint::read(const std::filesystem::path& path) {
  try {
    const auto json = nlohmann::json::parse(std::ifstream(path));
    if (json.at("version") != format_version) {
      throw Error("{} is of version {}, and this Blau knows version {}. Use the Blau that wrote it, or another folder.",
                  path.string(), json.at("version").dump(), format_version);
    }
    Checkpoint checkpoint{json.at("next_file"), json.at("files")};
    for (const auto& mark : json.at("producers")) checkpoint.producers.advance(mark.at(0), mark.at(1));
    return checkpoint;
  } catch (const nlohmann::json::exception& error) {
    throw Error("{} is damaged: {}. Delete it to go on: files that end in .partial then stay as they are.",
                path.string(), error.what());
  }
}

std::string Checkpoint::text() const {
  nlohmann::json marks = nlohmann::json::array();
  for (const auto& [producer, number] : producers.marks()) marks.push_back({producer, number});
  return nlohmann::json{{"version", format_version}, {"next_file", next_file}, {"files", files}, {"producers", marks}}
      .dump();
}

}  // namespace blau
