#include <eddy/pg/rows.h>

#include "pg/libpq.h"

namespace eddy::pg {

void Rows::Clear::operator()(PGresult* result) const noexcept { PQclear(result); }

std::size_t Rows::size() const noexcept { return PQntuples(result_.get()); }
std::size_t Rows::column_count() const noexcept { return PQnfields(result_.get()); }

std::string_view Rows::column_name(std::size_t column) const noexcept {
  EDDY_ASSERT(column < column_count());
  return PQfname(result_.get(), static_cast<int>(column));
}

std::string_view Rows::tag() const noexcept { return result_ ? PQcmdStatus(result_.get()) : ""; }

std::uint64_t Rows::affected() const noexcept {
  std::uint64_t count = 0;
  return Codec<std::uint64_t>::decode(PQcmdTuples(result_.get()), count) ? count : 0;
}

std::optional<std::string_view> Rows::text(std::size_t row, std::size_t column) const noexcept {
  EDDY_ASSERT(row < size() && column < column_count());
  const auto down = static_cast<int>(row);
  const auto across = static_cast<int>(column);
  const int length = PQgetlength(result_.get(), down, across);
  if (length == 0 && PQgetisnull(result_.get(), down, across)) return std::nullopt;
  return std::string_view(PQgetvalue(result_.get(), down, across), length);
}

Result<std::size_t> Rows::find_column(std::string_view name) const {
  for (std::size_t column = 0; column < column_count(); ++column) {
    if (column_name(column) == name) return column;
  }
  return Error(Errc{sqlstate("42703")}, "read row", "there is no column \"" + std::string(name) + '"');
}

bool Rows::has_semicolons(std::size_t column) const noexcept {
  constexpr Oid box_array = 1020;
  return PQftype(result_.get(), static_cast<int>(column)) == box_array;
}

Error Rows::refusal(std::size_t row, std::size_t column) const {
  const std::string subject = "column \"" + std::string(column_name(column)) + '"';
  const std::optional<std::string_view> value = text(row, column);
  if (!value)
    return {Errc::unexpected_null, "read row", subject + " is NULL, which only a std::optional holds"};
  Error error(Errc::type_mismatch, "read row", subject + " has a value that its C++ type cannot hold");
  error.detail = value->substr(0, 200);
  return error;
}

Error Rows::wrong_column_count(std::size_t wanted) const {
  return {Errc::type_mismatch, "read row",
          "the row has " + std::to_string(column_count()) + " columns, and its C++ type takes " +
              std::to_string(wanted)};
}

Error Rows::wrong_row_count() const {
  return {size() == 0 ? Errc::no_rows : Errc::too_many_rows, "read row",
          "one row was expected, and there are " + std::to_string(size())};
}

}  // namespace eddy::pg
