#include "mcp/tools.h"

#include <set>

#include "commands/common_parameters.h"
#include "formats/text/encodings.h"
#include "sources/files/dumps.h"

namespace gpuplan {
namespace {

constexpr size_t kUsualLimit = 10;
constexpr size_t kMostItems = 200;
constexpr size_t kMostNestedItems = 20;
constexpr size_t kLongestSummary = 4000;

std::string ToolName(const Command& command) { return ReplaceAll(command.name, " ", "_"); }

std::vector<Parameter> ToolParameters(const Command& command, const McpSession::Options& options) {
  std::vector<Parameter> parameters = RemoteParameters(command);
  if (const auto limit = std::ranges::find(parameters, "limit", &Parameter::name);
      limit != parameters.end()) {
    limit->help += fmt::format(": {} by default, and at most {}", kUsualLimit, kMostItems);
  }
  if (options.allowed_folders.empty()) return parameters;
  parameters.push_back({.name = "file",
                        .value_name = "[CLUSTER=]PATH",
                        .help = "Dumps, scrapes or captures to read in place of the clusters, under " +
                                Join(options.allowed_folders, " or "),
                        .kind = Parameter::Kind::kRepeated});
  return parameters;
}

Result<std::shared_ptr<const Outcome>> AskOfFiles(const Command& command, const Values& values,
                                                  const Settings& settings,
                                                  const McpSession::Options& options) {
  SourceOptions sources{.only_clusters = values.All("cluster")};
  ASSIGN_OR_RETURN(sources.files, FilesFrom(values));
  for (auto& [cluster, paths] : sources.files) {
    for (std::string& path : paths) {
      ASSIGN_OR_RETURN(path, ResolveUnder(options.allowed_folders, path));
    }
  }
  const auto load = [&](const Needs& needs) { return LoadFleet(sources, settings, needs); };
  ASSIGN_OR_RETURN(Outcome outcome,
                   Outcome::Of(command, {values, settings, load, values.Repeat(SourceParameters())}));
  return std::make_shared<const Outcome>(std::move(outcome));
}

Json TextContent(std::string text) { return Json::Object{{"type", "text"}, {"text", std::move(text)}}; }

// The report's first screen, and its warnings.
std::string SummaryOf(const Outcome& outcome) {
  std::string text = outcome.Render({.terminal = {.width = 120}});
  if (outcome.answer.manifests) {
    text = "The manifests are under `manifests` in the JSON, for the user to review and apply.\n";
  }
  if (text.size() > kLongestSummary) {
    text = text.substr(0, text.rfind('\n', kLongestSummary)) +
           "\n[cut: the JSON has the rest, a page at a time]\n";
  }
  for (const std::string& warning : outcome.WordNotes().warnings) {
    text += fmt::format("Warning: {}\n", warning);
  }
  return text;
}

// With its lists written out, so that it no longer points into the outcome. Paging does not reach the lists
// of objects within a list's items, so those are cut here, and their paths added to `cut`.
Json Detached(const Json& json, const std::string& path, std::set<std::string>& cut) {
  if (json.Length()) {
    const bool may_cut = Contains(path, "[]") && !path.starts_with("manifests");
    Json::Array elements;
    json.ForEachElement([&](const Json& element) {
      if (may_cut && elements.size() >= kMostNestedItems && element.If<Json::Object>() != nullptr) {
        cut.insert(path);
      } else {
        elements.push_back(Detached(element, path + "[]", cut));
      }
    });
    return elements;
  }
  const auto* object = json.If<Json::Object>();
  if (object == nullptr) return json;
  Json::Object members;
  for (const auto& [key, value] : *object) {
    // A list in the form of a map by name.
    if (path.ends_with("[].workloads") && members.size() >= kMostNestedItems) {
      cut.insert(path);
      break;
    }
    members.emplace_back(key, Detached(value, path.empty() ? key : fmt::format("{}.{}", path, key), cut));
  }
  if (path.empty() && !cut.empty()) members.emplace_back("cutShort", Json::ArrayOf(cut));
  return members;
}

Json KeptSmall(const Json& result) {
  std::set<std::string> cut;
  return Detached(result, "", cut);
}

Result<Json> RunTool(const Command& command, JsonView arguments, Service& service,
                     const McpSession::Options& options) {
  const std::vector<Parameter> parameters = ToolParameters(command, options);
  ASSIGN_OR_RETURN(const Given given, GivenIn(arguments));
  ASSIGN_OR_RETURN(Given flags, CheckGiven(parameters, given));
  if (!command.long_lists.empty()) flags.try_emplace("limit", std::vector{std::to_string(kUsualLimit)});
  const Values values(parameters, flags);
  ASSIGN_OR_RETURN(const std::optional<Page> page, PageFrom(command, values));
  if (page && page->limit > kMostItems) {
    return BadInput("limit: it is too high", fmt::format("Ask for at most {}, and use offset.", kMostItems));
  }

  if (options.refreshes && !values.Given("file")) service.RefreshIfDue();
  ASSIGN_OR_RETURN(const auto outcome, values.Given("file")
                                           ? AskOfFiles(command, values, service.Options().settings, options)
                                           : service.Ask(command, flags, options.viewer));
  Json result = KeptSmall(outcome->ToJson(page));
  // Some clients show a model only the content.
  return Json::Object{
      {"content", Json::Array{TextContent(SummaryOf(*outcome)), TextContent(ToJsonText(result, 0))}},
      {"structuredContent", result},
      {"isError", false}};
}

}  // namespace

Json ListTools(const McpSession::Options& options) {
  return Json::ArrayOf(Commands(), [&](const Command& command) {
    return Json::Object{{"name", ToolName(command)},
                        {"title", "gpuplan " + command.name},
                        {"description", command.summary + "."},
                        {"inputSchema", ParametersSchema(ToolParameters(command, options))},
                        {"outputSchema", ResultSchema(command)},
                        {"annotations", Json::Object{{"readOnlyHint", true},
                                                     {"destructiveHint", false},
                                                     {"idempotentHint", true},
                                                     {"openWorldHint", false}}}};
  });
}

Result<const Command*> FindTool(std::string_view name) {
  std::vector<std::string> names;
  for (const Command& command : Commands()) {
    if (names.emplace_back(ToolName(command)) == name) return &command;
  }
  return BadInput(fmt::format("There is no tool \"{}\"", Excerpt(name)), Suggest(name, names));
}

Json CallTool(const Command& command, JsonView arguments, Service& service,
              const McpSession::Options& options) {
  Result<Json> result = RunTool(command, arguments, service, options);
  if (result) return *std::move(result);
  const Error error = InRemoteTerms(result.error(), ToolParameters(command, options));
  return Json::Object{
      {"content", Json::Array{TextContent(fmt::format("{}. {}", error.message, error.remedy))}},
      {"isError", true}};
}

}  // namespace gpuplan
