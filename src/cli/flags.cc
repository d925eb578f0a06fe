#include "cli/flags.h"

#include <CLI/CLI.hpp>

#include "cli/completion.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "commands/common_parameters.h"
#include "commands/presentation.h"

namespace gpuplan {

using Kind = Parameter::Kind;

std::vector<Parameter> ParametersOf(const Command& command) {
  std::vector<Parameter> parameters = command.parameters;
  if (command.run == nullptr) {
    Append(parameters, SourceParameters());
    return parameters;
  }
  Append(
      parameters,
      InGroup("Output",
              {
                  {.name = "output",
                   .value_name = "FORMAT",
                   .help = "table, json, yaml, markdown, csv or html",
                   .fallback = "table",
                   .letter = 'o'},
                  {.name = "out",
                   .value_name = "PATH",
                   .help = "Write to this file; without -o, its extension picks the format"},
                  {.name = "details", .help = "Show the whole report in the terminal", .kind = Kind::kSwitch},
                  {.name = "fail-on",
                   .value_name = "SEVERITY",
                   .help = "Exit with 1 if a finding is watch, risk or critical, or worse"},
                  LanguageParameter("Of what people read; by default the locale's"),
                  StrictParameter(),
              }));
  Append(parameters, PagingParameters(command));
  Append(parameters, SourceParameters());
  return parameters;
}

std::vector<Parameter> SharedParameters() { return ParametersOf({.run = Commands().front().run}); }

namespace {

Failure UnknownArgument(const std::string& argument, const Command& command,
                        const std::vector<Parameter>& parameters) {
  const std::string see_help = fmt::format("See `gpuplan {} --help`.", command.name);
  // A stray word may be a credential that lost its flag, so it is not repeated.
  if (!argument.starts_with('-')) {
    return BadInput(fmt::format("{} takes only flags, and was given a bare word", command.name),
                    "A file goes after -f. " + see_help);
  }
  const std::string flag = argument.substr(0, argument.find('='));
  std::vector<std::string> flags;
  flags.reserve(parameters.size());
  for (const Parameter& parameter : parameters) flags.push_back("--" + parameter.name);
  const std::string suggestion = Suggest(flag, flags);
  return BadInput(fmt::format("{} has no flag {}", command.name, flag),
                  suggestion.ends_with('?') ? suggestion : see_help);
}

Failure TooManyFiles(const Command& command, size_t count) {
  return BadInput(fmt::format("{} takes one file, and was given {}", command.name, count),
                  "Run it once for each, and put a path with spaces in quotes.");
}

// As with kubectl, KIND NAME is the same as KIND/NAME.
Result<NameMap<std::vector<std::string>>> PositionalIn(const std::vector<std::string>& words,
                                                       const Command& command,
                                                       const std::vector<Parameter>& parameters) {
  if (words.empty()) return {};
  const auto flag = std::ranges::find_if(
      words, [](const std::string& word) { return word.starts_with('-') && word != "-"; });
  const auto positional = std::ranges::find_if(parameters, &Parameter::is_positional);
  if (positional == parameters.end()) return UnknownArgument(words.front(), command, parameters);
  if (flag != words.end()) return UnknownArgument(*flag, command, parameters);
  if (positional->kind == Kind::kRepeated) {
    return NameMap<std::vector<std::string>>{{positional->name, words}};
  }
  if (positional->is_content && words.size() > 1) return TooManyFiles(command, words.size());
  return NameMap<std::vector<std::string>>{{positional->name, {Join(words, "/")}}};
}

// Most commands take their files after -f, so a trace, series or profile there is meant as the argument.
Status MoveClaimedFiles(const Command& command, NameMap<std::vector<std::string>>& given) {
  const auto claimant = std::ranges::find_if(
      command.parameters, [](const Parameter& each) { return each.claims_file != nullptr; });
  if (claimant == command.parameters.end() || !given.contains("file")) return Ok();
  const std::vector<std::string> paths = std::move(given.extract("file").mapped());
  for (const std::string& path : paths) {
    given[claimant->claims_file(path) ? claimant->name : "file"].push_back(path);
  }
  const std::vector<std::string>* claimed = FindOrNull(given, claimant->name);
  const bool is_too_many = claimed != nullptr && claimed->size() > 1 && claimant->kind != Kind::kRepeated;
  return is_too_many ? TooManyFiles(command, claimed->size()) : Ok();
}

Result<Values> ParseFlags(const Command& command, const std::vector<Parameter>& parameters,
                          std::vector<std::string> arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<CLI::Option*> options;
  for (const Parameter& parameter : parameters) {
    const std::string names = parameter.letter != 0
                                  ? fmt::format("-{},--{}", parameter.letter, parameter.name)
                                  : "--" + parameter.name;
    options.push_back(parameter.kind == Kind::kSwitch ? app.add_flag(names)
                                                      : app.add_option(names)->take_all());
  }
  try {
    std::ranges::reverse(arguments);  // CLI11 takes them from the back.
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    const std::string_view what = error.what();
    return BadInput(fmt::format("{} needs a value", what.substr(0, what.find(':'))),
                    fmt::format("See `gpuplan {} --help`.", command.name));
  }
  ASSIGN_OR_RETURN(auto given, PositionalIn(app.remaining(), command, parameters));
  for (size_t i = 0; i < parameters.size(); ++i) {
    const std::vector<std::string>& results = options[i]->results();
    if (results.empty()) continue;
    if (parameters[i].kind != Kind::kSwitch) {
      if (Has(results, "")) {
        return BadInput(fmt::format("--{} is empty", parameters[i].name),
                        "Check the variable that it came from.");
      }
      Append(given[parameters[i].name], results);
    } else if (results.back() == "true") {
      given[parameters[i].name] = {};
    } else if (results.back() != "false") {
      return BadInput(fmt::format("--{} takes no value", parameters[i].name),
                      "Give it alone, or leave it out.");
    }
  }
  RETURN_IF_ERROR(MoveClaimedFiles(command, given));
  return Values(parameters, std::move(given));
}

// The words that read nothing. Those with underscores are for the shells, the installer and the docs.
Result<std::optional<std::string>> AboutTheProgram(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return std::nullopt;
  const std::string& word = arguments.front();
  const std::vector<std::string> rest(arguments.begin() + 1, arguments.end());
  if (word == "--version" || word == "version") return "gpuplan " GPUPLAN_VERSION "\n";
  if (word == "__complete") return Complete(rest);
  if (word == "__man") return ManPage();
  if (word == "__describe") return ToJsonText(DescribeProgram()) + "\n";
  if (word == "help" && Has(rest, "completion")) return CompletionHelp();
  if (word != "completion") return std::nullopt;
  if (Has(rest, "--help") || Has(rest, "-h")) return CompletionHelp();
  ASSIGN_OR_RETURN(std::string script, CompletionScript(rest));
  return script;
}

// Makes one argument of a command such as `plan alerts`.
Status JoinCommandWords(const std::vector<std::string>& names, bool wants_help,
                        std::vector<std::string>& arguments) {
  for (auto word = arguments.begin(); word != arguments.end() && !Has(names, *word); ++word) {
    std::vector<std::string> meant;
    std::ranges::copy_if(names, std::back_inserter(meant),
                         [&](const std::string& name) { return name.starts_with(*word + " "); });
    if (meant.empty()) continue;
    if (word + 1 != arguments.end() && Has(meant, *word + " " + word[1])) {
      *word += " " + word[1];
      arguments.erase(word + 1);
      return Ok();
    }
    if (word == arguments.begin() && !wants_help) {
      return BadInput(fmt::format("{} needs a second word", *word),
                      fmt::format("Choose from: {}.", Join(meant, ", ")));
    }
  }
  return Ok();
}

}  // namespace

Result<Invocation> ParseCommandLine(std::vector<std::string> arguments) {
  std::vector<std::string> names;
  for (const Command* command : CommandLineCommands()) names.push_back(command->name);
  ASSIGN_OR_RETURN(const std::optional<std::string> about, AboutTheProgram(arguments));
  if (about) return Invocation{.text = *about};
  const bool wants_help =
      arguments.empty() || arguments[0] == "help" || Has(arguments, "--help") || Has(arguments, "-h");

  RETURN_IF_ERROR(JoinCommandWords(names, wants_help, arguments));

  // As with kubectl, flags may come before the command.
  const bool starts_with_word = !wants_help && !arguments[0].starts_with('-');
  const auto word = std::find_first_of(arguments.begin(), arguments.end(), names.begin(), names.end());
  if (starts_with_word && word != arguments.begin()) {
    return BadInput(fmt::format("unknown command \"{}\"", Excerpt(arguments[0])),
                    Suggest(arguments[0], names));
  }
  if (word == arguments.end()) {
    return wants_help ? Result<Invocation>({.text = ProgramHelp()})
                      : BadInput("no command was given", fmt::format("Choose from: {}.", Join(names, ", ")));
  }
  const Command& command =
      *CommandLineCommands()[static_cast<size_t>(std::ranges::find(names, *word) - names.begin())];
  const std::vector<Parameter> parameters = ParametersOf(command);
  if (wants_help) return Invocation{.text = CommandHelp(command, parameters)};
  arguments.erase(word);
  ASSIGN_OR_RETURN(Values values, ParseFlags(command, parameters, std::move(arguments)));
  return Invocation{&command, std::move(values)};
}

}  // namespace gpuplan
