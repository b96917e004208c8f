// For the tests, which need words that no command would pack. Usage: blau-atlas-probe JOB TABLE.csv
//
// The table has the columns event and word, and the job has one raw table. It prints each event's number, its errors,
// and its pixel clusters as module:size:column:row.

#include "algorithms/silicon_clusters.hpp"
#include "commands/driver.hpp"

using namespace blau;

int main(int count, char** words) {
  return run_main(count, words, [](const Arguments& arguments) {
    Workload workload{atlas_job(arguments.at(0))};
    const CsvTable table(arguments.at(1));
    const auto values = table.whole_numbers("word", 0, UINT32_MAX);
    for (const auto& [number, lines] : rows_by_event(table)) {
      EventWords event(1);
      for (const size_t line : lines) event[0].push_back(values[line]);
      workload.add(number, std::move(event));
    }
    run_events(make_engine(workload.job, {}), workload.events,
               [&](const Results& results, uint32_t event, size_t index) {
                 fmt::print("{}", workload.numbers[index]);
                 for (const std::string_view error : results.errors(event)) fmt::print(" {}", error);
                 const auto clusters = results.rows<PixelClusters>(event);
                 for (uint32_t row = 0; row < clusters.size(); ++row) {
                   const SiliconCluster cluster = clusters[row];
                   fmt::print(" {}:{}:{}:{}", cluster.module, cluster.size, cluster.column, cluster.row);
                 }
                 fmt::print("\n");
               });
  });
}
