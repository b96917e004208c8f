#pragma once

// What the writer and the reader of the trigger's banks must agree on.

#include <array>
#include <cstddef>
#include <cstdint>

namespace blau {

/// System 31, and 1 for the first trigger stage.
inline constexpr uint16_t trigger_source = 0xF900;
inline constexpr uint8_t decision_reports_version = 3, selection_reports_version = 12;

inline constexpr size_t selection_header_words = 10;

/// In the order in which a bank lists them.
enum ObjectClass : uint32_t { line_class, vertex_class, track_class, cluster_class, class_count };
inline constexpr std::array<uint16_t, class_count> class_ids{1, 10030, 10010, 2003};

}  // namespace blau
