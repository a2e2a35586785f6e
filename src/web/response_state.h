#pragma once

#include <eddy/web/response.h>

#include "web/arena.h"

namespace eddy::web {

class Call;

/// A larger body is always in `given`, and is sent in slices, as fast as the client takes them.
inline constexpr std::size_t max_queued_body_bytes = 256 * 1024;

struct Response::State {
  unsigned status = 0;
  std::vector<http::Field> fields;
  Arena arena;

  std::string_view body;  // In the arena, or in `given`.
  Bytes given;

  std::optional<Flux<Bytes>> stream;
  bool endless = false;  // A graceful stop ends the stream.

  /// Sends a 101 with these fields, and takes the connection.
  Function<void(Call&, http::Fields)> upgrade;
};

/// Takes over the memory of `text`.
Bytes to_bytes(std::string text);

}  // namespace eddy::web
