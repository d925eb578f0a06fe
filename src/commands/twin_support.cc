#include "commands/twin_support.h"

#include "report/words.h"

namespace gpuplan {

Needs NeedsOfQueues(Duration window) {
  return {
      .autoscalers = true,
      .scheduling = true,
      .statements = true,
      .past = {{Signal::kUtilization, window, kCoarseSteps}, {Signal::kEngineActive, window, kCoarseSteps}}};
}

Result<const ClusterView*> ClusterToSimulate(const Fleet& fleet, std::vector<Note>& notes) {
  if (fleet.clusters.size() == 1 && fleet.unread.empty()) return &fleet.clusters.front();
  const auto has_queues = [](const ClusterView& view) {
    return !view.inputs.objects.cluster_queues.empty() || view.inputs.objects.HasVolcano();
  };
  if (std::ranges::count_if(fleet.clusters, has_queues) == 1 && fleet.unread.empty()) {
    const ClusterView& view = *std::ranges::find_if(fleet.clusters, has_queues);
    notes.push_back({Note::Kind::kChoice, "", {"note.simulated-cluster", {{"name", view.inputs.name}}}});
    return &view;
  }
  std::vector<std::string> names;
  names.reserve(fleet.clusters.size() + fleet.unread.size());
  for (const ClusterView& view : fleet.clusters) names.push_back(view.inputs.name);
  for (const UnreadCluster& unread : fleet.unread) names.push_back(unread.name);
  return BadInput("a simulation is of one cluster",
                  fmt::format("Add --cluster with one of: {}.", Join(names, ", ")));
}

Status CheckSubmittedPods(const Manifests& manifests) {
  int64_t pods = 0;
  for (const Submission& submission : manifests.submissions) {
    for (const PodSet& set : JobIn(submission).pod_sets) pods += set.count;
  }
  if (pods <= limits::kSubmittedPods) return Ok();
  return BadInput(fmt::format("the jobs have more than {} pods", limits::kSubmittedPods), "Submit fewer.");
}

Confidence NoteCaveats(const std::vector<Caveat>& caveats, const Fleet& fleet, Notes& notes) {
  const auto lacks_objects = [](const Note& note) {
    return note.kind == Note::Kind::kGap && note.topic != Note::Topic::kTelemetry;
  };
  NoteCaveats(caveats, notes);
  Confidence left = std::ranges::any_of(fleet.notes, lacks_objects) ? Confidence::kLow : Confidence::kHigh;
  for (const Caveat& caveat : caveats) left = std::min(left, caveat.confidence);
  return left;
}

Json SecondsJson(std::optional<Duration> duration) {
  return duration ? Json(std::round(ToSeconds(*duration))) : Json();
}

Json AmountJson(std::string_view resource, int64_t amount) {
  return IsInMillicores(resource) ? Json(static_cast<double>(amount) / 1000) : Json(amount);
}

Json ReasonsJson(const Reasons& reasons) {
  return Json::ArrayOf(reasons, [](const Reason& reason) {
    return Json::Object{{"blocker", NameOf(reason.blocker)}, {"message", Say(reason.message)}};
  });
}

Json CountsJson(const NameMap<int64_t>& counts) {
  return Json::ArrayOf(
      counts, [](const auto& each) { return Json::Object{{"name", each.first}, {"count", each.second}}; });
}

Json::Object StandingFields(const std::string& cluster, const JobName& name, const Standing& standing) {
  return {{"cluster", cluster},
          {"namespace", name.ns},
          {"workload", name.workload},
          {"state", NameOf(standing.state)},
          {"starts", standing.starts},
          {"blocker", standing.blocker ? Json(NameOf(*standing.blocker)) : Json()},
          {"summary", Say(standing.summary)},
          {"queue", Json::OrNull(standing.queue)},
          {"pods", standing.pods},
          {"placedPods", standing.placed_pods},
          {"gpus", standing.size.gpus},
          {"slices", standing.size.slices},
          {"waitSeconds", SecondsJson(standing.waited)}};
}

std::string SizeWords(GpuCount size) {
  std::string gpus = Say("explain.gpus", {{"count", size.gpus}});
  if (size.slices == 0) return gpus;
  return (size.gpus > 0 ? gpus + ", " : "") + SizeText({.slices = size.slices});
}

Section ShortSection(const char* title, Table table, const View& view, size_t most_rows) {
  const size_t more = view.brief && table.rows.size() > most_rows ? table.rows.size() - most_rows : 0;
  table.rows.resize(table.rows.size() - more);
  Section section{Say(title), {std::move(table)}};
  if (more > 0) {
    section.blocks.emplace_back(Paragraph{.body = {Say("simulate.more", {{"count", more}}), Tone::kMuted}});
  }
  return section;
}

std::string SizeText(GpuCount size) {
  if (size.slices == 0) return std::to_string(size.gpus);
  const std::string slices = Say("simulate.slices", {{"count", size.slices}});
  return size.gpus == 0 ? slices : fmt::format("{}, {}", size.gpus, slices);
}

std::string CountsText(const NameMap<int64_t>& counts) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts) {
    parts.push_back(count == 1 ? name : fmt::format("{} × {}", name, count));
  }
  return JoinSome(parts);
}

}  // namespace gpuplan
