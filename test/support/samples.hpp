#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

namespace blau::test {

bool have_samples();

/// A file of LHCb's samples, such as "lhcb/events/minbias-2018.mdf".
std::filesystem::path sample(const std::string& name);

/// A new folder that is removed with this object.
class TemporaryFolder {
public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

private:
  std::filesystem::path path_;
};

}  // namespace blau::test

#define SKIP_WITHOUT_SAMPLES() \
  if (!blau::test::have_samples()) GTEST_SKIP() << "Set BLAU_TEST_DATA to the folder of LHCb's samples to run this"
