#include "commands/assess/subjects.h"

#include "analysis/assess/from_cluster.h"
#include "base/limits.h"
#include "fleet/join.h"
#include "sources/choose.h"
#include "sources/files/dumps.h"
#include "sources/snapshots.h"

namespace gpuplan {
namespace {

SharedSnapshot Shared(aicr::Snapshot snapshot) {
  return std::make_shared<const aicr::Snapshot>(std::move(snapshot));
}

Result<AssessedState> StateOfCapture(Capture& capture, const std::string& name, const Request& request) {
  const std::vector<std::string> only = request.values.All("cluster");
  AssessedState state{name};
  std::vector<std::string> names;
  for (ClusterInputs& inputs : capture.clusters) {
    names.push_back(inputs.name);
    if (!only.empty() && !Has(only, inputs.name)) continue;
    inputs.objects.Normalize();
    Notes unheard;  // They are about who holds the GPUs.
    const Cluster cluster = JoinCluster(inputs, request.settings, capture.clock, unheard);
    state.clusters.push_back(Shared(aicr::SnapshotOfCluster(inputs, cluster, capture.clock)));
  }
  for (const std::string& wanted : only) {
    RETURN_IF_ERROR(InContext(name, CheckClusterName(wanted, names)));
  }
  return state;
}

// Paths, with those in a folder; or away from the command line, contents.
Result<std::vector<std::string>> SnapshotArguments(const Request& request) {
  std::vector<std::string> given = request.values.All("snapshot");
  if (!request.reads_files) return given;
  if (request.values.Given("file") || request.values.Given("demo")) {
    return BadInput("a snapshot cannot be mixed with --demo or -f", "Give one of them.");
  }
  if (std::ranges::count(given, "-") > 1) {
    return BadInput("standard input can be read only once", "Save the other snapshot to a file.");
  }
  std::vector<std::string> paths;
  for (const std::string& argument : given) {
    ASSIGN_OR_RETURN(std::vector<std::string> inside, ManifestPaths(argument));
    Append(paths, std::move(inside));
  }
  return paths;
}

Result<AssessedStates> StatesOfArguments(const Request& request, Notes& notes) {
  ASSIGN_OR_RETURN(const std::vector<std::string> arguments, SnapshotArguments(request));
  const std::vector<std::string> titles = request.values.All("title");
  auto fleet = std::make_shared<Fleet>();
  AssessedStates loaded{fleet};
  size_t bytes_left = 16 * limits::kMiB;  // A server keeps its answers, and they hold the snapshots.
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string name = i < titles.size() ? titles[i] : fmt::format("snapshot {}", i + 1);
    if (request.reads_files) name = arguments[i];
    ASSIGN_OR_RETURN(SavedState saved, request.reads_files
                                           ? OpenSavedState(name, *request.sources, notes)
                                           : ParseSavedState(arguments[i], name, bytes_left, notes));
    if (saved.capture) {
      ASSIGN_OR_RETURN(loaded.states.emplace_back(), StateOfCapture(*saved.capture, name, request));
      fleet->is_demo |= saved.capture->is_demo;
      fleet->clock = std::max(fleet->clock, saved.capture->clock);
    }
    for (aicr::Snapshot& snapshot : saved.snapshots) {
      fleet->clock = std::max(fleet->clock, snapshot.taken);
      loaded.states.push_back({snapshot.name});
      loaded.states.back().clusters = {Shared(std::move(snapshot))};
    }
  }
  return loaded;
}

Result<AssessedStates> StatesOfSources(const Request& request, bool with_quotas) {
  AssessedStates loaded;
  ASSIGN_OR_RETURN(loaded.fleet,
                   request.load({.scheduling = with_quotas, .setup = true, .telemetry = false}));
  for (const ClusterView& view : loaded.fleet->clusters) {
    const ClusterInputs& inputs = view.inputs;
    const bool is_named = inputs.snapshots.size() == 1 && inputs.name != "default";
    for (const SharedSnapshot& snapshot : inputs.snapshots) {
      loaded.states.push_back({is_named ? inputs.name : snapshot->name, {snapshot}});
    }
    if (!inputs.snapshots.empty()) continue;
    loaded.states.push_back(
        {inputs.name, {Shared(aicr::SnapshotOfCluster(inputs, view.cluster, loaded.fleet->clock))}});
  }
  return loaded;
}

}  // namespace

Parameter SnapshotParameter(bool several) {
  return {.name = "snapshot",
          .value_name = several ? "FILE..." : "FILE",
          .help = "An AICR snapshot, cm://NAMESPACE/NAME or a capture; by default the sources' clusters",
          .kind = several ? Parameter::Kind::kRepeated : Parameter::Kind::kValue,
          .remote = true,
          .is_content = true,
          .is_positional = true};
}

Parameter TitleParameter(bool several) {
  return {.name = "title",
          .value_name = "NAME",
          .help = several ? "What the report calls each input, in their order" : "What the report calls it",
          .kind = several ? Parameter::Kind::kRepeated : Parameter::Kind::kValue,
          .remote = true};
}

Result<AssessedStates> LoadAssessedStates(const Request& request, bool with_quotas, Notes& notes) {
  ASSIGN_OR_RETURN(AssessedStates loaded, request.values.Given("snapshot")
                                              ? StatesOfArguments(request, notes)
                                              : StatesOfSources(request, with_quotas));
  const std::vector<std::string> titles = request.values.All("title");
  for (size_t i = 0; i < std::min(titles.size(), loaded.states.size()); ++i) {
    loaded.states[i].name = titles[i];
  }
  return loaded;
}

}  // namespace gpuplan
