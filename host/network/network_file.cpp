#include "host/network/network_file.hpp"

#include <algorithm>
#include <functional>

#include "host/json/json_node.hpp"
#include "stream/error.hpp"

namespace blau {

/// The build makes it from the folder weights/.
std::vector<EmbeddedFile> shipped_weights();

namespace {

constexpr uint32_t format_version = 1;

void check_format(const JsonNode& root) {
  if (!root.find("version")) throw Error("the file has no version. Add \"version\": {}.", format_version);
  if (const uint32_t version = root.at("version").whole_number(); version != format_version) {
    throw Error("its version is {}, and this Blau reads version {}. Use a newer Blau.", version, format_version);
  }
  root.allow_keys({"version", "origin", "inputs", "kernel_inputs", "means", "scales", "residual", "activation",
                   "output", "layers"});
}

/// The elements of a list, which must number from 1 to `most`.
std::vector<JsonNode> some_elements(const JsonNode& list, uint32_t most) {
  std::vector<JsonNode> elements = list.elements();
  if (elements.empty() || elements.size() > most) {
    throw Error("{} has {} entries. Give from 1 to {}.", list.name(), elements.size(), most);
  }
  return elements;
}

/// A list of one number for each `what`, of which there are `count`.
std::vector<float> numbers(const JsonNode& list, size_t count, std::string_view what) {
  std::vector<float> values;
  for (const JsonNode& element : list.elements()) {
    if (abs(element.number()) > max_network_value) {
      throw Error("{} is {}. Give a number from -1e6 to 1e6.", element.name(), element.number());
    }
    values.push_back(static_cast<float>(element.number()));
  }
  if (values.size() != count) {
    throw Error("{} has {} numbers. Give {}, one for each {}.", list.name(), values.size(), count, what);
  }
  return values;
}

/// Whether it is the first of the two words.
bool is_first_of(const JsonNode& node, std::string_view first, std::string_view second) {
  if (node.text() != first && node.text() != second) {
    throw Error(R"({} is "{:.80}". Give "{}" or "{}".)", node.name(), node.text(), first, second);
  }
  return node.text() == first;
}

void read_scaling(const JsonNode& root, Network& network) {
  const uint32_t count = network.widths[0];
  const auto of_inputs = [&](const std::string& key, float usual) {
    return root.find(key) ? numbers(root.at(key), count, "input") : std::vector(count, usual);
  };
  const std::vector<float> means = of_inputs("means", 0), scales = of_inputs("scales", 1);
  const std::vector<float> residual = of_inputs("residual", 0);
  for (uint32_t input = 0; input < count; ++input) {
    if (scales[input] < 1e-30F) throw Error("scales[{}] is {}. Give a positive number.", input, scales[input]);
    network.inputs[input] = {means[input], 1 / scales[input], residual[input]};
  }
}

void add_layer(const JsonNode& node, Network& network) {
  node.allow_keys({"weights", "biases"});
  const std::vector<JsonNode> rows = some_elements(node.at("weights"), max_network_width);
  const uint32_t inputs = network.widths[network.layer_count];
  Network::Layer& layer = network.layers[network.layer_count];
  for (uint32_t output = 0; output < rows.size(); ++output) {
    const std::vector<float> row = numbers(rows[output], inputs, "input of the layer: a row belongs to an output");
    for (uint32_t input = 0; input < inputs; ++input) layer.weights[input][output / 4].value[output % 4] = row[input];
  }
  const std::vector<float> biases = numbers(node.at("biases"), rows.size(), "row of weights");
  for (uint32_t output = 0; output < rows.size(); ++output) layer.biases[output / 4].value[output % 4] = biases[output];
  network.widths[++network.layer_count] = rows.size();
}

void check_widths(const Network& network) {
  for (uint32_t depth = 1; depth < network.layer_count; ++depth) {
    if (network.activation != Activation::sort_pairs || network.widths[depth] % 2 == 0) continue;
    throw Error("layers[{}] has {} outputs, which cannot be sorted in pairs. Give it an even number.", depth - 1,
                network.widths[depth]);
  }
  if (const uint32_t outputs = network.widths[network.layer_count]; outputs != 1) {
    throw Error("the last layer has {} outputs. Give it one row of weights.", outputs);
  }
}

/// Every start comes here, so the weights are not parsed.
bool is_for_kernel(const EmbeddedFile& file) { return file.text.find("\"kernel_inputs\"") != std::string_view::npos; }

bool fits(const NetworkFile& file, std::span<const char* const> input_names, std::span<const uint32_t> widths,
          Activation activation) {
  const Network& network = file.network;
  return std::ranges::equal(file.inputs, input_names) && network.activation == activation &&
         std::ranges::equal(std::span(network.widths, network.layer_count + 1), widths);
}

}  // namespace

NetworkFile network_of(const JsonNode& root) {
  check_format(root);
  NetworkFile file{.is_for_kernel = root.find("kernel_inputs") && !root.find("inputs"), .json = root.dump()};
  for (const JsonNode& input :
       some_elements(root.at(file.is_for_kernel ? "kernel_inputs" : "inputs"), max_network_inputs)) {
    file.inputs.push_back(input.text());
  }
  Network& network = file.network;
  network.widths[0] = file.inputs.size();
  network.activation =
      is_first_of(root.at("activation"), "relu", "sort_pairs") ? Activation::relu : Activation::sort_pairs;
  network.has_sigmoid = is_first_of(root.at("output"), "sigmoid", "plain");
  read_scaling(root, network);
  for (const JsonNode& layer : some_elements(root.at("layers"), max_network_layers)) add_layer(layer, network);
  check_widths(network);
  return file;
}

NetworkFile read_network_file(const std::filesystem::path& path) {
  try {
    return network_of(JsonNode::read(path));
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

NetworkFile shipped_network(std::string_view name) {
  std::vector<std::string> known;
  for (const auto& [shipped_name, text] : shipped_weights()) {
    known.emplace_back(shipped_name);
    if (shipped_name != name) continue;
    NetworkFile file = network_of(JsonNode::parse(text));
    file.shipped_name = name;
    return file;
  }
  throw Error("there is no network '{}'. {}", name, suggest(name, known));
}

std::vector<EmbeddedFile> shipped_kernel_networks() {
  std::vector<EmbeddedFile> files = shipped_weights();
  std::erase_if(files, std::not_fn(is_for_kernel));
  return files;
}

Network shipped_network(std::string_view name, std::span<const char* const> input_names,
                        std::span<const uint32_t> widths, Activation activation) {
  const NetworkFile file = shipped_network(name);
  if (fits(file, input_names, widths, activation)) return file.network;
  throw Error("the weights of '{0}' do not fit its kernel. Run 'scripts/train {0}', and build again.", name);
}

Network kernel_network(const KernelNetworks& given, std::string_view name, std::span<const char* const> input_names,
                       std::span<const uint32_t> widths, Activation activation) {
  const auto found = given.find(name);
  if (found == given.end()) return shipped_network(name, input_names, widths, activation);
  if (fits(found->second, input_names, widths, activation)) return found->second.network;
  throw Error("the weights of '{}' are for another version of its kernel. Use the Blau that they came with.", name);
}

}  // namespace blau
