#pragma once

#include <filesystem>

#include "host/event/raw_event.hpp"
#include "input/share.hpp"

namespace blau {

class FileEvents : public EventSource {
public:
  /// How many parts could not be read so far. damage() names only the first of them.
  virtual size_t damaged_parts() const = 0;

  /// Passes over the first events, and the damage among them, which are another process's.
  virtual void skip(uint64_t events) = 0;
};

/// A reader may abridge events only if it is allowed to. See RawEvent.
enum class BankLists { whole, abridged };

/// The events of all `names`, in order. Each is an MDF or MEP file or pipe, a binary folder, or a text file that lists
/// such names, and may start with "mdf:". The content tells which. Throws Error at once if one is missing or is none of
/// these.
///
/// Damage does not throw: the events that can be read are given, and damage() tells of the rest.
///
/// A share has the records or packets that start in its stretch of all the files' bytes. One after another, the shares
/// give the events and the damage that the whole does.
std::unique_ptr<FileEvents> open_events(const std::vector<std::string>& names, BankLists lists = BankLists::whole,
                                        Share share = {});

/// The same, for a look at the first events. It leaves them in a pipe, which open_events() can read only once.
std::unique_ptr<FileEvents> look_at_events(const std::vector<std::string>& names);

/// What a file or folder counts for in a share.
uint64_t shared_bytes(const std::filesystem::path& path);

}  // namespace blau
