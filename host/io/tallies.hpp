// Tallies as an input and as an output of `evaluate_files`.
#pragma once

#include "driver/engine.hpp"
#include "io/evaluate_files.hpp"

namespace scoresweep::detail {

/// Whether the job names no labels, and its first input has the columns of a tally.
bool reads_tallies(const FileJob& job);

Report evaluate_tallies(const FileJob& job, Request request);

/// Hands the tally of `rows` to the job. Returns them without the slicing that `Selection::cross_all_slices` added.
StoredRows save_tally(const FileJob& job, Engine& engine, const StoredRows& rows, double negative_rate);

}  // namespace scoresweep::detail
