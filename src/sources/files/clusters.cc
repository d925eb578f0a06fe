#include "sources/files/clusters.h"

#include <algorithm>
#include <set>

#include "model/snapshot_objects.h"
#include "sources/files/captured.h"
#include "sources/files/dumps.h"
#include "sources/files/recording.h"

namespace gpuplan {
namespace {

ClusterSource& Named(const std::string& name, std::vector<ClusterSource>& sources) {
  const auto found =
      std::ranges::find_if(sources, [&](const ClusterSource& source) { return source.inputs.name == name; });
  return found != sources.end() ? *found : sources.emplace_back(name);
}

// Where Nodes are given they decide what exists. Otherwise the newest snapshot that has a node describes it.
void AddNodesOfSnapshots(ClusterFiles& files, Notes& notes) {
  if (files.snapshots.empty() || files.objects.Listed("Node")) return;
  const Notes::About counting(notes, Note::Topic::kTelemetry);
  auto snapshots = files.snapshots;
  std::ranges::stable_sort(snapshots, std::greater(), &aicr::Snapshot::taken);
  std::set<std::string> named;
  for (const auto& snapshot : snapshots) {
    for (Node& node : aicr::NodesToCount(*snapshot, notes)) {
      if (named.insert(node.meta.name).second) files.objects.nodes.push_back(std::move(node));
    }
  }
  files.objects.MarkListed("Node");
}

void AddDumps(ClusterFiles& files, const SourceOptions& options, ClusterSource& source) {
  AddNodesOfSnapshots(files, source.notes);
  source.newest = std::max(source.newest, files.objects.newest);
  if (files.objects.Listed("Pod")) source.notes.Assume("note.pods-from-files");
  source.inputs.objects.Merge(std::move(files.objects));
  Append(source.inputs.snapshots, std::move(files.snapshots));
  if (files.series.empty()) return;
  auto recording = std::make_unique<Recording>(std::move(files.series), options.at.has_value());
  source.newest = std::max(source.newest, recording->LatestEnd());
  source.oldest_file_end = recording->EarliestEnd();
  source.stores.push_back(std::move(recording));
}

// What its own run could not read is still missing. Notes of a cluster that was left out go to the first.
void AddNotes(const Capture& capture, const ClusterInputs& cluster, Notes& notes) {
  for (const CapturedNote& note : capture.notes) {
    const bool left_out =
        std::ranges::find(capture.clusters, note.cluster, &ClusterInputs::name) == capture.clusters.end();
    const bool belongs_here = left_out ? &cluster == &capture.clusters.front() : note.cluster == cluster.name;
    if (!belongs_here) continue;
    const char* id = note.text.empty() ? "note.captured-redacted" : "note.captured";
    const Arguments arguments = {{"cluster", note.cluster}, {"text", note.text}};
    if (note.is_gap) {
      notes.Gap(id, arguments);
    } else {
      notes.Warn(id, arguments);
    }
  }
}

Status AddCapture(Capture& capture, const std::string& prefix, const SourceOptions& options,
                  std::vector<ClusterSource>& sources) {
  const bool renames = prefix != "default";
  if (capture.clusters.empty()) return BadInput("the capture holds no cluster", "Make a new one.");
  if (renames && capture.clusters.size() > 1) {
    return BadInput(fmt::format("the capture holds several clusters, so it cannot be named \"{}\"", prefix),
                    "Leave out the prefix, and choose with --cluster.");
  }
  for (ClusterInputs& cluster : capture.clusters) {
    ClusterSource& source = Named(renames ? prefix : cluster.name, sources);
    AddNotes(capture, cluster, source.notes);
    source.is_capture = true;
    source.is_demo |= capture.is_demo;
    source.newest = std::max(source.newest, capture.clock);
    source.inputs.objects.Merge(std::move(cluster.objects));
    source.inputs.selector = cluster.selector;
    source.inputs.shares_store = cluster.shares_store;

    Append(source.inputs.schemes, cluster.schemes);
    source.stores.push_back(
        std::make_unique<CapturedHistory>(cluster, capture.clock.value_or(Time()), options.at.has_value()));
  }
  return Ok();
}

}  // namespace

Status AddFileClusters(const SourceOptions& options, Detail detail, std::vector<ClusterSource>& sources) {
  for (const auto& [name, paths] : options.files) {
    options.progress(name, "files");
    Notes notes(name);
    ASSIGN_OR_RETURN(ClusterFiles files, ReadClusterFiles(paths, detail, notes));
    options.progress(name, "");
    if (files.has_own) {
      ClusterSource& source = Named(name, sources);
      source.notes.Adopt(notes);
      AddDumps(files, options, source);
    }
    for (Capture& capture : files.captures) {
      RETURN_IF_ERROR(AddCapture(capture, name, options, sources));
    }
  }
  for (ClusterSource& source : sources) source.inputs.objects.Normalize();
  return Ok();
}

}  // namespace gpuplan
