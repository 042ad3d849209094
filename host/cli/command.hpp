// What a command declares about itself. Only main.cpp knows how that is parsed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <scoresweep/request.hpp>

namespace scoresweep::detail {

enum class Exit : std::uint8_t { done = 0, gate_failed = 1, bad_input = 2, system_fault = 3 };

/// An option, bound to what it fills.
struct Parameter {
  std::string_view section;  ///< its heading in the help
  std::string_view name;
  std::string_view value;
  std::string_view help;
  bool repeatable;
  std::function<void(std::string_view typed)> apply;
};

/// The command line as it was typed.
struct Typed {
  std::vector<std::string> inputs;
  std::vector<std::pair<const Parameter*, std::vector<std::string>>> options;  ///< a flag has no values
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;
  std::string_view inputs_help{};  ///< empty if it reads no files
  std::string_view inputs_name = "FILE";
  std::vector<Parameter> parameters{};
  std::function<Exit(const Typed&)> run{};  ///< called once every option has been applied

  /// `target` must live as long as `run` does.
  template <class Target>
  void accept(std::string_view section, std::type_identity_t<std::span<const Option<Target>>> options, Target& target) {
    for (const Option<Target>& option : options) {
      parameters.push_back({section, option.name, option.value, option.help, option.repeatable,
                            [&target, apply = option.apply](std::string_view typed) { apply(target, typed); }});
    }
  }
};

Command eval_command();
Command classes_command();
Command monitor_command();
Command demo_command();
Command bench_command();
Command devices_command();

}  // namespace scoresweep::detail
