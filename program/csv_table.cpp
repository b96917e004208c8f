#include "program/csv_table.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/tokenizer.hpp>
#include <charconv>
#include <cmath>
#include <cstring>
#include <memory>

#include "stream/error.hpp"

namespace blau {
namespace {

std::string read_text(const std::string& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw Error("cannot open {}: {}. Name a CSV file.", path, std::strerror(errno));
  std::string text;
  std::array<char, 1 << 16> piece{};
  for (int size = 0; (size = gzread(file.get(), piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), size);
    if (text.size() > CsvTable::max_bytes) {
      throw Error("{} has more than {} MiB of text. Split it.", path, CsvTable::max_bytes >> 20);
    }
  }
  int status = Z_OK;
  const char* cause = gzerror(file.get(), &status);
  if (status != Z_OK) throw Error("cannot read {}. Name a whole CSV file.", cause);
  if (text.find('\0') != std::string::npos) {
    throw Error("{} is UTF-16, or is not text. Save it as CSV in UTF-8.", path);
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::vector<std::string> cells_of(const std::string& line, char separator) {
  const boost::escaped_list_separator<char> rules("", std::string(1, separator), "\"");
  std::vector<std::string> cells;
  for (const std::string& cell : boost::tokenizer(line, rules)) cells.push_back(boost::trim_copy(cell));
  return cells;
}

std::vector<double> numbers_in(const CsvTable& table, const std::string& column, std::string_view remedy) {
  std::vector<double> numbers;
  for (const std::string& text : table.texts(column)) {
    double number = 0;
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, number);
    if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(number)) {
      table.refuse(numbers.size(), fmt::format("its {} is '{:.40}'. {}", column, text, remedy));
    }
    numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

CsvTable::CsvTable(const std::string& path) : path_(path) {
  const std::string text = read_text(path);
  for (size_t start = 0, number = 1; start < text.size(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    add_line(text.substr(start, end - start), number);
    start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  if (names_.empty()) throw Error("{} is empty. Its first line must name the columns.", path);
}

void CsvTable::add_line(const std::string& line, size_t number) {
  // A spreadsheet saves an empty row as its separators.
  const size_t first = line.find_first_not_of(" \t,;");
  if (first == std::string::npos || (names_.empty() && line[first] == '#')) return;
  if (names_.empty()) return name_columns(line);
  lines_.push_back(number);
  std::vector<std::string> cells = cells_of(line, separator_);
  while (cells.size() > names_.size() && cells.back().empty()) cells.pop_back();
  if (rows() == 1 && cells.size() > names_.size()) {
    refuse(0, fmt::format("it has {} cells, but the first line, '{:.40}', names {}. Name every column there, and "
                          "remove any title above the names.",
                          cells.size(), fmt::format("{}", fmt::join(names_, ",")), names_.size()));
  }
  if (cells.size() != names_.size()) {
    refuse(rows() - 1,
           fmt::format("it has {} cells, and there are {} columns. Mend or remove it.", cells.size(), names_.size()));
  }
  for (size_t index = 0; index < cells.size(); ++index) {
    if (!names_[index].empty()) columns_[names_[index]].push_back(std::move(cells[index]));
  }
}

void CsvTable::name_columns(const std::string& line) {
  if (const size_t place = line.find_first_of(",;\t"); place != std::string::npos) separator_ = line[place];
  names_ = cells_of(boost::to_lower_copy(line), separator_);
  while (!names_.empty() && names_.back().empty()) names_.pop_back();
  for (const std::string& name : names_) {
    if (!name.empty() && !columns_.try_emplace(name).second) {
      throw Error("{} has two columns called '{}'. Its first line must name each once.", path_, name);
    }
  }
}

bool CsvTable::has_optional(const std::string& column) const {
  if (has(column)) return true;
  for (const auto& [name, cells] : columns_) {
    if (!name.starts_with(column)) continue;
    const std::string ending = name.substr(column.size());
    const bool is_another_word = std::isalpha(static_cast<unsigned char>(ending[0])) != 0;
    if (is_another_word && ending != "s" && ending != "id" && ending != "number") continue;
    throw Error("{0} has a column '{1:.100}', but none '{2}'. Call it '{2}', or else something unlike that.", path_,
                name, column);
  }
  return false;
}

const std::vector<std::string>& CsvTable::texts(const std::string& column) const {
  if (has(column)) return columns_.at(column);
  throw Error("{} has no column '{}'. Its first line must name the columns, and has: {:.200}", path_, column,
              fmt::format("{}", fmt::join(names_, ", ")));
}

std::vector<double> CsvTable::numbers(const std::string& column) const {
  return numbers_in(*this, column, "Give a number with a decimal point, such as -2.5.");
}

std::vector<double> CsvTable::numbers(const std::string& column, double lowest, double highest) const {
  std::vector<double> values = numbers(column);
  for (size_t row = 0; row < values.size(); ++row) {
    if (values[row] >= lowest && values[row] <= highest) continue;
    refuse(row, fmt::format("its {} is {}. Give a number from {:g} to {:g}.", column, values[row], lowest, highest));
  }
  return values;
}

std::vector<int64_t> CsvTable::whole_numbers(const std::string& column, int64_t lowest, int64_t highest) const {
  // Beyond this a double could have rounded it.
  constexpr double largest_exact = 0x1p53 - 1;
  const std::string remedy = fmt::format("Give a whole number from {} to {}.", lowest, highest);
  std::vector<int64_t> wholes;
  for (const double number : numbers_in(*this, column, remedy)) {
    const auto whole = static_cast<int64_t>(std::clamp(number, -largest_exact, largest_exact));
    if (static_cast<double>(whole) != number || whole < lowest || whole > highest) {
      refuse(wholes.size(), fmt::format("its {} is {}. {}", column, number, remedy));
    }
    wholes.push_back(whole);
  }
  return wholes;
}

void CsvTable::refuse(size_t row, const std::string& cause) const {
  throw Error("{}, line {}: {}", path_, lines_.at(row), cause);
}

}  // namespace blau
