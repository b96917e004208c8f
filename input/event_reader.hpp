#pragma once

#include "host/event/raw_event.hpp"

namespace blau {

/// Reads the events of one file or folder.
class EventReader {
public:
  virtual ~EventReader() = default;

  /// The next event, or nothing at the end. Throws Error at each damaged part; the call after that goes on past it, or
  /// finds the end if nothing more can be read.
  virtual std::optional<RawEvent> next() = 0;

  /// From now on it may give abridged events, where that saves time.
  virtual void allow_abridging() {}

  /// Keeps to the records that start while progress() is from `start` to below `end`. It passes over those before
  /// without unpacking them, and throws Error if it then loses its way. It must come before next().
  virtual void keep_to(double start, double end) = 0;

  /// The share that has been read, from 0 to 1.
  virtual double progress() const = 0;

  /// The format in words, as far as what has been read shows it.
  virtual std::string format() const = 0;
};

}  // namespace blau
