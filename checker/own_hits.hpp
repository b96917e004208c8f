#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "device/event/tracks.hpp"

namespace blau {

/// The rows of a table of hits that one particle made.
class OwnHits {
public:
  /// Finds the hits of one event and detector by their LHCb IDs.
  class Index {
  public:
    template <class Hit>
    Index(const Rows<Hit>& hits, auto&& layer_of) {
      for (uint32_t row = 0; row < hits.size(); ++row) {
        const Hit hit = hits[row];
        entries_.push_back({hit.id, row, layer_of(hit)});
      }
      std::ranges::sort(entries_, {}, &Entry::id);
    }

  private:
    friend OwnHits;
    struct Entry {
      uint32_t id, row, layer;
    };
    std::vector<Entry> entries_;
  };

  OwnHits(const Index& index, std::span<const uint32_t> true_ids);

  bool has(uint32_t row) const { return row < is_own_.size() && is_own_[row] != 0; }
  /// Whether it made 70% of a track's hits, which are rows or no_hit.
  bool made_most_of(std::span<const uint16_t> hits) const;
  /// Whether it made all but one of them.
  bool made_all_but_one_of(std::span<const uint16_t> hits) const;

  /// The layers in which it has a hit that `counts`, which is given the hit's row.
  uint32_t layers(auto&& counts) const {
    uint32_t bits = 0;
    for (const Index::Entry& hit : decoded_) bits |= counts(hit.row) ? 1U << hit.layer : 0;
    return count_ones(bits);
  }
  uint32_t layers() const {
    return layers([](uint32_t /*row*/) { return true; });
  }
  /// Its true hits that the table lacks.
  uint32_t undecoded() const { return undecoded_; }

private:
  std::vector<uint8_t> is_own_;
  std::vector<Index::Entry> decoded_;
  uint32_t undecoded_ = 0;
};

}  // namespace blau
