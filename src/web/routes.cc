#include "web/routes.h"

#include <map>
#include <set>
#include <stdexcept>

#include "web/syntax.h"

namespace eddy::web {
namespace {

[[noreturn]] void refuse_pattern(std::string_view pattern, std::string_view problem) {
  throw std::invalid_argument("The route \"" + std::string(pattern) + "\" " + std::string(problem));
}

Handler answering(unsigned code) {
  return [code](Request&) { return status(code); };
}

}  // namespace

/// The routes that have one pattern.
struct RouteTable::Endpoint {
  [[nodiscard]] Route* exactly(std::string_view method) const noexcept {
    for (Route* route : routes) {
      if (same_text(route->method, method)) return route;
    }
    return nullptr;
  }

  [[nodiscard]] Route* serving(std::string_view method) const noexcept {
    Route* route = exactly(method);
    if (!route && method == "HEAD") route = exactly("GET");
    return route ? route : exactly("*");
  }

  std::vector<Route*> routes;
  Route* other_methods = nullptr;
  Route* fallback = nullptr;
};

struct RouteTable::Node {
  /// An order in which most comparisons need only the sizes.
  struct ShortestFirst {
    using is_transparent = void;
    bool operator()(std::string_view a, std::string_view b) const noexcept {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    }
  };

  /// Offers `pick` each endpoint that matches `path`, best first, until it returns a route. No node is
  /// visited twice.
  template <class Pick>
  Route* search(std::string_view path, Captures captures, const Pick& pick) const {
    if (path.empty()) {
      if (Route* route = pick(here)) return route;
    } else {
      path.remove_prefix(1);
      const std::string_view raw = path.substr(0, index_of(path, '/'));
      const std::string_view segment = percent_decode(raw, Plus::itself, captures.arena);
      if (const auto found = literals.find(segment); found != literals.end()) {
        if (Route* route = found->second->search(path.substr(raw.size()), captures, pick)) return route;
      }
      if (parameter && !segment.empty()) {
        captures.values.push_back(segment);
        if (Route* route = parameter->search(path.substr(raw.size()), captures, pick)) return route;
        captures.values.pop_back();
      }
    }
    Route* const route = pick(below);
    if (route) captures.values.push_back(percent_decode(path, Plus::itself, captures.arena));
    return route;
  }

  std::map<std::string, std::unique_ptr<Node>, ShortestFirst> literals;
  std::unique_ptr<Node> parameter;
  Endpoint here;
  Endpoint below;  // For "*".
};

RouteTable::RouteTable() : groups_(1), tree_(std::make_unique<Node>()) {
  set_fallback(root(), answering(404));
  malformed_ = &routes_.emplace_back(Route{"*", answering(400), &groups_.emplace_back(), {}});
}

RouteTable::~RouteTable() = default;

void RouteTable::require_open() const {
  if (sealed_) throw std::logic_error("A router cannot change once a server has started on it");
}

RouteTable::Endpoint& RouteTable::endpoint_for(std::string_view pattern,
                                               std::vector<std::string>& parameters) {
  if (pattern.find_first_of("?#") != std::string_view::npos) refuse_pattern(pattern, "must be a path alone");
  Node* node = tree_.get();
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::string_view segment = rest.substr(1, rest.find('/', 1) - 1);
    rest.remove_prefix(segment.size() + 1);
    if (segment.find('*') != std::string_view::npos) {
      if (segment != "*" || !rest.empty())
        refuse_pattern(pattern, "may have * only as its whole last segment");
      parameters.emplace_back("*");
      return node->below;
    }
    const bool is_parameter = segment.starts_with(':');
    if (is_parameter) {
      const std::string_view name = segment.substr(1);
      const auto is_wrong = [](unsigned char letter) { return !std::isalnum(letter) && letter != '_'; };
      if (name.empty() || std::ranges::any_of(name, is_wrong) || std::ranges::count(parameters, name))
        refuse_pattern(pattern, "needs a name of its own, in letters, digits and _, for each parameter");
      parameters.emplace_back(name);
    }
    Arena arena;
    std::unique_ptr<Node>& next =
        is_parameter ? node->parameter
                     : node->literals[std::string(percent_decode(segment, Plus::itself, arena))];
    if (!next) next = std::make_unique<Node>();
    node = next.get();
  }
  return node->here;
}

