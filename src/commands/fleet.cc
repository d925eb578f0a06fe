#include "commands/fleet.h"

#include "fleet/join.h"
#include "fleet/node_health.h"
#include "sources/choose.h"
#include "sources/history/past.h"
#include "sources/load.h"
#include "sources/parallel.h"

namespace gpuplan {
namespace {

// A snapshot that serves every command has notes that only some of them would have got.
bool Concerns(const Note& note, const Needs& needs) {
  switch (note.topic) {
    case Note::Topic::kAutoscalers:
      return needs.autoscalers || needs.demand;
    case Note::Topic::kDemand:
      return needs.demand || needs.scheduling;
    case Note::Topic::kJobRuns:
      return needs.job_runs;
    case Note::Topic::kLabelSchemes:
      return needs.label_schemes;
    case Note::Topic::kScheduling:
      return needs.scheduling;
    case Note::Topic::kServing:
      return needs.serving;
    case Note::Topic::kSetup:
      return needs.setup;
    case Note::Topic::kStatements:
      return needs.statements;
    case Note::Topic::kTelemetry:
      return needs.telemetry;
    case Note::Topic::kAny:
      break;
  }
  return true;
}

Status KeepOnly(const std::vector<std::string>& only, const Needs& needs, Snapshot& snapshot) {
  std::vector<std::string> names;
  names.reserve(snapshot.parts.size() + snapshot.unread.size());
  for (const Snapshot::Part& part : snapshot.parts) names.push_back(part.loaded->inputs.name);
  for (const UnreadCluster& unread : snapshot.unread) names.push_back(unread.name);
  for (const std::vector<std::string>& named : {only, needs.clusters}) {
    for (const std::string& name : named) {
      RETURN_IF_ERROR(CheckClusterName(name, names));
    }
  }
  const auto is_unwanted = [&](const std::string& name) { return !only.empty() && !Has(only, name); };
  std::erase_if(snapshot.parts,
                [&](const Snapshot::Part& part) { return is_unwanted(part.loaded->inputs.name); });
  std::erase_if(snapshot.unread, [&](const UnreadCluster& unread) { return is_unwanted(unread.name); });
  std::erase_if(snapshot.notes, [&](const Note& note) { return is_unwanted(note.cluster); });
  return snapshot.parts.empty() && !needs.survey ? Status(Failure(NoClusterRead(snapshot.unread))) : Ok();
}

}  // namespace

std::shared_ptr<const LoadedCluster> JoinLoaded(ClusterInputs inputs, std::vector<Note> read_notes,
                                                const Settings& settings, std::optional<Time> clock) {
  auto loaded = std::make_shared<LoadedCluster>(LoadedCluster{std::move(inputs), std::move(read_notes)});
  Notes notes(loaded->inputs.name);
  loaded->cluster = JoinCluster(loaded->inputs, settings, clock, notes);
  loaded->join_notes = notes.Take();
  loaded->clock = clock;
  return loaded;
}

Result<Snapshot> LoadSnapshot(const SourceOptions& options, const Settings& settings, Needs needs) {
  needs.past = {{Signal::kEnergyJoules, kStaleWindow, kStaleSteps}};  // The join needs it.
  ASSIGN_OR_RETURN(Inputs inputs, LoadInputs(options, settings, needs));
  Snapshot snapshot{
      .unread = std::move(inputs.unread), .notes = std::move(inputs.notes), .is_demo = inputs.is_demo};
  for (size_t i = 0; i < inputs.clusters.size(); ++i) {
    const auto own = std::ranges::stable_partition(
        snapshot.notes, [&](const Note& note) { return note.cluster != inputs.clusters[i].name; });
    std::vector<Note> notes(own.begin(), own.end());
    snapshot.notes.erase(own.begin(), own.end());
    snapshot.parts.push_back(
        {JoinLoaded(std::move(inputs.clusters[i]), std::move(notes), settings, inputs.clock),
         inputs.histories[i]});
  }
  return snapshot;
}

Result<std::shared_ptr<const Fleet>> Fleet::Of(Snapshot snapshot, const std::vector<std::string>& only,
                                               const Needs& needs, const Progress& progress) {
  RETURN_IF_ERROR(KeepOnly(only, needs, snapshot));
  auto fleet = std::make_shared<Fleet>();
  fleet->unread = snapshot.unread;
  fleet->notes = snapshot.notes;
  fleet->is_demo = snapshot.is_demo;
  std::vector<Notes> later;
  for (const auto& [loaded, history, stale] : snapshot.parts) {
    fleet->clusters.push_back({loaded->inputs, loaded->cluster, history});
    fleet->clock = std::max(fleet->clock, loaded->clock);
    fleet->is_stale |= stale.has_value();
    later.emplace_back(loaded->inputs.name);
    if (stale) later.back().Gap("note.stale", {{"cause", stale->message}, {"remedy", stale->remedy}});
  }
  ForEachCluster(needs.past.empty() ? 0 : later.size(), [&](size_t at) {
    ClusterView& view = fleet->clusters[at];
    progress(view.inputs.name, "history");
    view.past = ReadPast(*view.history, view.inputs, needs.past,
                         snapshot.parts[at].loaded->clock.value_or(Time()), later[at]);
    progress(view.inputs.name, "");
  });
  for (size_t i = 0; i < later.size(); ++i) {
    const LoadedCluster& loaded = *snapshot.parts[i].loaded;
    std::ranges::copy_if(loaded.read_notes, std::back_inserter(fleet->notes),
                         [&](const Note& note) { return Concerns(note, needs); });
    Append(fleet->notes, later[i].Take());
    // They are about counting GPUs, which a question about one job does not do.
    if (needs.telemetry && !needs.home) Append(fleet->notes, loaded.join_notes);
  }
  fleet->snapshot_ = std::move(snapshot);
  return fleet;
}

Needs EveryNeed(Duration window) {
  return {.autoscalers = true,
          .demand = true,
          .label_schemes = true,
          .scheduling = true,
          .statements = true,
          .serving = true,
          .job_runs = true,
          .alert_rules = true,
          .setup = true,
          .window = [=](Time clock) { return Interval{clock - window, clock}; }};
}

Result<std::shared_ptr<const Fleet>> LoadFleet(const SourceOptions& options, const Settings& settings,
                                               const Needs& needs) {
  ASSIGN_OR_RETURN(Snapshot snapshot, LoadSnapshot(options, settings, needs));
  Needs rest = needs;
  rest.clusters.clear();  // They were checked before those that were not asked for were left out.
  return Fleet::Of(std::move(snapshot), {}, rest, options.progress);
}

}  // namespace gpuplan
