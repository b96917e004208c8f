#include "main/arrays/columns.hpp"

namespace blau {

void Columns::append(const Columns& other) {
  events += other.events;
  for (const Column& added : other.columns_) {
    const auto append_values = [&]<class T>(const std::vector<T>& values) {
      std::vector<T>& mine = column<T>(added.name);
      mine.insert(mine.end(), values.begin(), values.end());
    };
    std::visit(append_values, added.values);
  }
}

}  // namespace blau
