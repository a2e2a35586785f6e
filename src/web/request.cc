#include <stdexcept>

#include "web/call.h"
#include "web/syntax.h"

namespace eddy::web {
namespace {

class StatusCategory final : public NamedErrorCategory {
  const char* name() const noexcept override { return "http status"; }
  std::string message(int status) const override { return std::string(http::reason_phrase(status)); }
  std::string symbol(int status) const override { return "HTTP_" + std::to_string(status); }
};

Call& call_of(Request& request) noexcept { return static_cast<Call&>(request); }
const Call& call_of(const Request& request) noexcept { return static_cast<const Call&>(request); }

/// Removes `query` up to and with the next pair that has this name, and returns its value.
std::optional<std::string_view> take_value(std::string_view& query, std::string_view name, Arena& arena) {
  while (!query.empty()) {
    std::string_view pair = take_until(query, '&');
    if (pair.empty()) continue;
    const std::string_view key = take_until(pair, '=');
    if (percent_decode(key, Plus::space, arena) == name) return percent_decode(pair, Plus::space, arena);
  }
  return std::nullopt;
}

}  // namespace

const std::error_category& status_category() noexcept {
  static const StatusCategory category;
  return category;
}

std::optional<std::string_view> Request::header(std::string_view name) const noexcept {
  const std::string_view authority = call_of(*this).authority_;
  return !authority.empty() && same_name(name, "host") ? authority : find_field(headers(), name);
}

std::optional<std::string_view> Request::cookie(std::string_view name) const noexcept {
  for (const http::Field& field : headers()) {
    if (!same_name(field.name, "cookie")) continue;
    for (std::string_view rest = field.value; !rest.empty();) {
      std::string_view pair = take_until(rest, ';');
      if (without_blanks(take_until(pair, '=')) == name) return without_blanks(pair);
    }
  }
  return std::nullopt;
}

const Address& Request::peer() {
  Call& call = call_of(*this);
  if (call.peer_) return *call.peer_;
  call.reusable_ = false;
  call.peer_ = std::make_unique<Address>();
  if (!call.socket_) return *call.peer_;
  if (const Result<Address> address = call.socket_->peer_address()) *call.peer_ = *address;
  return *call.peer_;
}

std::string_view Request::param(std::string_view name) const {
  const Call& call = call_of(*this);
  const std::vector<std::string>& names = call.route_->parameters;
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::logic_error("The route has no parameter named " + std::string(name));
  return call.parameters_[found - names.begin()];
}

std::optional<std::string_view> Request::query(std::string_view name) {
  std::string_view rest = query_;
  return take_value(rest, name, call_of(*this).arena_);
}

std::vector<std::string_view> Request::query_all(std::string_view name) {
  std::vector<std::string_view> values;
  std::string_view rest = query_;
  while (const auto value = take_value(rest, name, call_of(*this).arena_)) values.push_back(*value);
  return values;
}

Task<Result<std::string_view>> Request::text(std::optional<std::uint64_t> max_bytes) {
  Call& call = call_of(*this);
  call.retain();
  call.body_wanted_ = true;
  return call.gather(max_bytes.value_or(call.service_->options.max_body_bytes));
}

Flux<Bytes> Request::body(std::optional<std::uint64_t> max_bytes) {
  Call& call = call_of(*this);
  call.retain();
  call.body_wanted_ = true;
  return Inflow::stream(call.shared_from_this(), max_bytes.value_or(call.service_->options.max_body_bytes));
}

Error Request::reject(unsigned status, std::string_view reason) {
  Call& call = call_of(*this);
  call.reusable_ = false;
  call.rejected_status_ = status;
  call.rejection_ = call.arena_.copy(reason);
  return {{static_cast<int>(status), status_category()}, "request"};
}

void* Request::attach(const std::type_info& type, std::shared_ptr<void> value) {
  Call& call = call_of(*this);
  call.reusable_ = false;
  // An earlier value stays, since somebody may refer to it.
  return call.attachments_.emplace(call.attachments_.begin(), &type, std::move(value))->second.get();
}

void* Request::attached(const std::type_info& type) const noexcept {
  for (const auto& [kind, value] : call_of(*this).attachments_) {
    if (*kind == type) return value.get();
  }
  return nullptr;
}

}  // namespace eddy::web
