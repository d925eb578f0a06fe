#include "commands/command.h"

#include "commands/assess/views.h"
#include "commands/common_parameters.h"
#include "report/glyphs.h"

namespace gpuplan {
namespace {

Result<std::string> ParseIntent(std::string_view text) {
  if (text.empty() || text == "training" || text == "inference") return std::string(text);
  return BadInput(fmt::format("unknown value \"{}\"", Excerpt(text)), "Choose from: training, inference.");
}

std::string RecipeCommand(const AssessReport& report) {
  const aicr::Identity& identity = report.assessment.identity;
  std::string command = "aicr recipe";
  for (const auto& [flag, value] : {std::pair("service", identity.provider.service),
                                    {"accelerator", identity.accelerator},
                                    {"os", identity.os_family},
                                    {"intent", report.intent},
                                    {"snapshot", report.snapshot->location}}) {
    if (!value.empty()) command += fmt::format(" --{} {}", flag, ShellQuote(value));
  }
  return command;
}

// The reading of that name, else all those under it.
Result<aicr::Entries> ReadingsAt(const aicr::Snapshot& snapshot, const std::string& path) {
  aicr::Entries under;
  std::vector<std::string> near = Keys(snapshot.sections);
  for (const auto& [section, entries] : snapshot.sections) {
    if (!section.starts_with(path) && !path.starts_with(section)) continue;
    for (const auto& [key, value] : entries) {
      std::string whole = fmt::format("{}.{}", section, key);
      if (whole == path) return aicr::Entries{{whole, value}};
      if (whole.starts_with(path) &&
          (Contains("./", whole.substr(path.size(), 1)) || Contains("./", path.substr(path.size() - 1)))) {
        under.emplace(whole, value);
      }
      near.push_back(std::move(whole));
    }
  }
  if (!under.empty()) return under;
  return BadInput(fmt::format("--path: {} has nothing at \"{}\"", snapshot.name, Excerpt(path, 200)),
                  Suggest(path, near));
}

// One reading is printed bare, for scripts.
std::string ReadingsText(const aicr::Entries& readings, const std::string& path) {
  if (const std::string* only = FindOrNull(readings, path)) {
    return Printable(ReplaceAll(*only, "\t", " ")) + "\n";
  }
  return ToYamlText(Json::Object(readings.begin(), readings.end()));
}

// A report is about one cluster.
AssessReport ChooseSubject(const std::vector<AssessedState>& states, Notes& notes) {
  std::vector<std::string> others;
  for (const AssessedState& state : states) {
    for (const SharedSnapshot& cluster : state.clusters) {
      others.push_back(state.clusters.size() > 1 ? cluster->name : state.name);
    }
  }
  AssessReport report{others.front(), states.front().clusters.front()};
  others.erase(others.begin());
  if (!others.empty()) notes.Chose("assess.chose", {{"name", report.name}, {"others", JoinSome(others)}});
  return report;
}

Result<Answer> RunAssess(const Request& request) {
  ASSIGN_OR_RETURN(const std::string intent, request.values.Parse("intent", ParseIntent));
  Notes notes;
  ASSIGN_OR_RETURN(const AssessedStates loaded, LoadAssessedStates(request, false, notes));
  AssessReport made = ChooseSubject(loaded.states, notes);
  const std::string path = request.values.Text("path");
  Notes unheard;
  made.assessment = aicr::Assess(*made.snapshot, path.empty() ? notes : unheard);
  made.intent = intent;
  made.recipe = RecipeCommand(made);
  if (!path.empty()) {
    ASSIGN_OR_RETURN(made.readings, ReadingsAt(*made.snapshot, path));
  }

  const auto report = std::make_shared<const AssessReport>(std::move(made));
  Answer answer{.fleet = loaded.fleet,
                .notes = notes.Take(),
                .findings = report->assessment.flags,
                .json = [=] { return AssessJson(*report); },
                .document = [=](const View& shown) { return AssessDocument(*report, shown); },
                .table = [=] { return AssessTable(*report); }};
  if (report->readings && request.reads_files) {
    answer.manifests = [text = ReadingsText(*report->readings, path)] { return text; };
  }
  return answer;
}

}  // namespace

Command AssessCommand() {
  std::vector<Parameter> parameters =
      InGroup("Assessment", {SnapshotParameter(false),
                             {.name = "intent",
                              .value_name = "training|inference",
                              .help = "For the `aicr recipe` command",
                              .remote = true},
                             {.name = "path",
                              .value_name = "PATH",
                              .help = "Print only this reading or section, such as GPU.smi.driver or OS.grub",
                              .remote = true},
                             TitleParameter(false)});
  Append(parameters, FilterParameters({"cluster"}));
  return {
      .name = "assess",
      .kind = "Assessment",
      .summary = "What a cluster or its AICR snapshot is, and what is amiss",
      .examples = {"gpuplan assess --demo", "gpuplan assess snapshot.yaml --intent training --out report.md",
                   "gpuplan assess cm://gpu-operator/aicr-snapshot --path OS.grub"},
      .parameters = std::move(parameters),
      .long_lists = {"nodes", "groups", "readings"},
      .outline = AssessOutline(),
      .run = RunAssess,
      .is_answered_ahead = false};
}

}  // namespace gpuplan
