#include <eddy/http/serializer.h>

#include <algorithm>

#include "http/client_origin.h"

namespace eddy::http {
namespace {

Error misuse(Fault fault) noexcept { return make_error(fault, "write request"); }

bool is_one_of(std::string_view method, std::initializer_list<std::string_view> methods) noexcept {
  return std::ranges::find(methods, method) != methods.end();
}

template <class Sink, class Put>
void fill(Sink& sink, std::size_t max_bytes, Put put_bytes) {
  char* const begin = sink.prepare(max_bytes).data();
  sink.commit(put_bytes(begin) - begin);
}

}  // namespace

Result<void> Call::compose(const Request& request, std::string_view host, std::string_view target,
                           bool streamed) {
  const std::string_view method = request.method;
  const std::string_view body = request.body;
  const Result<std::size_t> line_bytes = check_request_line(method, target);
  EDDY_TRY(line_bytes);
  const Result<CheckedFields> checked = check_fields(request.fields);
  EDDY_TRY(checked);
  Facts facts = checked->facts | fact::request | fact::keep_alive | fact::takes_chunks | fact::has_date |
                fact::omit_connection | (streamed ? 0 : fact::length_known);
  if ((facts & fact::has_coding) && !(facts & fact::says_chunked)) return misuse(Fault::coding_invalid);
  if (streamed && !body.empty()) return misuse(Fault::out_of_order);
  if (facts & fact::has_length) {
    if (!streamed && checked->content_length != body.size()) return misuse(Fault::length_mismatch);
    remaining_bytes_ = checked->content_length;
  }
  const bool empty = !streamed && body.empty();
  if (empty && is_one_of(method, {"GET", "HEAD", "DELETE", "OPTIONS", "TRACE", "CONNECT"}))
    facts |= fact::omit_length | fact::omit_coding;
  const Plan plan = plan_head(facts);

  is_head_ = method == "HEAD";
  is_connect_ = method == "CONNECT";
  asks_upgrade_ = request.fields.find("upgrade").has_value();
  asks_close_ = plan & plan::last;
  expects_continue_ = !empty && list_contains(request.fields.find("expect").value_or(""), "100-continue");
  repeatable_ = is_one_of(method, {"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"});
  chunked_ = plan & plan::chunked;
  body_ended_ = !streamed;

  const Field host_field{"Host", is_connect_ ? target : host};
  const Fields added(&host_field, request.fields.find("host") ? 0 : 1);
  const std::size_t host_bytes = host_field.name.size() + host_field.value.size() + 4;
  fill(head_, *line_bytes + host_bytes + checked->size_bytes + max_head_end_bytes, [&](char* out) {
    out = put_fields(put_fields(put_request_line(out, method, target), added), request.fields);
    return put_head_end(out, plan, {.content_length = body.size()});
  });

  if (streamed) return {};
  if (chunked_) {
    Buffer framed;
    fill(framed, body.size() + 2 * max_chunk_framing_bytes,
         [&](char* out) { return put_last_chunk(put_chunk(out, body), {}); });
    whole_body_ = std::move(framed);
  } else if (!empty) {
    whole_body_ = Bytes::copy(body);
  }
  return {};
}

Result<void> Call::require_open_body() const noexcept {
  if (body_ended_) return misuse(Fault::out_of_order);
  if (!connection_ && !queued_at_) return Error::system(EPIPE, "write request");
  return {};
}

template <class Put>
void Call::output(std::size_t max_bytes, Put put_bytes) {
  Stream* const stream = connection_ ? connection_->body_stream() : nullptr;
  stream ? fill(*stream, max_bytes, put_bytes) : fill(held_body_, max_bytes, put_bytes);
}

Result<void> Call::write(std::string_view data) {
  EDDY_TRY(require_open_body());
  if (data.empty()) return {};
  if (remaining_bytes_) {
    if (data.size() > *remaining_bytes_) return misuse(Fault::length_mismatch);
    *remaining_bytes_ -= data.size();
  }
  output(data.size() + max_chunk_framing_bytes,
         [&](char* out) { return chunked_ ? put_chunk(out, data) : put(out, data); });
  if (connection_) connection_->on_body_written();
  return {};
}

Result<void> Call::end(Fields trailers) {
  EDDY_TRY(require_open_body());
  if (remaining_bytes_.value_or(0) > 0) return misuse(Fault::length_mismatch);
  if (chunked_) {
    const Result<CheckedFields> checked = check_fields(trailers);
    EDDY_TRY(checked);
    output(checked->size_bytes + max_chunk_framing_bytes,
           [&](char* out) { return put_last_chunk(out, trailers); });
  } else if (!trailers.empty()) {
    return misuse(Fault::length_after_coding);
  }
  body_ended_ = true;
  if (connection_) connection_->on_body_written();
  return {};
}

bool Call::writable() const noexcept {
  if (!connection_ && !queued_at_) return false;
  const Stream* const stream = connection_ ? connection_->body_stream() : nullptr;
  return stream ? stream->writable() : held_body_.size() <= Watermarks().high_bytes;
}

void Call::when_writable(Callback callback) {
  if (!connection_ && !queued_at_) return;
  on_writable_ = std::move(callback);
  if (writable()) report_writable_soon();
}

void Call::report_writable_soon() {
  loop_.defer([call = weak_from_this()] {
    if (const CallPtr self = call.lock(); self && self->writable()) self->report_writable();
  });
}

void Call::report_writable() {
  if (on_writable_) std::exchange(on_writable_, nullptr)();
}

void Call::pause() {
  if (callbacks_ && !std::exchange(paused_, true) && connection_) connection_->on_pause_changed();
}

void Call::resume() {
  if (std::exchange(paused_, false) && connection_) connection_->on_pause_changed();
}

void Call::abort() {
  const CallPtr self = shared_from_this();
  if (connection_) connection_->close();
  if (queued_at_) queued_at_->withdraw(*this);
  on_writable_ = nullptr;
  callbacks_ = nullptr;
}

void Call::fail(Error error) {
  const std::shared_ptr<ResponseCallbacks> callbacks = std::move(callbacks_);
  if (!callbacks) return report_writable();  // The response was complete.
  on_writable_ = nullptr;
  if (callbacks->on_error) callbacks->on_error(error);
}

}  // namespace eddy::http
