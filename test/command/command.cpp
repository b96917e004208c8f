#include "command/command.hpp"

#include <sys/wait.h>

#include <fstream>
#include <sstream>

namespace blau::test {

Outcome Command::shell(const std::string& command_line) const {
  const std::string script = "cd '" + folder_.path().string() + "' && PATH='" BLAU_BINARY_FOLDER "':$PATH && {\n" +
                             command_line + "\n} >.output 2>.errors";
  const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor): the shell is the point.
  Outcome outcome{WEXITSTATUS(status), read(".output"), read(".errors")};
  // A sanitizer exits with 1, as a failed check does.
  EXPECT_THAT(outcome.errors, testing::Not(testing::ContainsRegex("Sanitizer|runtime error")));
  return outcome;
}

Outcome Command::succeeds(const std::string& arguments) const {
  Outcome outcome = shell("blau " + arguments);
  EXPECT_EQ(outcome.status, 0) << "blau " << arguments << "\n" << outcome.errors;
  return outcome;
}

void Command::is_refused(const std::string& arguments, const std::vector<std::string>& parts) const {
  SCOPED_TRACE("blau " + arguments);
  const Outcome outcome = shell("blau " + arguments);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.output, "");
  for (const std::string& part : parts) EXPECT_THAT(outcome.errors, testing::HasSubstr(part));
}

std::string Command::read(const std::string& name) const {
  const std::ifstream file(folder_ / name, std::ios::binary);
  EXPECT_TRUE(file.is_open()) << name << " is missing";
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

std::vector<std::string> Command::lines_of(const std::string& name) const {
  std::istringstream text(read(name));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

void Command::write(const std::string& name, const std::string& content) const {
  std::ofstream(folder_ / name, std::ios::binary) << content;
}

bool Command::exists(const std::string& name) const { return std::filesystem::exists(folder_ / name); }

}  // namespace blau::test
