#include "commands/capture.h"

#include "commands/capture_history.h"
#include "commands/common_parameters.h"
#include "commands/fleet.h"
#include "fleet/join.h"
#include "fleet/node_finder.h"
#include "fleet/node_health.h"
#include "fleet/owners.h"
#include "formats/capture/capture_file.h"
#include "formats/capture/redact.h"
#include "report/words.h"
#include "sources/load.h"
#include "sources/parallel.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

// Older data has coarser steps. The steps that commands ask for by default are among them, so that a capture
// gives exactly the live figures.
std::vector<PastNeed> EverySignalOver(Duration window) {
  const Duration day = std::min<Duration>(window, 24h);
  std::vector<PastNeed> needs = {{Signal::kEnergyJoules, kStaleWindow, kStaleSteps}};

  for (const Signal signal : {Signal::kUtilization, Signal::kEngineActive}) {
    for (const int steps : {kCoarseSteps, kFineSteps}) {
      needs.push_back({.signal = signal, .window = day, .steps = steps, .samples = true});
    }
  }
  for (const Signal signal : AllOf<Signal>()) {
    needs.push_back({signal, day, kFineSteps});
    if (window > day) needs.push_back({signal, window, kLongSteps});
  }
  if (window > 3h) needs.push_back({Signal::kPowerWatts, 3h, 180});
  return needs;
}

void AddHistory(Inputs& inputs, const SourceOptions& options, const Settings& settings, Duration window) {
  std::vector<Notes> notes;
  notes.reserve(inputs.clusters.size());
  for (const ClusterInputs& cluster : inputs.clusters) notes.emplace_back(cluster.name);
  ForEachCluster(inputs.clock ? inputs.clusters.size() : 0, [&](size_t at) {
    ClusterInputs& cluster = inputs.clusters[at];
    Notes unheard;  // Reading the capture joins it again.
    const Cluster joined = JoinCluster(cluster, settings, inputs.clock, unheard);
    options.progress(cluster.name, "history");
    const Time clock = inputs.clock.value_or(Time());
    const Status kept =
        KeepWasteHistory(cluster, *inputs.histories[at], joined, window, clock)
            .and_then([&] { return KeepLoadHistory(cluster, *inputs.histories[at], window, clock); })
            .and_then([&] { return KeepCpuUse(cluster, *inputs.histories[at], window, clock); });
    options.progress(cluster.name, "");
    if (!kept) notes[at].Gap(kept.error().In("reading history"));
    NoteStoreWarnings(*inputs.histories[at], cluster, notes[at]);
  });
  for (Notes& each : notes) Append(inputs.notes, each.Take());
}

// The join reads some things out of the spelling of names, which aliases lose. So they are written down
// first.
void SpellOutWhatNamesImply(ClusterInputs& cluster) {
  Objects& objects = cluster.objects;
  const NodeFinder finder(objects);
  const auto name_node = [&](Subject& subject) {
    if (const std::string_view node = finder.ByNameOrAddress(subject); !node.empty()) {
      subject.hosts.emplace(subject.hosts.begin(), node);
    }
  };
  for (auto& [signal, samples] : cluster.latest) {
    for (Sample& sample : samples) name_node(sample.subject);
  }
  for (Stretch& stretch : cluster.past) {
    for (Series& series : stretch.series) name_node(series.subject);
  }
  Append(objects.workloads, ImpliedWorkloads(objects));
  objects.Normalize();
}

}  // namespace

std::vector<Parameter> CaptureParameters() {
  std::vector<Parameter> parameters = InGroup(
      "Capture",
      {
          {.name = "out", .value_name = "PATH", .help = "The file to write, or - for standard output"},
          {.name = "redact",
           .help = "Replace names, so that it can be shared",
           .kind = Parameter::Kind::kSwitch},
          WindowParameter("How much history to keep", "14d"),
          StrictParameter(),
      });
  Append(parameters, FilterParameters({"cluster"}));
  return parameters;
}

Result<CaptureFile> MakeCapture(const Values& values, const SourceOptions& options,
                                const Settings& settings) {
  ASSIGN_OR_RETURN(const Duration window, WindowFrom(values));
  Needs needs = EveryNeed(window);
  needs.past = EverySignalOver(window);
  ASSIGN_OR_RETURN(Inputs inputs, LoadInputs(options, settings, needs));
  AddHistory(inputs, options, settings, window);
  Capture capture{.clock = inputs.clock, .is_demo = inputs.is_demo, .clusters = std::move(inputs.clusters)};
  CaptureFile file;
  for (const Note& note : inputs.notes) {
    if (note.kind != Note::Kind::kGap && note.kind != Note::Kind::kWarning) continue;
    const CapturedNote& kept = capture.notes.emplace_back(
        CapturedNote{note.cluster, note.kind == Note::Kind::kGap, Say(note.message)});
    file.warnings.push_back(Say("report.in-clusters",
                                {{"count", 1}, {"names", "\"" + note.cluster + "\""}, {"text", kept.text}}));
    file.complete &= !kept.is_gap;
  }
  size_t nodes = 0;
  size_t pods = 0;
  bool has_history = false;
  for (ClusterInputs& cluster : capture.clusters) {
    has_history |= !cluster.access.stores.empty();
    nodes += cluster.objects.nodes.size();
    pods += cluster.objects.pods.size();
    if (values.Given("redact")) SpellOutWhatNamesImply(cluster);
  }
  if (values.Given("redact")) Redact(capture, settings.team_label);
  file.summary =
      Say(has_history ? "capture.done" : "capture.no-history",
          {{"clusters", capture.clusters.size()}, {"nodes", nodes}, {"pods", pods}, {"window", window}});
  if (capture.redacted) file.summary += " " + Say("capture.redacted");
  file.bytes = WriteCapture(std::move(capture));
  return file;
}

}  // namespace gpuplan
