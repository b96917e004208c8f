#pragma once

#include <map>
#include <string>
#include <vector>

namespace blau::test {

/// A decoded hit of LHCb's main sample, by the names of the table's columns.
using ExpectedHit = std::map<std::string, double>;

/// The rows of lhcb/expected/<name>.csv.gz, for each event and in the file's order.
std::vector<std::vector<ExpectedHit>> expected_hits(const std::string& name);

}  // namespace blau::test
