#include <eddy/http2/protocol.h>

#include <nghttp2/nghttp2.h>

namespace eddy::http2 {
namespace {

static_assert(static_cast<int>(Fault::protocol) == NGHTTP2_ERR_PROTO);
static_assert(static_cast<int>(Fault::out_of_stream_ids) == NGHTTP2_ERR_STREAM_ID_NOT_AVAILABLE);
static_assert(static_cast<int>(Fault::stream_closed) == NGHTTP2_ERR_STREAM_CLOSED);
static_assert(static_cast<int>(Fault::already_answered) == NGHTTP2_ERR_INVALID_STREAM_STATE);
static_assert(static_cast<int>(Fault::bad_preface) == NGHTTP2_ERR_BAD_CLIENT_MAGIC);

class Category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "http2"; }

  std::string message(int code) const override {
    switch (static_cast<Fault>(code)) {
      case Fault::too_many_invalid_frames:
        return "Too many invalid HTTP/2 frames";
      case Fault::too_many_rejected_streams:
        return "Too many rejected HTTP/2 streams";
      case Fault::too_many_resets:
        return "HTTP/2 streams were reset too fast";
      default:
        return nghttp2_strerror(code);
    }
  }
};

}  // namespace

const std::error_category& error_category() noexcept {
  static const Category category;
  return category;
}

}  // namespace eddy::http2
