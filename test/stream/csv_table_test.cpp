#include "program/csv_table.hpp"

#include <gmock/gmock.h>
#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <fstream>

#include "stream/error.hpp"

namespace blau {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Csv : public testing::Test {
protected:
  void TearDown() override { std::filesystem::remove(path); }

  CsvTable table_of(const std::string& text) const {
    std::ofstream(path, std::ios::binary) << text;
    return CsvTable(path);
  }

  std::string path = testing::TempDir() + fmt::format("table {}.csv", getpid());
};

TEST_F(Csv, ReadsTablesAsPeopleSaveThem) {
  for (const std::string text :
       {"tube,x\n1,-2.5\n7,3e1\n", "\xEF\xBB\xBFtube,x\r\n1,-2.5\r\n7,30", "tube,x\r1,-2.5\r7,30\r",
        "# Run 5\n\n Tube , X \n1, -2.5\n,\n7.0 ,+30\n\n", "x;tube;\n-2.5;1;\n30;7;\n",
        "\ttube\tx\n0\t1\t-2.5\n1\t7\t30\n", "\"tube\",\"x\",note\n1,\"-2.5\",\"a, b\"\n7,30,\n"}) {
    const CsvTable table = table_of(text);
    EXPECT_THAT(table.whole_numbers("tube", 0, 7), ElementsAre(1, 7)) << text;
    EXPECT_THAT(table.numbers("x"), ElementsAre(-2.5, 30)) << text;
  }
}

TEST_F(Csv, NamesTheLineAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "is empty"},
      {"1,2\n", "no column 'tube'"},
      {"tube,tube\n", "two columns called 'tube'"},
      {"tube,x\r\n\r\n1\r\n", "line 3: it has 1 cells"},
      {"Run 5\ntube,x\n1,2\n", "'run 5', names 1. Name every column there, and remove any title"},
      {"tube,x\n1,2\n1,2,3\n", "line 3: it has 3 cells, and there are 2"},
      {"tube;x\n1,5;2\n", "line 2: its tube is '1,5'"},
      {"tube\n#DIV/0!\n", "its tube is '#DIV/0!'"},
      {"tube\nnan\n", "its tube is 'nan'. Give a whole number"},
      {"tube\n1.5\n", "whole number from 0 to 7"},
      {"tube\n8\n", "whole number from 0 to 7"},
      {"tube\n1e300\n", "whole number from 0 to 7"},
      {"\xFF\xFEt\0u\0"s, "UTF-16"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { table_of(each.first).whole_numbers("tube", 0, 7); },
                ThrowsMessage<Error>(testing::AllOf(HasSubstr(path), HasSubstr(each.second))));
  }
}

TEST_F(Csv, KeepsNumbersWithinTheirRange) {
  const CsvTable table = table_of("x\n-1\n2.5\n");
  EXPECT_THAT(table.numbers("x", -1, 2.5), ElementsAre(-1, 2.5));
  EXPECT_THAT([&] { table.numbers("x", 0, 3); }, ThrowsMessage<Error>(HasSubstr("line 2: its x is -1")));
  EXPECT_THAT([&] { table.numbers("x", -1, 2); }, ThrowsMessage<Error>(HasSubstr("line 3: its x is 2.5")));
}

TEST_F(Csv, ReadsOnlyAWholeCompressedTable) {
  gzFile file = gzopen(path.c_str(), "wb");
  gzputs(file, "x\n1\n2\n");
  gzclose(file);
  EXPECT_THAT(CsvTable(path).numbers("x"), ElementsAre(1, 2));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 6);
  EXPECT_THAT([&] { CsvTable{path}; }, ThrowsMessage<Error>(HasSubstr("unexpected end of file")));
}

}  // namespace
}  // namespace blau
