#include <unistd.h>

#include <csignal>
#include <exception>

#include "base/program.h"
#include "cli/capture.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "cli/serve.h"
#include "commands/common_parameters.h"
#include "commands/outcome.h"
#include "sources/files/file.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

enum class ExitCode { kDone = 0, kFindingReached = 1, kBadInput = 2, kUnavailable = 3 };

Result<OutputFormat> FormatFrom(const Values& values) {
  if (!values.Given("output")) {
    const std::string path = values.Text("out");
    const std::string extension = path.substr(path.rfind('.') + 1);
    if (extension == "md") return OutputFormat::kMarkdown;
    return ParseName<OutputFormat>(extension == "yml" ? "yaml" : extension).value_or(OutputFormat::kTable);
  }
  return values.Parse("output", ParseName<OutputFormat>);
}

Result<Severity> ParseFailOn(std::string_view text) {
  Result<Severity> severity = ParseName<Severity>(text);
  if (severity && *severity != Severity::kNormal) return severity;
  return BadInput(fmt::format("unknown value \"{}\"", Excerpt(text)), "Choose from: watch, risk, critical.");
}

// As POSIX says, the first of these variables that is set decides.
Result<Language> LanguageFrom(const Values& values) {
  if (values.Given("lang")) return values.Parse("lang", ParseName<Language>);
  for (const char* name : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
    const std::string locale = Environment(name);
    if (!locale.empty()) {
      return ParseName<Language>(locale.substr(0, locale.find_first_of("_-.@"))).value_or(Language::kEnglish);
    }
  }
  return Language::kEnglish;
}

Result<ExitCode> RunCommand(const Command& command, const Values& values, const SourceOptions& options,
                            const Settings& settings) {
  ASSIGN_OR_RETURN(const OutputFormat format, FormatFrom(values));
  std::optional<Severity> fail_on;
  if (values.Given("fail-on")) {
    ASSIGN_OR_RETURN(fail_on, values.Parse("fail-on", ParseFailOn));
  }
  const bool to_file = values.Given("out") && values.Text("out") != "-";
  Presentation presentation{.format = format,
                            .terminal = to_file ? Terminal() : TerminalOf(STDOUT_FILENO),
                            .details = values.Given("details")};
  ASSIGN_OR_RETURN(presentation.language, LanguageFrom(values));
  ASSIGN_OR_RETURN(presentation.page, PageFrom(command, values));
  const auto load = [&](const Needs& needs) { return LoadFleet(options, settings, needs); };
  ASSIGN_OR_RETURN(const Outcome outcome,
                   Outcome::Of(command, {values, settings, load, values.Repeat(SourceParameters()),
                                         options.progress, true, &options}));

  for (const Content& file : outcome.answer.files_to_save) {
    RETURN_IF_ERROR(WriteWholeFile(file.name, file.text));
  }
  const std::string text = outcome.Render(presentation);
  const LanguageScope scope(presentation.language);
  const WordedNotes notes = outcome.WordNotes();
  PrintNotes("note", notes.choices);
  RETURN_IF_ERROR(to_file ? WriteWholeFile(values.Text("out"), text) : WriteToStdout(text));
  PrintNotes("warning", notes.warnings);

  if (const std::optional<Unjudged>& why = outcome.answer.unjudged) {
    return Unavailable(Say(why->cause), Say(why->remedy));
  }
  if (values.Given("strict") && !outcome.complete) return NotComplete();
  const auto reaches = [&](const Finding& finding) { return fail_on && finding.severity >= *fail_on; };
  return std::ranges::any_of(outcome.answer.findings, reaches) ? ExitCode::kFindingReached : ExitCode::kDone;
}

Result<ExitCode> Dispatch(const Command& command, const Values& values) {
  ASSIGN_OR_RETURN(const Settings settings,
                   values.Given("config") ? ReadSettingsFile(values.Text("config")) : Settings());
  ASSIGN_OR_RETURN(SourceOptions options, SourceOptionsFrom(values));
  const bool reads_stdin =
      std::ranges::any_of(options.files, [](const auto& entry) { return Has(entry.second, "-"); });
  options.may_prompt = isatty(STDIN_FILENO) != 0 && !reads_stdin;
  ProgressLine progress;
  options.progress = [&](const std::string& cluster, const std::string& doing) {
    progress.Update(cluster, doing);
  };
  if (command.run != nullptr) return RunCommand(command, values, options, settings);
  const auto run = &command == &ServeCommand() ? RunServe : (&command == &McpCommand() ? RunMcp : RunCapture);
  RETURN_IF_ERROR(run(values, options, settings));
  return ExitCode::kDone;
}

Result<ExitCode> Run(std::vector<std::string> arguments) {
  ASSIGN_OR_RETURN(const Invocation invocation, ParseCommandLine(std::move(arguments)));
  if (invocation.values) return Dispatch(*invocation.command, *invocation.values);
  RETURN_IF_ERROR(WriteToStdout(invocation.text));
  return ExitCode::kDone;
}

ExitCode Main(std::vector<std::string> arguments) {
  Result<ExitCode> result;
  try {
    result = Run(std::move(arguments));
  } catch (const std::bad_alloc&) {
    result = BadInput("out of memory", "Read fewer clusters or smaller files at a time.");
  }
  if (result) return *result;
  PrintError(result.error());
  return result.error().kind == Error::Kind::kBadInput ? ExitCode::kBadInput : ExitCode::kUnavailable;
}

}  // namespace
}  // namespace gpuplan

int main(int argc, char** argv) {
  // A closed pipe or a full quota must come back as an error, so that a temporary file is removed.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  if (argc == 0) return static_cast<int>(gpuplan::Main({}));
  gpuplan::SetProgramPath(argv[0]);
  return static_cast<int>(gpuplan::Main({argv + 1, argv + argc}));
}
