// Checks the shape of a dataset, and words the error where a back end has found an invalid row.
#pragma once

#include <string_view>
#include <vector>

#include <scoresweep/classes.hpp>

namespace scoresweep::detail {

/// Throws InputError if the columns' sizes or types, or the models' names, are wrong. Reads no row.
void check_shape(const Dataset& dataset);

/// Throws the InputError that names the first bad value in these host columns, which a back end has refused.
[[noreturn]] void explain_invalid_rows(const Dataset& dataset);

// The parts of those two. Each throws InputError.
void check_column(const Column& column, std::int64_t rows);
void check_score_type(const Column& scores, std::string_view model);
void check_ids(const Column& ids, std::int64_t count, std::string_view what);
void check_id_types(const std::vector<Slicing>& slicings, const std::optional<Groups>& groups);
void check_distinct(std::vector<std::string_view> names, std::string_view plural);
void check_label_values(const Column& labels, std::string_view what);
void check_score_values(const Column& scores, std::string_view what);
void check_id_values(const Column& ids, std::int64_t count, std::string_view what);

}  // namespace scoresweep::detail
