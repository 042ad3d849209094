#include "ingest/selection.hpp"

#include <algorithm>
#include <array>

#include <scoresweep/error.hpp>

namespace scoresweep::detail {
namespace {

template <std::string Selection::* Member>
constexpr Option<Selection> single(std::string_view name, std::string_view value, std::string_view help) {
  return {name, value, help, false, [](Selection& selection, std::string_view typed) { selection.*Member = typed; }};
}

template <std::vector<std::string> Selection::* Member>
constexpr Option<Selection> repeatable(std::string_view name, std::string_view value, std::string_view help) {
  return {name, value, help, true,
          [](Selection& selection, std::string_view typed) { (selection.*Member).emplace_back(typed); }};
}

constexpr std::array kOptions = {
    single<&Selection::label>("label", "COL", "The truth: 0/1, -1/1, true/false or no/yes, unless --positive is given"),
    repeatable<&Selection::positive>("positive", "V,...", "The labels that are positive"),
    repeatable<&Selection::negative>("negative", "V,...",
                                     "The negative labels, if there are several; '*' for the rest"),
    repeatable<&Selection::score>("score", "COL,...", "One model for each column: names, 'score_*' or out.score"),
    repeatable<&Selection::lower>("lower", "COL,...", "The scores for which lower means more positive"),
    single<&Selection::weight>("weight", "COL", "Sample weights"),
    single<&Selection::counts>("counts", "POS,NEG",
                               "In place of --label: each row's numbers of positives and negatives"),
    repeatable<&Selection::by>("by", "COL,...", "Slices: a,b crosses two columns, and @file slices by input file"),
    single<&Selection::group>("group", "COL", "Rows that belong together, such as a user's: adds group AUC"),
    repeatable<&Selection::where>("where", "COL=V,...", "Keep only these rows; also != < <= > >="),
    single<&Selection::join>("join", "ID", "Put the inputs side by side, matched on this column"),
    Option<Selection>{"drop-missing", "", "Leave out, and count, rows with a missing label, weight or score", false,
                      [](Selection& selection, std::string_view) { selection.drop_missing = true; }},
};

constexpr Option<Selection> as_for_binary(std::string_view name) {
  return *std::ranges::find(kOptions, name, &Option<Selection>::name);
}

constexpr std::array kClassOptions = {
    single<&Selection::label>("label", "COL",
                              "The true class; for multilabel, a 0/1 column for each class, as in 'y_*'"),
    repeatable<&Selection::pred>("pred", "COL,...",
                                 "Predicted classes, a model for each column; for multilabel, one model's 0/1 columns"),
    repeatable<&Selection::score>("score", "COL,...",
                                  "One model's scores: a column for each class, which is what * matches in 'p_*' or "
                                  "else the column's name; or a column of lists"),
    repeatable<&Selection::lower>("lower", "COL,...", "A --score whose lowest score wins, such as a distance"),
    repeatable<&Selection::positive>("positive", "V,...", "Multilabel: the values that mean a label applies"),
    repeatable<&Selection::negative>("negative", "V,...", "Multilabel: the other values, if there are several"),
    as_for_binary("weight"),
    as_for_binary("by"),
    single<&Selection::group>("group", "COL", "Rows that belong together, which the bootstrap resamples whole"),
    as_for_binary("where"),
    as_for_binary("join"),
    as_for_binary("drop-missing"),
    Option<Selection>{"counts", "POS,NEG", "Only for eval; here, --weight takes a column of counts", false,
                      [](Selection&, std::string_view) {
                        throw InputError("--counts gives positives and negatives, which classes do not have",
                                         "give each class a row of its own, with --label and its count as --weight");
                      }},
    Option<Selection>{"negative-rate", "R", "Only for eval; here, --weight undoes the sampling of a class", false,
                      [](Selection&, std::string_view) {
                        throw InputError("--negative-rate needs a negative class, and among classes none is",
                                         "name a column with --weight that has 1/R in the rows that were sampled");
                      }},
};

}  // namespace

std::span<const Option<Selection>> selection_options() { return kOptions; }
std::span<const Option<Selection>> class_selection_options() { return kClassOptions; }

void validate(const Selection& selection) {
  if (selection.label.empty() && selection.counts.empty()) {
    throw InputError("--label is required", "name the column that holds the truth, as in --label harmful");
  }
  if (selection.classes && selection.score.empty() && selection.pred.empty()) {
    throw InputError("--pred or --score is required",
                     "name the predicted classes, as in --pred guess, or a score for each class, as in --score 'p_*'");
  }
  if (selection.score.empty() && !selection.classes) {
    throw InputError("--score is required", "name a column for each model, as in --score v1,v2 or --score 'score_*'");
  }
  if (!selection.counts.empty() &&
      !(selection.label.empty() && selection.positive.empty() && selection.weight.empty())) {
    throw InputError("--counts takes the place of --label, --positive and --weight",
                     "give either it or them; if the negatives were sampled, add --negative-rate");
  }
  if (!selection.negative.empty() && selection.positive.empty()) {
    throw InputError("--negative needs --positive", "the positive class is never guessed");
  }
}

}  // namespace scoresweep::detail
