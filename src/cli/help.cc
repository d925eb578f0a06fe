#include "cli/help.h"

#include "base/program.h"
#include "cli/capture.h"
#include "cli/serve.h"
#include "report/glyphs.h"

namespace gpuplan {
namespace {

constexpr size_t kHelpWidth = 80;
constexpr size_t kHelpIndent = 32;

std::string HelpEntry(const Parameter& parameter) {
  std::string flag = "  " + SpellingOf(parameter);
  std::string entry = flag.size() + 2 > kHelpIndent ? std::exchange(flag, "") + "\n" : "";
  for (const std::string& line : Wrap(HelpOf(parameter), kHelpWidth - kHelpIndent)) {
    entry += fmt::format("{:<{}}{}\n", std::exchange(flag, ""), kHelpIndent, line);
  }
  return entry;
}

}  // namespace

std::vector<const Command*> CommandLineCommands() {
  std::vector<const Command*> commands;
  for (const Command& command : Commands()) commands.push_back(&command);
  Append(commands, {&CaptureCommand(), &ServeCommand(), &McpCommand()});
  return commands;
}

std::string SpellingOf(const Parameter& parameter) {
  const std::string letter = parameter.letter != 0 ? fmt::format("-{}, ", parameter.letter) : "";
  return std::string(Trim(fmt::format("{}--{} {}", letter, parameter.name, parameter.value_name)));
}

std::string HelpOf(const Parameter& parameter) {
  std::string help = parameter.help;
  if (!parameter.fallback.empty()) help += fmt::format(" (default {})", parameter.fallback);
  if (parameter.kind == Parameter::Kind::kRepeated) help += " (repeats)";
  if (parameter.kind == Parameter::Kind::kList) help += " (repeats, or takes commas)";
  return help;
}

std::string UsageOf(const Command& command) {
  const auto positional = std::ranges::find_if(command.parameters, &Parameter::is_positional);
  return fmt::format("{}{} [FLAGS]", command.name,
                     positional != command.parameters.end() ? " " + positional->value_name : "");
}

std::string ProgramHelp() {
  std::string help = fmt::format(
      "gpuplan answers questions about GPUs on Kubernetes. It only reads.\n\nUsage: {} COMMAND "
      "[FLAGS]\n\nCommands:\n",
      ProgramName());
  for (const Command* command : CommandLineCommands()) {
    help += fmt::format("  {:<13}{}\n", command->name, command->summary);
  }
  return help + AsInvoked(R"(
It reads the kubeconfig's current context, or the files named by -f.
Try `gpuplan serve --demo --open`, or `gpuplan COMMAND --help`.
See also `gpuplan completion --help`, and `gpuplan --version`.

Exit codes: 0 done; 1 a finding reached --fail-on; 2 bad usage or input;
3 a source or required data is missing.
)");
}

std::string CommandHelp(const Command& command, const std::vector<Parameter>& parameters) {
  std::string help =
      fmt::format("{}.\n\nUsage: {} {}\n\nExamples:\n", command.summary, ProgramName(), UsageOf(command));
  for (std::string_view example : command.examples) {
    const std::string program = ConsumePrefix(example, "gpuplan") ? ProgramName() : "";
    help += fmt::format("  {}{}\n", program, example);
  }
  std::string_view group;
  for (const Parameter& parameter : parameters) {
    if (std::exchange(group, parameter.group) != parameter.group) {
      help += fmt::format("\n{}:\n", parameter.group);
    }
    help += HelpEntry(parameter);
  }
  return help;
}

}  // namespace gpuplan
