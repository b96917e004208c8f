#include "commands/plain_silicon.hpp"

namespace blau::inline atlas {

void PlainSilicon::decode(const std::vector<uint32_t>& words) {
  runs_.clear();
  uint32_t module = 0;
  for (size_t place = 1; place < words.size(); ++place) {
    const StreamWord word{words[place]};
    if (word.is_module()) {
      module = word.module();
      continue;
    }
    const Channel first = word.first_in(module);
    if (runs_.empty() || runs_.back().end != first || row_of(first) == 0) {
      runs_.push_back({.first = first, .parent = static_cast<uint32_t>(runs_.size())});
    }
    Run& run = runs_.back();
    const uint32_t length = word.length();
    run.end = first + length;
    run.size += length;
    run.column_sum += length * column_of(first);
    run.row_sum += length * row_of(first) + length * (length - 1) / 2;
  }
}

uint32_t PlainSilicon::root_of(uint32_t run) {
  while (runs_[run].parent != run) run = runs_[run].parent = runs_[runs_[run].parent].parent;
  return run;
}

void PlainSilicon::join(uint32_t first, uint32_t second) {
  const uint32_t one = root_of(first), other = root_of(second);
  if (one == other) return;
  Run &kept = runs_[min(one, other)], &merged = runs_[max(one, other)];
  merged.parent = kept.parent;
  kept.size += merged.size;
  kept.column_sum += merged.column_sum;
  kept.row_sum += merged.row_sum;
}

const std::vector<SiliconCluster>& PlainSilicon::clusters() {
  clusters_.clear();
  for (uint32_t index = 0; index < runs_.size(); ++index) {
    const Run& run = runs_[index];
    if (run.parent == index)
      clusters_.push_back(make_cluster(module_of(run.first), run.size, run.column_sum, run.row_sum));
  }
  return clusters_;
}

const std::vector<SiliconCluster>& PlainSilicon::pixel_clusters(const std::vector<uint32_t>& words) {
  decode(words);
  // `behind` follows one column behind.
  for (uint32_t index = 0, behind = 0; index < runs_.size(); ++index) {
    const Channel first = runs_[index].first, last = runs_[index].end - 1;
    if (column_of(first) == 0) continue;
    const Channel lowest = first - max_module_rows - (row_of(first) > 0 ? 1 : 0);
    const Channel highest = last - max_module_rows + (row_of(last) + 1 < max_module_rows ? 1 : 0);
    while (runs_[behind].end - 1 < lowest) ++behind;
    for (uint32_t other = behind; runs_[other].first <= highest; ++other) join(other, index);
  }
  return clusters();
}

const std::vector<SiliconCluster>& PlainSilicon::strip_clusters(const std::vector<uint32_t>& words) {
  decode(words);
  return clusters();
}

}  // namespace blau::inline atlas