void RouteTable::add_route(Group& group, std::string_view method, std::string_view pattern, Handler handler) {
  require_open();
  if (!pattern.starts_with('/')) refuse_pattern(pattern, "must begin with /");
  if (!http::is_token(method)) refuse_pattern(pattern, "has a malformed method");
  Route& route = routes_.emplace_back(Route{std::string(method), std::move(handler), &group, {}});

  const auto place = [&](const std::string& path) {
    route.parameters.clear();
    Endpoint& endpoint = endpoint_for(path, route.parameters);
    if (endpoint.exactly(method)) refuse_pattern(route.method + " " + path, "exists already");
    endpoint.routes.push_back(&route);
    if (endpoint.other_methods) return;
    const auto refuse = [this](Request& request) { return refuse_method(request); };
    endpoint.other_methods = &routes_.emplace_back(Route{"*", refuse, &group, route.parameters});
  };
  place(group.prefix + std::string(pattern));
  if (pattern == "/" && !group.prefix.empty()) place(group.prefix);
}

Group& RouteTable::add_group(Group& parent, std::string_view prefix) {
  require_open();
  if (prefix.ends_with('/')) prefix.remove_suffix(1);
  if (!prefix.empty() && !prefix.starts_with('/')) refuse_pattern(prefix, "must begin with /");
  return groups_.emplace_back(Group{.parent = &parent, .prefix = parent.prefix + std::string(prefix)});
}

void RouteTable::add_middleware(Group& group, Middleware middleware) {
  require_open();
  group.middleware.push_back(std::move(middleware));
}

void RouteTable::set_fallback(Group& group, Handler handler) {
  require_open();
  group.fallback = &routes_.emplace_back(Route{"*", std::move(handler), &group, {}});
  endpoint_for(group.prefix + "/*", group.fallback->parameters).fallback = group.fallback;
}

void* RouteTable::own(std::shared_ptr<void> object) { return kept_.emplace_front(std::move(object)).get(); }

void RouteTable::seal() {
  if (sealed_) return;
  // The unknown paths under a group pass through its middleware on their way to its parent's fallback.
  for (Group& group : groups_) {
    if (group.fallback || !group.parent) continue;
    std::vector<std::string> unused;
    Handler& inherited = (group.fallback = group.parent->fallback)->handler;
    if (endpoint_for(group.prefix + "/*", unused).fallback) continue;
    if (inherited.immediate_) {
      set_fallback(group, [&inherited](Request& request) { return inherited.immediate_(request); });
    } else {
      set_fallback(group, [&inherited](Request& request) { return inherited.suspending_(request); });
    }
  }
  for (Route& route : routes_) {
    route.suspends = !route.handler.immediate_;
    for (Group* group = route.group; group; group = group->parent) {
      auto place = route.chain.begin();
      for (Middleware& middleware : group->middleware) {
        place = route.chain.insert(place, &middleware) + 1;
        if (middleware.around) route.suspends = true;
      }
    }
  }
  sealed_ = true;
}

Route& RouteTable::find(std::string_view method, std::string_view path, Captures captures) {
  if (!path.starts_with('/') || !has_valid_escapes(path)) return *malformed_;
  Route* const route =
      tree_->search(path, captures, [method](const Endpoint& endpoint) { return endpoint.serving(method); });
  return route ? *route : find_refusal(path, captures);
}

[[gnu::noinline]] Route& RouteTable::find_refusal(std::string_view path, Captures captures) {
  const auto search = [&](auto pick) { return tree_->search(path, captures, pick); };
  if (Route* route = search([](const Endpoint& endpoint) { return endpoint.other_methods; })) return *route;
  return *search([](const Endpoint& endpoint) { return endpoint.fallback; });
}

Response RouteTable::refuse_method(Request& request) {
  std::set<std::string_view> methods{"OPTIONS"};
  std::vector<std::string_view> values;
  Arena arena;
  tree_->search(request.path(), {values, arena}, [&](const Endpoint& endpoint) -> Route* {
    for (const Route* route : endpoint.routes) methods.insert(route->method);
    return nullptr;
  });
  if (methods.contains("GET")) methods.insert("HEAD");
  std::string allowed;
  for (const std::string_view method : methods) allowed.append(allowed.empty() ? "" : ", ").append(method);
  return status(request.method() == "OPTIONS" ? 204 : 405).with_header("Allow", allowed);
}

}  // namespace eddy::web
