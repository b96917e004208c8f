#pragma once

#include <vector>

#include "algorithms/silicon_clusters.hpp"

namespace blau::inline atlas {

/// Decodes a sound stream and clusters it, in one pass with union-find, as one would for a CPU. It keeps its memory
/// from one event to the next.
class PlainSilicon {
public:
  const std::vector<SiliconCluster>& pixel_clusters(const std::vector<uint32_t>& words);
  const std::vector<SiliconCluster>& strip_clusters(const std::vector<uint32_t>& words);

private:
  struct Run {
    Channel first, end;
    uint32_t parent, size, column_sum, row_sum;
  };

  void decode(const std::vector<uint32_t>& words);
  uint32_t root_of(uint32_t run);
  void join(uint32_t first, uint32_t second);
  const std::vector<SiliconCluster>& clusters();

  /// As long as they can be.
  std::vector<Run> runs_;
  std::vector<SiliconCluster> clusters_;
};

}  // namespace blau::inline atlas
