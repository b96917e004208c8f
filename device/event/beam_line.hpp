#pragma once

namespace blau {

/// Where the beams run, taken to be parallel to z.
struct BeamLine {
  static constexpr const char* name = "beam_line";

  float x = 0;
  float y = 0;
};

}  // namespace blau
