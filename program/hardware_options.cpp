#include "program/hardware_options.hpp"

#include "stream/error.hpp"

namespace blau {

Option backend_option(const std::function<void(const std::string&)>& take) {
  return {"backend", "", "auto|cuda|cpu", "Where to run (auto: the GPU if there is one)",
          [take](const std::string& name) {
            if (name != "auto" && name != "cuda" && name != "cpu") {
              throw Error("there is no back end '{}'. Give auto, cuda or cpu.", name);
            }
            take(name);
          }};
}

Option threads_option(uint32_t& streams) {
  return {"threads", "t", "N", "Streams on each GPU, or threads on the CPU",
          [&streams](const std::string& text) { streams = parse_count(text, 1, 1024); }};
}

Option batch_size_option(uint32_t& events) {
  return {"events-per-slice", "", "N", "Events in a batch",
          [&events](const std::string& text) { events = parse_count(text, 1, UINT32_MAX); }};
}

int parse_device(const std::string& text) {
  if (text.find(':') != std::string::npos) throw Error("give the GPU's index in place of its PCI address.");
  return static_cast<int>(parse_count(text, 0, 1023));
}

}  // namespace blau
