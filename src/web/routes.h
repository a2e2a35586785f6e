#pragma once

#include <eddy/web/router.h>

#include <list>

#include "web/arena.h"

namespace eddy::web {

/// One of the three is set.
struct Middleware {
  Function<std::optional<Response>(Request&)> before = nullptr;
  Function<void(Request&, Response&)> after = nullptr;
  Function<Task<Reply>(Request&, Next)> around = nullptr;
};

struct Route;

/// What one Router adds to its table.
struct Group {
  Group* parent = nullptr;
  std::string prefix = {};
  std::list<Middleware> middleware = {};
  Route* fallback = nullptr;
};

struct Route {
  std::string method;
  Handler handler;
  Group* group;
  std::vector<std::string> parameters;

  // These two are set by seal().
  std::vector<Middleware*> chain = {};
  bool suspends = false;
};

/// The routes of a Router and its groups, as a tree of path segments.
class RouteTable {
 public:
  /// The values of a route's parameters, and room to decode them in.
  struct Captures {
    std::vector<std::string_view>& values;
    Arena& arena;
  };

  RouteTable();
  ~RouteTable();

  [[nodiscard]] Group& root() noexcept { return groups_.front(); }

  Group& add_group(Group& parent, std::string_view prefix);
  void add_route(Group& group, std::string_view method, std::string_view pattern, Handler handler);
  void add_middleware(Group& group, Middleware middleware);
  void set_fallback(Group& group, Handler handler);
  void* own(std::shared_ptr<void> object);

  /// Ends the changes, and lets find() begin.
  void seal();

  /// Whatever the request, something answers it.
  Route& find(std::string_view method, std::string_view path, Captures captures);

 private:
  struct Endpoint;
  struct Node;

  Endpoint& endpoint_for(std::string_view pattern, std::vector<std::string>& parameters);
  Route& find_refusal(std::string_view path, Captures captures);
  Response refuse_method(Request& request);
  void require_open() const;

  std::list<std::shared_ptr<void>> kept_;  // Newest first, which is the order of destruction.
  std::list<Group> groups_;
  std::list<Route> routes_;
  std::unique_ptr<Node> tree_;
  Route* malformed_ = nullptr;
  bool sealed_ = false;
};

}  // namespace eddy::web
