#include "main/node/node_options.hpp"

#include <algorithm>

#include "host/event/sources.hpp"
#include "main/command/hardware_options.hpp"

namespace blau {
namespace {

using Value = const std::string&;

constexpr uint64_t megabyte = 1'000'000;
constexpr const char* last_stream = "other";

constexpr const char* usage = R"(Usage: blau node (--ring PATH | --listen [HOST:]PORT | --mpi) -o DIR [OPTIONS]

Takes packets from an event builder until it is told to stop, and writes the kept events to files.)";

constexpr const char* examples = R"(  blau node -g geometry/ --ring /dev/shm/blau -o kept/
  blau node --listen 7000 -o kept/ --stream turbo:14:reports --stream alignment:2,3:velo,scifi --stream full:14)";

/// With their error banks.
const std::map<std::string, std::vector<uint8_t>> detector_banks{
    {"velo", {8, 29, 63, 73, 87, 97}},
    {"ut", {66, 67, 68, 69, 98, 99}},
    {"scifi", {64, 74, 75, 76, 82, 88}},
    {"calorimeters", {21, 22, 34, 35, 77, 78, 83}},
    {"muon", {13, 49, 50, 79}},
    {"rich", {9, 80, 81}},
    {"plume", {84, 85, 86}},
    {"errors", {readout_errors.begin(), readout_errors.end()}},
    {"reports", {}}};

std::bitset<256> parse_banks_kept(Value list) {
  std::bitset<256> types;
  std::vector<std::string> known{"everything"};
  for (const auto& entry : detector_banks) known.push_back(entry.first);
  for (Value name : split_at_commas(list)) {
    if (name == "everything") {
      types.set();
    } else if (detector_banks.contains(name)) {
      for (const uint8_t type : detector_banks.at(name)) types.set(type);
    } else if (std::isdigit(static_cast<unsigned char>(name.front())) != 0) {
      types.set(parse_count(name, 0, 255));
    } else {
      throw Error("there are no banks called '{}'. {}", name, suggest(name, known));
    }
  }
  return types;
}

OutputStream parse_stream(Value text, std::span<const OutputStream> earlier) {
  const size_t first = text.find(':'), second = text.find(':', first + 1);
  OutputStream stream{text.substr(0, first)};
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (first == std::string::npos || stream.name.empty() || stream.name.size() > 64 ||
      !std::ranges::all_of(stream.name, is_plain)) {
    throw Error("'{}' will not do. Write NAME:BITS or NAME:BITS:BANKS, with a name of up to 64 letters, digits and _.",
                text);
  }
  if (stream.name == last_stream || std::ranges::count(earlier, stream.name, &OutputStream::name) > 0) {
    throw Error("the name '{}' is taken. Choose another.", stream.name);
  }
  for (Value bit : split_at_commas(text.substr(first + 1, second - first - 1))) {
    stream.takes_all |= bit == "all";
    if (bit != "all") stream.routing_bits |= 1U << parse_count(bit, 0, 31);
  }
  if (second != std::string::npos) stream.bank_types = parse_banks_kept(text.substr(second + 1));
  return stream;
}

double parse_share(Value text) {
  const double share = parse_number(text);
  if (!(share >= 0 && share <= 1)) throw Error("'{}' will not do. Give a share from 0 to 1, such as 0.0005.", text);
  return share;
}

std::vector<Option> own_options(NodeOptions& node, std::vector<OutputStream>& streams) {
  const auto store = [](auto& place) { return [&place](Value text) { place = text; }; };
  return {
      {"ring", "", "PATH", "Take packets from a ring in shared memory", store(node.ring)},
      {"listen", "", "[HOST:]PORT", "Take packets over TCP, on loopback unless a host is named",
       [&](Value text) { node.listen = Address::parse(text); }},
      {"mpi", "", "", "Take packets from the rank of 'blau feed --mpi'", [&](Value) { node.uses_mpi = true; }},
      {"buffer", "", "MB", "The room for packets of each (4000 with a GPU, or 400); one may take half",
       [&](Value text) { node.buffer_bytes = parse_count(text, 1, 1'000'000) * megabyte; }},
      {"output", "o", "DIR", "Where the kept events go", store(node.output)},
      {"stream", "", "NAME:BITS[:BANKS]", "Files for the events with any of these routing bits; may be repeated",
       [&](Value text) { streams.push_back(parse_stream(text, streams)); }},
      {"file-size", "", "MB", "Start a new file after so much (1000)",
       [&](Value text) { node.rotation.bytes = parse_count(text, 1, 1'000'000) * megabyte; }},
      {"file-age", "", "S", "Or after so long (60)",
       [&](Value text) { node.rotation.age = Seconds(parse_positive(text)); }},
      {"control", "", "ADDRESS", "Obey the ZeroMQ socket there; without one it starts at once", store(node.control)},
      {"monitor", "", "[HOST:]PORT", "Serve /metrics and a live page, on loopback unless a host is named",
       [&](Value text) { node.monitor = Address::parse(text); }},
      {"shadow", "", "SHARE", "Run this share of the events again on the CPU, and count differences",
       [&](Value text) { node.trigger.shadow_share = parse_share(text); }},
      {"summary", "", "FILE.json", "Write the counts, rates and throughput at the end", store(node.summary)},
      {"geometry", "g", "DIR", "Geometry and conditions; simulated nominal events need none",
       store(node.setups.geometry)},
      {"any-geometry", "", "", "Accept events that were simulated on another geometry",
       [&](Value) { node.trigger.any_geometry = true; }},
      {"sequence", "", "NAME|FILE", "What to run (hlt1_pp_default)", store(node.setups.sequence)},
      {"set", "", "ALGORITHM.PARAMETER=VALUE", "Change a parameter; may be repeated",
       [&](Value text) { node.setups.assignments.push_back(text); }},
      {"runs", "", "DIR", "Its RUN/menu.json and RUN/geometry/ hold from that run on", store(node.setups.runs)},
  };
}

}  // namespace

std::optional<NodeOptions> parse_node_options(const Arguments& arguments) {
  NodeOptions node;
  std::vector<OutputStream> streams;
  CommandLine command{usage, examples, own_options(node, streams), [](Value name) {
                        throw Error("a node reads no files. Send '{}' to it with 'blau feed'.", name);
                      }};
  std::ranges::copy(hardware_options(node.trigger.hardware), std::back_inserter(command.options));
  if (!command.parse(arguments)) return std::nullopt;
  const bool is_fed_alone = !node.ring.empty() || node.listen;
  if (!is_fed_alone && !node.uses_mpi) throw Error("the node has no input. Give --ring, --listen or both, or --mpi.");
  if (is_fed_alone && node.uses_mpi)
    throw Error("a node with --mpi has no other input. Leave out --ring and --listen.");
  if (node.output.empty()) throw Error("the node has nowhere to write. Name a folder with -o.");
  node.setups.monitors = node.monitor.has_value();
  if (!streams.empty()) {
    streams.push_back({last_stream});
    node.trigger.outputs = streams;
  }
  return node;
}

}  // namespace blau
