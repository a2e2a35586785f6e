#include "http2/field_block.h"

namespace eddy::http2 {
namespace {

struct FieldPrefix {
  std::uint32_t name_size;
  std::uint32_t value_size;
  bool sensitive;
};

}  // namespace

void FieldBlock::append(Buffer& block, Field field, bool sensitive) {
  const FieldPrefix prefix{static_cast<std::uint32_t>(field.name.size()),
                           static_cast<std::uint32_t>(field.value.size()), sensitive};
  block.append({reinterpret_cast<const char*>(&prefix), sizeof prefix});
  block.append(field.name);
  block.append(field.value);
}

Headers FieldBlock::read(std::string_view block) {
  fields_.clear();
  sensitive_.clear();
  while (!block.empty()) {
    FieldPrefix prefix{};
    std::memcpy(&prefix, block.data(), sizeof prefix);
    block.remove_prefix(sizeof prefix);
    if (prefix.sensitive) sensitive_.push_back(static_cast<std::uint32_t>(fields_.size()));
    fields_.push_back({block.substr(0, prefix.name_size), block.substr(prefix.name_size, prefix.value_size)});
    block.remove_prefix(std::size_t{prefix.name_size} + prefix.value_size);
  }
  return {Fields(fields_.data(), fields_.size()), sensitive_};
}

}  // namespace eddy::http2
