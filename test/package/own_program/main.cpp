#include <cstdio>
#include <numeric>

#include "add_numbers.hpp"
#include "stream/engine.hpp"
#include "stream/static_sequence.hpp"

using namespace blau;

constexpr auto list = steps(step<AddNumbers>());

int main() {
  const Engine engine(why_no_gpu(0).empty() ? make_cuda_backend(0) : make_cpu_backend(), checked_sequence<list>("sums"),
                      Conditions{}, {.events_per_batch = 2, .kept = {"sums"}});
  Batch batch = engine.make_batch();
  for (const size_t size : {4, 100}) {
    batch.add_event(std::array{size});
    const std::span<uint32_t> words = batch.words(batch.size() - 1, 0);
    std::iota(words.begin(), words.end(), 1);
  }
  engine.make_stream().process(batch, [](const Results& results) {
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      std::printf("%u\n", results.rows<Sums>(event)[0]);
    }
  });
}
