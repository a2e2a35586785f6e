#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

namespace eddy::pg::detail {

/// Which statements one connection has prepared, by their SQL. Each has a number, from which its name
/// follows.
///
/// A full set takes no more, since nothing can be deallocated inside a transaction that has failed. Once it
/// has turned away as many as it holds, it is due to be emptied, between two users of the connection.
class PreparedSet {
 public:
  struct Choice {
    std::uint64_t number = 0;  ///< Zero if the statement is to run unprepared.
    bool ready = false;        ///< Otherwise it is to be prepared now, and the outcome told to settle().
  };

  explicit PreparedSet(std::size_t capacity) noexcept : capacity_(capacity) {}

  Choice choose(std::string_view sql) {
    if (const auto known = entries_.find(sql); known != entries_.end())
      return known->second.ready ? known->second : Choice();
    if (on_server_ == capacity_) {
      ++turned_away_;
      return {};
    }
    ++on_server_;
    return entries_.emplace(sql, Choice{++last_number_}).first->second;
  }

  void settle(std::string_view sql, std::uint64_t number, bool prepared) {
    if (!prepared) --on_server_;
    const auto known = entries_.find(sql);
    if (known == entries_.end() || known->second.number != number) return;
    prepared ? void(known->second.ready = true) : void(entries_.erase(known));
  }

  /// What is forgotten is prepared afresh, and stays on the server until the set is emptied.
  void forget(std::string_view sql) {
    if (const auto known = entries_.find(sql); known != entries_.end()) entries_.erase(known);
  }
  void forget_all() noexcept { entries_.clear(); }

  [[nodiscard]] bool due() const noexcept { return capacity_ > 0 && turned_away_ >= capacity_; }
  void on_emptied() noexcept {
    forget_all();
    on_server_ = turned_away_ = 0;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, Choice, Hash, std::equal_to<>> entries_;
  std::size_t capacity_;
  std::size_t on_server_ = 0;
  std::size_t turned_away_ = 0;
  std::uint64_t last_number_ = 0;
};

}  // namespace eddy::pg::detail
