#include "commands/command.h"

#include "commands/common_parameters.h"
#include "commands/diff/views.h"

namespace gpuplan {
namespace {

constexpr size_t kMostStates = 50;

// Captures of several clusters are paired by the clusters' names.
std::vector<aicr::Difference> CompareStates(const std::vector<AssessedState>& states) {
  const bool by_name =
      std::ranges::any_of(states, [](const auto& state) { return state.clusters.size() > 1; });
  NameMap<std::vector<const aicr::Snapshot*>> clusters;
  for (size_t i = 0; i < states.size(); ++i) {
    for (const SharedSnapshot& cluster : states[i].clusters) {
      clusters.try_emplace(by_name ? cluster->name : "", states.size()).first->second[i] = cluster.get();
    }
  }
  std::vector<aicr::Difference> all;
  for (const auto& [name, sides] : clusters) {
    const size_t first = all.size();
    if (Has(sides, nullptr)) {
      all.push_back({.path = "cluster", .area = aicr::Area::kSummary, .severity = Severity::kRisk});
      for (const aicr::Snapshot* side : sides) {
        all.back().values.push_back(side != nullptr ? std::optional(name) : std::nullopt);
      }
    } else {
      Append(all, aicr::Compare(sides));
    }
    for (size_t i = first; i < all.size(); ++i) all[i].cluster = name;
  }
  aicr::SortBySignificance(all);
  return all;
}

Finding DriftFinding(const aicr::Difference& difference, const std::vector<AssessedState>& states) {
  constexpr size_t kLongestValue = 120;
  std::vector<std::string> sides;
  sides.reserve(states.size());
  for (size_t i = 0; i < states.size(); ++i) {
    sides.push_back(
        fmt::format("{}: {}", states[i].name, Excerpt(difference.values[i].value_or("-"), kLongestValue)));
  }
  const std::string subject =
      difference.cluster.empty() ? difference.path : difference.cluster + "/" + difference.path;
  const bool is_summary = difference.area == aicr::Area::kSummary;
  return {"drift",
          difference.severity,
          subject,
          {is_summary ? Argument("name", Term{"about." + difference.path}) : Argument("name", subject),
           {"values", Join(sides, "; ")},
           {"subject", subject}}};
}

void NoteWhatIsCompared(const std::vector<AssessedState>& states, Notes& notes) {
  const aicr::Snapshot& first = *states.front().clusters.front();
  const auto differs_in = [&](auto member) {
    return std::ranges::any_of(
        states, [&](const auto& state) { return (*state.clusters.front()).*member != first.*member; });
  };
  if (differs_in(&aicr::Snapshot::is_from_objects)) {
    notes.Warn("diff.mixed");
  } else if (differs_in(&aicr::Snapshot::source_node)) {
    notes.Assume("diff.other-nodes");
  }
}

Result<Answer> RunDiff(const Request& request) {
  Notes notes;
  ASSIGN_OR_RETURN(AssessedStates loaded, LoadAssessedStates(request, true, notes));
  if (request.values.Given("snapshot") && loaded.states.size() < 2) {
    return BadInput("there is only one snapshot or capture, and nothing to compare it with",
                    "Give two or more, the oldest first.");
  }
  if (loaded.states.size() > kMostStates) {
    return BadInput(fmt::format("there are more than {} to compare", kMostStates), "Give fewer at a time.");
  }
  DiffReport made{.states = std::move(loaded.states), .shows_counters = request.values.Given("counters")};
  NoteWhatIsCompared(made.states, notes);
  std::vector<Finding> findings;
  for (aicr::Difference& difference : CompareStates(made.states)) {
    if (difference.area != aicr::Area::kSummary) ++made.readings.at(static_cast<size_t>(difference.How()));
    if (difference.IsDrift()) findings.push_back(DriftFinding(difference, made.states));
    const bool is_counter = difference.excuse == aicr::Excuse::kCounter;
    made.counters += is_counter ? 1 : 0;
    if (!is_counter || made.shows_counters) made.differences.push_back(std::move(difference));
  }
  made.meaningful = std::ssize(findings);

  const auto report = std::make_shared<const DiffReport>(std::move(made));
  Answer answer{.fleet = loaded.fleet,
                .notes = notes.Take(),
                .findings = std::move(findings),
                .json = [=] { return DiffJson(*report); },
                .document = [=](const View& shown) { return DiffDocument(*report, shown); },
                .table = [=] { return DiffTable(*report); }};
  if (report->states.size() < 2) answer.unjudged = {{"diff.only-one"}, {"diff.only-one-remedy"}};
  return answer;
}

}  // namespace

Command DiffCommand() {
  std::vector<Parameter> parameters =
      InGroup("Comparison", {SnapshotParameter(true),
                             {.name = "counters",
                              .help = "Also show the counters and timestamps that always move",
                              .kind = Parameter::Kind::kSwitch,
                              .remote = true},
                             TitleParameter(true)});
  Append(parameters, FilterParameters({"cluster"}));
  return {.name = "diff",
          .kind = "Diff",
          .summary = "What differs between snapshots, captures or clusters",
          .examples = {"gpuplan diff --demo", "gpuplan diff last-week.yaml today.yaml --fail-on risk",
                       "gpuplan diff monday.capture friday.capture"},
          .parameters = std::move(parameters),
          .long_lists = {"changes", "findings"},
          .outline = DiffOutline(),
          .run = RunDiff,
          .is_answered_ahead = false};
}

}  // namespace gpuplan
