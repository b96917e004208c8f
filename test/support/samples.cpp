#include "support/samples.hpp"

#include <cstdlib>
#include <stdexcept>

namespace blau::test {

bool have_samples() {
  const char* folder = std::getenv("BLAU_TEST_DATA");
  return folder != nullptr && *folder != '\0';
}

std::filesystem::path sample(const std::string& name) {
  if (!have_samples()) throw std::logic_error("a test of the samples must start with SKIP_WITHOUT_SAMPLES()");
  return std::filesystem::path(std::getenv("BLAU_TEST_DATA")) / name;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "blau-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace blau::test
