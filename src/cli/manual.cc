#include "cli/manual.h"

#include "cli/choices.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "commands/common_parameters.h"
#include "commands/presentation.h"
#include "commands/service/call.h"
#include "mcp/tools.h"
#include "server/openapi.h"

namespace gpuplan {
namespace {

constexpr const char* kManHead = R"(.TH GPUPLAN 1 "" "gpuplan )" GPUPLAN_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
gpuplan \- answer questions about GPUs on Kubernetes
.SH SYNOPSIS
.B gpuplan
.I COMMAND
.RI [ FLAGS ]
.br
.B kubectl gpuplan
.I COMMAND
.RI [ FLAGS ]
.br
.B gpuplan completion
.BR bash | zsh | fish | kubectl
.br
.B gpuplan \-\-version
.SH DESCRIPTION
.B gpuplan
reads the kubeconfig's current context and its Prometheus, or the files named by
.BR \-f .
It changes nothing in a cluster.
.B \-\-demo
runs any command on a sample fleet.
)";

constexpr const char* kManFoot = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
A finding reached
.BR \-\-fail\-on .
.TP
.B 2
Bad usage or input.
.TP
.B 3
A source or required data is missing.
.SH ENVIRONMENT
.TP
.B KUBECONFIG
The kubeconfig files, merged as kubectl does.
.TP
.BR LC_ALL ", " LC_MESSAGES ", " LANG
The language of reports, unless
.B \-\-lang
is given.
.TP
.BR NO_COLOR ", " COLUMNS
The colours and the width of tables.
.TP
.B DCE_TOKEN
The token for
.BR \-\-dce .
.SH SEE ALSO
.BR kubectl (1).
The manual begins at
.I share/gpuplan/README.md
under the prefix of the installation.
)";

// One line of text. Hyphens and quotes stay ASCII, so that what is copied from the page runs.
std::string Roff(std::string_view text) {
  static const std::map<char, const char*> kEscapes = {{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},
                                                       {'"', "\\(dq"}, {'`', "\\(ga"}, {'~', "\\(ti"},
                                                       {'^', "\\(ha"}};
  std::string line = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    const auto escape = kEscapes.find(c);
    line += escape != kEscapes.end() ? escape->second : std::string(1, c);
  }
  return line;
}

std::string RoffFlags(const std::vector<Parameter>& parameters) {
  std::string text;
  std::string_view group;
  for (const Parameter& parameter : parameters) {
    if (std::exchange(group, parameter.group) != parameter.group) {
      text += fmt::format(".PP\n{}:\n", Roff(group));
    }
    text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", Roff(SpellingOf(parameter)), Roff(HelpOf(parameter)));
  }
  return text;
}

// Those that differ between commands.
std::vector<Parameter> OwnParameters(const Command& command) {
  std::vector<Parameter> parameters = command.parameters;
  Append(parameters, PagingParameters(command));
  return parameters;
}

Json DescribeParameters(const Command& command, const std::vector<Parameter>& parameters) {
  return Json::ArrayOf(parameters, [&](const Parameter& parameter) {
    return Json::Object{{"name", parameter.name},
                        {"remoteName", CamelCase(parameter.name)},
                        {"spelling", SpellingOf(parameter)},
                        {"value", parameter.value_name},
                        {"help", HelpOf(parameter)},
                        {"group", parameter.group},
                        {"choices", Json::ArrayOf(ChoicesOf(command, parameter))},
                        {"isContent", parameter.is_content}};
  });
}

Json DescribeCommand(const Command* command) {
  Json::Object described = {{"name", command->name},
                            {"summary", command->summary},
                            {"usage", UsageOf(*command)},
                            {"examples", Json::ArrayOf(command->examples)},
                            {"flags", DescribeParameters(*command, OwnParameters(*command))}};
  if (command->run == nullptr) return described;
  described.emplace_back("kind", command->kind);
  described.emplace_back("route", "/api/v1/" + RouteOf(*command));
  described.emplace_back("parameters", DescribeParameters(*command, ApiParameters(*command)));
  return described;
}

}  // namespace

std::string ManPage() {
  std::string page = std::string(kManHead) + ".SH COMMANDS\n";
  std::vector<std::string> without_result;
  for (const Command* command : CommandLineCommands()) {
    page += fmt::format(".SS gpuplan {}\n{}.\n.PP\n.RS 4\n", Roff(UsageOf(*command)), Roff(command->summary));
    for (const std::string& example : command->examples) page += Roff(example) + "\n.br\n";
    page += ".RE\n" + RoffFlags(OwnParameters(*command));
    if (command->run == nullptr) without_result.push_back(command->name);
  }
  page += fmt::format(
      ".SH SHARED FLAGS\nEvery command takes these, except that {} take none of the first group.\n",
      Roff(Join(without_result, ", ")));
  return page + RoffFlags(SharedParameters()) + kManFoot;
}

Json DescribeProgram() {
  return Json::Object{{"version", GPUPLAN_VERSION},
                      {"commands", Json::ArrayOf(CommandLineCommands(), DescribeCommand)},
                      {"sharedFlags", DescribeParameters({}, SharedParameters())},
                      {"tools", ListTools({})}};
}

}  // namespace gpuplan
