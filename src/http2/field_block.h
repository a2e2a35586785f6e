#pragma once

#include <eddy/core/bytes.h>
#include <eddy/http2/protocol.h>

#include <vector>

namespace eddy::http2 {

/// Packs fields one after another into a Buffer, and finds them there again.
class FieldBlock {
 public:
  static void append(Buffer& block, Field field, bool sensitive);

  /// The result borrows from `block` and from this object.
  Headers read(std::string_view block);

 private:
  std::vector<Field> fields_;
  std::vector<std::uint32_t> sensitive_;
};

}  // namespace eddy::http2
