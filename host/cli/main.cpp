// The command's entry point: parses the command line, with CLI11, runs the command, and reports any error.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <new>

#include <scoresweep/scoresweep.hpp>

#include "cli/command.hpp"
#include "cli/streams.hpp"
#include "report/unicode.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr const char* kAbout = "Exact ROC and precision-recall evaluation of many models at once, on a GPU or the CPU.";
constexpr const char* kExamples = R"(Examples:
  scoresweep demo
  scoresweep eval logs/*.parquet --label harmful --score 'score_*' --by country
  scoresweep classes preds.csv --label severity --score 'p_*'
  scoresweep eval --help

Exit status: 0 done, 1 a --require failed, 2 bad usage or input, 3 a fault of the device or system.)";

class HelpLayout : public CLI::Formatter {
 public:
  HelpLayout() {
    column_width(32);
    right_column_width(66);
    long_option_alignment_ratio(6.0F / 32);
    description_paragraph_width(98);
    enable_footer_formatting(false);
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_type_size() == 0 ? "" : " " + option->get_type_name();
  }
};

std::string dashed(const Parameter& parameter) { return fmt::format("--{}", parameter.name); }

void declare(CLI::App& program, const Command& command) {
  CLI::App* app = program.add_subcommand(std::string(command.name), std::string(command.summary));
  app->footer(fmt::format("Examples:\n{}", command.examples));
  if (!command.inputs_help.empty()) {
    app->add_option(std::string(command.inputs_name))
        ->description(std::string(command.inputs_help))
        ->expected(1, -1)
        ->allow_extra_args();
  }
  // The help has its sections in the order of their first options. A short one needs no section for the everyday ones.
  constexpr std::size_t kFewOptions = 15;
  const auto is_everyday = [&](const Parameter& parameter) {
    return command.parameters.size() > kFewOptions &&
           is_one_of(parameter.name, {"label", "positive", "score", "pred", "over", "by", "at", "prevalence", "volume",
                                      "baseline", "require", "out", "html"});
  };
  std::vector<Parameter> parameters = command.parameters;
  std::ranges::stable_partition(parameters, is_everyday);
  for (const Parameter& parameter : parameters) {
    CLI::Option* option = parameter.value.empty()
                              ? app->add_flag(dashed(parameter))->disable_flag_override()
                              : app->add_option(dashed(parameter))->type_name(std::string(parameter.value))->take_all();
    option->description(std::string(parameter.help))
        ->group(is_everyday(parameter) ? "EVERYDAY" : std::string(parameter.section));
  }
}

std::string help_advice(const CLI::App& program) {
  const auto chosen = program.get_subcommands();
  return chosen.empty() ? "scoresweep --help lists the commands"
                        : fmt::format("scoresweep {} --help lists the options", chosen.front()->get_name());
}

void refuse_leftovers(const CLI::App& program) {
  for (const std::string& word : program.remaining(true)) {
    if (word == "--") continue;
    const char* problem = word.starts_with('-')               ? "unknown option"
                          : program.get_subcommands().empty() ? "unknown command"
                                                              : "unexpected argument";
    throw InputError(fmt::format("{} \"{}\"", problem, word), help_advice(program));
  }
}

void check_values(const CLI::App& app, const Parameter& parameter, const std::vector<std::string>& values) {
  if (values.size() > 1 && !parameter.repeatable) {
    throw InputError(fmt::format("--{} is given {} times", parameter.name, values.size()), "give it once");
  }
  for (const std::string& value : values) {
    // The parser takes whatever follows an option as its value, even the next option.
    if (value.starts_with("--") && app.get_option_no_throw(value) != nullptr) {
      throw InputError(fmt::format("--{} needs a value, but is followed by {}", parameter.name, value),
                       fmt::format("write --{} {}", parameter.name, parameter.value));
    }
  }
}

Typed apply_options(const CLI::App& app, const Command& command) {
  Typed typed;
  if (!command.inputs_help.empty()) typed.inputs = app.get_option(std::string(command.inputs_name))->results();
  for (const Parameter& parameter : command.parameters) {
    const std::vector<std::string>& values = app.get_option(dashed(parameter))->results();
    if (values.empty()) continue;
    if (parameter.value.empty()) {
      parameter.apply({});
      typed.options.push_back({&parameter, {}});
    } else {
      check_values(app, parameter, values);
      for (const std::string& value : values) parameter.apply(value);
      typed.options.emplace_back(&parameter, values);
    }
  }
  return typed;
}

/// Runs the command that the arguments name, or prints the help or the version. Throws InputError for bad usage.
Exit run_command_line(std::span<const Command> commands, int argc, const char* const* argv) {
  CLI::App program(kAbout, "scoresweep");
  program.formatter(std::make_shared<HelpLayout>());
  program.allow_extras()->require_subcommand(0, 1)->footer(kExamples)->group("COMMANDS");
  program.set_help_flag("-h,--help", "Show this help");
  program.set_version_flag("--version", fmt::format("scoresweep {}", version()), "Show the version");
  for (const Command& command : commands) declare(program, command);

  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    write_standard_output(program.help());
    return Exit::done;
  } catch (const CLI::CallForVersion& call) {
    write_standard_output(fmt::format("{}\n", call.what()));
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what(), help_advice(program));
  }
  refuse_leftovers(program);

  for (const Command& command : commands) {
    const CLI::App* app = program.get_subcommand(std::string(command.name));
    if (app->parsed()) return command.run(apply_options(*app, command));
  }
  throw InputError("no command is given", "scoresweep demo shows an example, and " + help_advice(program));
}

Exit fail(Exit status, std::string_view message) {
  std::string lead = display_of(STDERR_FILENO).colour ? "\x1b[1;31merror:\x1b[0m " : "error: ";
  std::string text;
  for (const std::string_view line : split(message, '\n')) {
    text += std::exchange(lead, "       ") + printable(line) + '\n';
  }
  write_all(STDERR_FILENO, text);
  return status;
}

void prepare_process() {
  // A write that fails then returns an error, so that we clean up and say why.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // A file must not take the place of a closed standard stream. Writes to these stand-ins fail.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  // Arrow's own allocator is the faster, but it reserves a GiB of address space, which ulimit counts.
  if (address_space_left()) setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 0);
}

Exit run(int argc, const char* const* argv) {
  try {
    prepare_process();
    const std::array commands{eval_command(), classes_command(), monitor_command(),
                              demo_command(), bench_command(),   devices_command()};
    return run_command_line(commands, argc, argv);
  } catch (const InputError& error) {
    return fail(Exit::bad_input, error.what());
  } catch (const ClosedPipe&) {
    return Exit::system_fault;
  } catch (const std::bad_alloc&) {
    return fail(Exit::system_fault, "out of memory\nwith a lower --memory-limit, eval keeps more of the data on disk");
  } catch (const std::exception& error) {
    return fail(Exit::system_fault, error.what());
  }
}

}  // namespace

}  // namespace scoresweep::detail

int main(int argc, char** argv) { return static_cast<int>(scoresweep::detail::run(argc, argv)); }
