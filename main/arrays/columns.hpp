#pragma once

// Events as flat arrays, from which Python makes nested ones without a copy.
//
// A column's name is its path. "tracks/#" has the length of each event's list of tracks, "tracks/pt" has a number for
// each track, "tracks/ids/#" the length of each track's list, and "tracks/ids/" its elements. A list of `char` is text.

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <variant>
#include <vector>

namespace blau {

class Columns {
public:
  /// Truth values are uint8_t.
  using Values = std::variant<std::vector<uint8_t>, std::vector<char>, std::vector<int32_t>, std::vector<uint32_t>,
                              std::vector<uint64_t>, std::vector<float>>;
  struct Column {
    std::string name;
    Values values;
  };

  /// It is made if it is new, and the reference lasts until another is.
  template <class T>
  auto& column(const std::string& name) {
    using Stored = std::vector<std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>>;
    const auto [place, is_new] = places_.try_emplace(name, columns_.size());
    if (is_new) columns_.push_back({name, Stored{}});
    return std::get<Stored>(columns_[place->second].values);
  }

  template <class T>
  void add(const std::string& name, T value) {
    column<T>(name).push_back(value);
  }

  /// The other has the same columns, unless either has no events.
  void append(const Columns& other);

  std::vector<Column>& all() { return columns_; }

  uint64_t events = 0;

private:
  std::vector<Column> columns_;
  std::unordered_map<std::string, size_t> places_;
};

/// Writes one list of records, a field at a time.
template <class Row>
class ListWriter {
public:
  ListWriter(Columns& columns, const std::string& name, std::vector<Row> rows)
      : columns_(columns), prefix_(name + "/"), rows_(std::move(rows)) {
    columns.add(prefix_ + "#", static_cast<uint32_t>(rows_.size()));
  }

  const std::vector<Row>& rows() const { return rows_; }

  /// `value_of` is a function of a row, or a member of one.
  void field(const std::string& name, const auto& value_of) const {
    auto& values = columns_.column<std::remove_cvref_t<decltype(std::invoke(value_of, rows_[0]))>>(prefix_ + name);
    for (const Row& row : rows_) values.push_back(std::invoke(value_of, row));
  }

  /// The same where each value is a vector or a text.
  void list_field(const std::string& name, const auto& list_of) const {
    using List = std::remove_cvref_t<decltype(std::invoke(list_of, rows_[0]))>;
    std::vector<uint32_t> lengths;
    auto& elements = columns_.column<typename List::value_type>(prefix_ + name + "/");
    for (const Row& row : rows_) {
      const List& list = std::invoke(list_of, row);
      lengths.push_back(list.size());
      elements.insert(elements.end(), list.begin(), list.end());
    }
    auto& stored = columns_.column<uint32_t>(prefix_ + name + "/#");
    stored.insert(stored.end(), lengths.begin(), lengths.end());
  }

private:
  Columns& columns_;
  std::string prefix_;
  std::vector<Row> rows_;
};

}  // namespace blau
