#include "support/expected.hpp"

#include <zlib.h>

#include <memory>
#include <sstream>
#include <stdexcept>

#include "support/samples.hpp"

namespace blau::test {

std::vector<std::vector<ExpectedHit>> expected_hits(const std::string& name) {
  const auto path = sample("lhcb/expected/" + name + ".csv.gz");
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  char line[1024];
  if (!file || gzgets(file.get(), line, sizeof(line)) == nullptr)
    throw std::runtime_error("cannot read " + path.string());
  std::vector<std::string> columns;
  std::istringstream header(line);
  for (std::string column; std::getline(header, column, ',');)
    columns.push_back(column.substr(0, column.find_first_of("\r\n")));

  std::vector<std::vector<ExpectedHit>> events;
  while (gzgets(file.get(), line, sizeof(line)) != nullptr) {
    ExpectedHit hit;
    char* next = line;
    for (const std::string& column : columns) {
      hit[column] = std::strtod(next, &next);
      ++next;
    }
    events.resize(static_cast<size_t>(hit.at("event")) + 1);
    events.back().push_back(std::move(hit));
  }
  return events;
}

}  // namespace blau::test
