// What all kinds of evaluation have in common: keywords, which are parsed as the command's options, frames and files.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include <scoresweep/error.hpp>

#include "call.hpp"
#include "ingest/selection.hpp"
#include "request/options.hpp"
#include "result.hpp"
#include "support/text.hpp"

namespace scoresweep::detail::python {

/// Spells the options that notes name as keywords. The caller need not hold the GIL.
void reword_notes(std::vector<Note>& notes);

/// Everything about a call but its data.
template <class AnyRequest>
struct Job {
  /// `earlier` is the report of `thresholds_from`, or None. The request is not yet resolved. Throws InputError, or
  /// TypeError for a keyword that is no option.
  Job(const nb::dict& keywords, nb::handle earlier, std::span<const Option<AnyRequest>> request_options,
      std::span<const Option<Selection>> selection_options, bool keep_curves);

  /// `paths` are files, globs and folders, and `readers` is the address of the Readers of files/readers.hpp.
  [[nodiscard]] Result on_files(const std::vector<nb::bytes>& paths, std::uintptr_t readers) const;

  /// `source` and the table of labels, `truth`, are of the kind that `Frame::of` takes. The latter may be None.
  [[nodiscard]] Result on_frame(nb::handle source, nb::handle truth) const;

  void refuse_join() const {
    if (has("join"))
      throw InputError("join is for files", "give their paths, or join the frames and evaluate the result");
  }

  [[nodiscard]] bool has(std::string_view option) const {
    return std::ranges::count(typed, option, &TypedOptions::value_type::first) > 0;
  }

  /// Throws TypeError if one of these options was given.
  void refuse_for_arrays(std::initializer_list<std::string_view> options) const {
    const auto refuse = [this](std::string_view option) {
      if (has(option)) throw nb::type_error((replaced(option, '-', "_") + " is for a frame, not for arrays").c_str());
    };
    std::ranges::for_each(std::array{"truth", "latest", "sampled-by"}, refuse);
    refuse_join();
    std::ranges::for_each(options, refuse);
  }

  /// Calls `evaluate(request)`.
  template <class Evaluate>
  [[nodiscard]] Result run(Evaluate evaluate) const {
    Result result{.request = request};
    if (keep_curves) {
      AnyRequest with_curves = request;
      with_curves.on_curve = [&result](const CurvePiece& piece) { result.curves.add(piece); };
      result.report = evaluate(with_curves);
    } else {
      result.report = evaluate(request);
    }
    record_options(typed, result.report.settings);
    reword_notes(result.report.notes);
    return result;
  }

  AnyRequest request;
  Selection selection;
  EngineKind kind;
  TypedOptions typed;
  bool keep_curves;
};

}  // namespace scoresweep::detail::python
