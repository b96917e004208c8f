#pragma once

#include <map>
#include <memory>
#include <string>
#include <type_traits>

namespace blau {

/// The constants that algorithms ask for with a Condition port, by name.
class Conditions {
public:
  struct Block {
    std::shared_ptr<const void> data;
    size_t bytes = 0;
  };

  template <class Constants>
  void add(std::shared_ptr<Constants> constants) {
    static_assert(std::is_trivially_copyable_v<Constants>, "conditions are copied to the GPU byte for byte");
    blocks_[std::string(Constants::name)] = {std::move(constants), sizeof(Constants)};
  }

  const std::map<std::string, Block, std::less<>>& blocks() const { return blocks_; }

private:
  std::map<std::string, Block, std::less<>> blocks_;
};

}  // namespace blau
