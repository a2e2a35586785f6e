#pragma once

#include <eddy/core/error.h>

#include <cstdint>

namespace eddy::http {

/// Why a message was refused, on its way in or out.
enum class Fault : std::uint8_t {
  none,
  method,
  target,
  target_too_long,
  protocol_name,
  version,
  version_unsupported,
  status,
  start_line_end,
  field_name,
  field_value,
  field_folded,
  missing_cr,
  missing_lf,
  head_end,
  head_too_large,
  host_repeated,
  length_invalid,
  length_overflow,
  length_repeated,
  length_after_coding,
  coding_after_length,
  coding_invalid,
  chunk_size,
  chunk_size_overflow,
  chunk_extension,
  chunk_extensions_too_large,
  chunk_missing_cr,
  chunk_end,
  truncated,
  after_close,
  timeout,
  length_mismatch,
  out_of_order,
};

/// The status with which a server answers a request that has this fault.
[[nodiscard]] unsigned status_for(Fault fault) noexcept;

/// The fault as an Error, whose symbol() is the code that Node gives it, such as "HPE_INVALID_METHOD".
[[nodiscard, gnu::cold]] Error make_error(Fault fault, const char* operation) noexcept;

}  // namespace eddy::http
