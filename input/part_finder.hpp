#pragma once

#include <cmath>
#include <optional>

#include "input/input_file.hpp"

namespace blau {

/// How the parts of a file, its records or its packets, are told apart.
struct Framing {
  std::string_view name;
  size_t header_bytes;
  /// Whether a header has the format's signature.
  bool (*has_signature)(Bytes header);
  /// With the header. Throws Error with the cause if no part can have that size.
  size_t (*size_of)(Bytes header);
  /// Whether a part starts there, by so many signs that no other data show them all. It is given `sign_bytes`, or all
  /// that are left.
  bool (*surely_starts)(Bytes start);
  size_t sign_bytes;
};

/// The first place from `begin` to below `end` at which a part surely starts.
std::optional<size_t> first_start_in(Bytes bytes, const Framing& framing, size_t begin = 0, size_t end = SIZE_MAX);

/// A record or packet, or else the message about a stretch of the file that has none.
struct Part {
  uint64_t offset = 0;
  SharedBytes stored;
  std::optional<Error> damage;
};

/// Splits a file into its parts. After damage it searches for the next one, so a file that was cut and then joined to
/// another costs only the part that was cut.
class PartFinder {
public:
  PartFinder(InputFile file, const Framing& framing) : file_(std::move(file)), framing_(framing) {}

  /// Nothing at the end.
  std::optional<Part> next();

  /// As EventReader::keep_to.
  void keep_to(double start, double end);

  const InputFile& file() const { return file_; }

private:
  std::optional<Part> find();
  size_t claimed_size();
  bool is_followed_by_part_or_end(size_t size);
  std::optional<size_t> first_start(size_t begin, size_t end);
  Part skip_to_next_part(std::string_view cause);
  Bytes peek(size_t size);

  InputFile file_;
  const Framing& framing_;
  double end_ = INFINITY;
  bool has_ended_ = false;
  /// Met while looking beyond a part, which must not be lost with it.
  std::optional<Error> failure_;
};

}  // namespace blau
