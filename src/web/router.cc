#include <eddy/web/router.h>

#include "web/routes.h"

namespace eddy::web {

Router::Router() : table_(std::make_shared<RouteTable>()), group_(&table_->root()) {}

void Router::route(std::string_view method, std::string_view pattern, Handler handler) {
  table_->add_route(*group_, method, pattern, std::move(handler));
}

void Router::fallback(Handler handler) { table_->set_fallback(*group_, std::move(handler)); }

Router Router::group(std::string_view prefix) {
  Router inner = *this;
  inner.group_ = &table_->add_group(*group_, prefix);
  return inner;
}

void Router::before(Function<std::optional<Response>(Request&)> middleware) {
  table_->add_middleware(*group_, {.before = std::move(middleware)});
}

void Router::after(Function<void(Request&, Response&)> middleware) {
  table_->add_middleware(*group_, {.after = std::move(middleware)});
}

void Router::use(Function<Task<Reply>(Request&, Next)> middleware) {
  table_->add_middleware(*group_, {.around = std::move(middleware)});
}

void* Router::own(std::shared_ptr<void> object) { return table_->own(std::move(object)); }

}  // namespace eddy::web
