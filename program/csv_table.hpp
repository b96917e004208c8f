#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace blau {

/// A table of text with one line of column names, plain or compressed by gzip. Every failure throws an Error that names
/// the file, and the line if there is one.
class CsvTable {
public:
  static constexpr size_t max_bytes = 256 << 20;

  /// "-" is standard input. Commas, semicolons or tabs separate the cells. Blank lines are passed over, and so are
  /// comments after a # above the names. Further down, that is how a spreadsheet starts a cell that is in error.
  explicit CsvTable(const std::string& path);

  size_t rows() const { return lines_.size(); }
  /// Names are compared without regard to case, and these are in lower case.
  bool has(const std::string& column) const { return columns_.contains(column); }
  /// For a column that may be left out. It throws if another seems meant for it, as event_id for event, since to pass
  /// over that would give a wrong result without a word.
  bool has_optional(const std::string& column) const;

  const std::vector<std::string>& texts(const std::string& column) const;
  /// They are finite.
  std::vector<double> numbers(const std::string& column) const;
  std::vector<double> numbers(const std::string& column, double lowest, double highest) const;
  std::vector<int64_t> whole_numbers(const std::string& column, int64_t lowest, int64_t highest) const;

  /// For a row that the caller finds wrong. The cause ends with its remedy.
  [[noreturn]] void refuse(size_t row, const std::string& cause) const;

private:
  void add_line(const std::string& line, size_t number);
  void name_columns(const std::string& line);

  std::string path_;
  char separator_ = ',';
  std::vector<std::string> names_;
  std::map<std::string, std::vector<std::string>> columns_;
  /// Of each row, counted from 1.
  std::vector<size_t> lines_;
};

}  // namespace blau
