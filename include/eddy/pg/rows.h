#pragma once

#include <eddy/pg/codec.h>
#include <eddy/pg/error.h>
#include <eddy/pg/members.h>

#include <cstdint>

struct pg_result;

namespace eddy::pg {

/// What a statement gave. It does not depend on its connection, and may go to another thread.
class Rows {
 public:
  Rows() noexcept = default;

  /// Takes over a PGresult.
  explicit Rows(pg_result* result) noexcept : result_(result) {}

  [[nodiscard]] std::size_t size() const noexcept;
  [[nodiscard]] std::size_t column_count() const noexcept;
  [[nodiscard]] std::string_view column_name(std::size_t column) const noexcept;

  /// Such as "INSERT 0 3".
  [[nodiscard]] std::string_view tag() const noexcept;

  /// How many rows the statement inserted, changed, deleted or selected.
  [[nodiscard]] std::uint64_t affected() const noexcept;

  /// A value as the server wrote it, or nothing for NULL. It lasts as long as these rows.
  [[nodiscard]] std::optional<std::string_view> text(std::size_t row, std::size_t column) const noexcept;

  /// The value in the first column of that name.
  template <class T>
  Result<T> get(std::size_t row, std::string_view name) const {
    const Result<std::size_t> column = find_column(name);
    EDDY_TRY(column);
    T value{};
    if (!read_cell(row, *column, value)) return refusal(row, *column);
    return value;
  }

  /// A whole row. T is a type with a Codec, for one column, or else a tuple or a plain struct whose members
  /// take the columns in order. Only a std::optional takes NULL.
  template <class T>
  Result<T> read(std::size_t row) const {
    T value{};
    EDDY_TRY(read_row(row, value));
    return value;
  }

  template <class T>
  Result<std::vector<T>> all() const {
    std::vector<T> values;
    const std::size_t count = size();
    values.reserve(count);
    for (std::size_t row = 0; row < count; ++row) {
      if constexpr (std::is_same_v<T, bool>) {
        bool value = false;  // A vector of bool has no element to refer to.
        EDDY_TRY(read_row(row, value));
        values.push_back(value);
      } else {
        EDDY_TRY(read_row(row, values.emplace_back()));
      }
    }
    return values;
  }

  /// Fails with Errc::no_rows or Errc::too_many_rows.
  template <class T>
  Result<T> one() const {
    if (size() != 1) return wrong_row_count();
    return read<T>(0);
  }

  /// The same, but no row is no failure.
  template <class T>
  Result<std::optional<T>> optional() const {
    if (size() == 0) return std::optional<T>();
    Result<T> value = one<T>();
    EDDY_TRY(value);
    return std::optional<T>(std::in_place, std::move(*value));
  }

  [[nodiscard]] pg_result* native_handle() const noexcept { return result_.get(); }

 private:
  struct Clear {
    void operator()(pg_result* result) const noexcept;
  };

  template <class T>
  Result<> read_row(std::size_t row, T& value) const {
    const auto read_all = [&](auto&... members) { return read_into(row, members...); };
    if constexpr (detail::is_optional<T> || requires { Codec<T>::decode({}, value); }) {
      return read_all(value);
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      return std::apply(read_all, value);
    } else {
      static_assert(std::is_aggregate_v<T>, "This type needs a pg::Codec.");
      return std::apply(read_all, detail::members_of(value));
    }
  }

  template <class... T>
  Result<> read_into(std::size_t row, T&... members) const {
    if (column_count() != sizeof...(T)) return wrong_column_count(sizeof...(T));
    std::size_t column = 0;
    if ((read_cell(row, column++, members) && ...)) return {};
    return refusal(row, column - 1);
  }

  template <class T>
  bool read_cell(std::size_t row, std::size_t column, T& value) const {
    if constexpr (detail::is_array<T>) {
      if (has_semicolons(column)) return false;
    }
    return detail::decode(text(row, column), value);
  }

  /// Whether the column is a box[], whose elements hold commas and are parted by semicolons.
  [[nodiscard]] bool has_semicolons(std::size_t column) const noexcept;
  Result<std::size_t> find_column(std::string_view name) const;
  [[nodiscard]] Error refusal(std::size_t row, std::size_t column) const;
  [[nodiscard]] Error wrong_column_count(std::size_t wanted) const;
  [[nodiscard]] Error wrong_row_count() const;

  std::unique_ptr<pg_result, Clear> result_;
};

}  // namespace eddy::pg
