#include "sources/load.h"

#include "base/text.h"
#include "sources/choose.h"
#include "sources/history/cluster_label.h"
#include "sources/parallel.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

constexpr std::chrono::minutes kOldTelemetry{30};

using Stage = Status (*)(ClusterSource&, const SourceOptions&, const Needs&, Time);

void RunStage(Stage stage, std::vector<ClusterSource>& sources, const SourceOptions& options,
              const Needs& needs, Time clock) {
  ForEachCluster(sources.size(), [&](size_t at) {
    ClusterSource& source = sources[at];
    if (source.failure) return;
    if (const Status done = stage(source, options, needs, clock); !done) source.failure = done.error();
    options.progress(source.inputs.name, "");
  });
}

bool SameApiServer(const ClusterSource& a, const ClusterSource& b) {
  return a.kube && b.kube && a.kube->cluster.server == b.kube->cluster.server;
}

// What no cluster can see on its own: that another takes the same series for its own.
void CheckPair(ClusterSource& source, const ClusterSource& other) {
  if (SameApiServer(source, other)) {
    if (&source > &other) source.notes.Warn("note.same-server", {{"other", other.inputs.name}});
    return;
  }
  if (!source.prometheus.NamesAStore() || source.prometheus.url != other.prometheus.url ||
      source.prometheus.tenant != other.prometheus.tenant) {
    return;
  }
  if (std::ranges::any_of(source.uuids, [&](const std::string& uuid) {
        return !uuid.empty() && other.uuids.contains(uuid);
      })) {
    source.failure = AmbiguousCluster(fmt::format("\"{}\" has nodes of the same names", other.inputs.name),
                                      source.inputs.name)
                         .value();
  }
  const auto is_unlabelled = [](const auto& store) { return !store->Selected() || store->Selected()->sole; };
  source.shares_unlabelled_store |= std::ranges::any_of(source.stores, is_unlabelled);
}

std::optional<Time> ClockFor(const std::vector<ClusterSource>& sources, const SourceOptions& options) {
  if (options.at) return options.at;
  std::optional<Time> newest;
  for (const ClusterSource& source : sources) {
    if (source.kube || source.dce || source.prometheus.NamesAStore()) return Now();
    newest = std::max(newest, source.newest);
  }
  return newest;
}

}  // namespace

Error NoClusterRead(const std::vector<UnreadCluster>& unread) {
  std::vector<std::string> lines;
  for (const UnreadCluster& cluster : unread) {
    Error failure = cluster.error.In(fmt::format("cluster \"{}\"", cluster.name));
    if (unread.size() == 1) return failure;
    lines.push_back(fmt::format("{}. {}", failure.message, failure.remedy));
  }
  return Unavailable("no cluster could be read", Join(lines, "\n")).value();
}

Status CheckSources(const SourceOptions& options, const Settings& settings) {
  const Result<std::vector<ClusterSource>> sources = ChooseSources(options, settings, {});
  // Only DCE is contacted for this, and it may be back later.
  const bool may_pass =
      !sources && !options.dce.host.empty() && sources.error().kind == Error::Kind::kUnavailable;
  return sources || may_pass ? Ok() : Failure(sources.error());
}

Result<Inputs> LoadInputs(const SourceOptions& options, const Settings& settings, const Needs& needs) {
  ASSIGN_OR_RETURN(std::vector<ClusterSource> sources, ChooseSources(options, settings, needs));
  Inputs inputs{.clock = ClockFor(sources, options),
                .is_demo = std::ranges::any_of(sources, &ClusterSource::is_demo)};
  const Time clock = inputs.clock.value_or(Time());
  RunStage(Connect, sources, options, needs, clock);
  for (ClusterSource& source : sources) {
    for (const ClusterSource& other : sources) {
      if (&source != &other && !source.failure) CheckPair(source, other);
    }
  }
  RunStage(ReadTelemetry, sources, options, needs, clock);

  for (ClusterSource& source : sources) {
    if (source.failure) {
      inputs.unread.push_back({source.inputs.name, *source.failure, source.inputs.access});
      source.notes.Take();
      source.notes.Gap(source.failure->In("left out"));
    } else {
      if (!options.at && source.oldest_file_end && clock - *source.oldest_file_end > kOldTelemetry) {
        const Notes::About telemetry(source.notes, Note::Topic::kTelemetry);
        source.notes.Warn("note.old-telemetry", {{"age", clock - *source.oldest_file_end}});
      }
      inputs.histories.push_back(source.history);
      inputs.clusters.push_back(std::move(source.inputs));
    }
    Append(inputs.notes, source.notes.Take());
  }
  if (inputs.clusters.empty() && !needs.survey) return Failure(NoClusterRead(inputs.unread));
  return inputs;
}

}  // namespace gpuplan
