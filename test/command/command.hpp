#pragma once

#include <gmock/gmock.h>

#include "support/samples.hpp"

namespace blau::test {

struct Outcome {
  int status;
  std::string output, errors;
};

/// Runs the command as a user does, from a shell in an empty folder.
class Command : public testing::Test {
protected:
  /// `blau` in the command line is the binary that was built with the tests.
  Outcome shell(const std::string& command_line) const;

  /// These fail the test unless the exit status is 0, or 2 with a message that has all the parts.
  Outcome succeeds(const std::string& arguments) const;
  void is_refused(const std::string& arguments, const std::vector<std::string>& parts) const;

  std::string read(const std::string& name) const;
  std::vector<std::string> lines_of(const std::string& name) const;
  void write(const std::string& name, const std::string& content) const;
  bool exists(const std::string& name) const;

private:
  TemporaryFolder folder_;
};

}  // namespace blau::test
