#include "sources/snapshots.h"

#include "base/text.h"
#include "formats/capture/capture_file.h"
#include "formats/snapshot/reader.h"
#include "formats/text/text_source.h"
#include "sources/files/file.h"
#include "sources/kubernetes/client.h"
#include "sources/kubernetes/connect.h"

namespace gpuplan {
namespace {

Result<SavedState> ReadSavedState(ByteSource& bytes, const std::string& name, Notes& notes) {
  constexpr size_t kCaptureHeader = 64;
  ASSIGN_OR_RETURN(TextSource source, TextSource::Open(bytes));
  SavedState state;
  if (Contains(source.Head().substr(0, kCaptureHeader), "\"gpuplan-capture\"")) {
    ASSIGN_OR_RETURN(state.capture, ReadCapture(source));
    if (state.capture->clusters.empty()) return BadInput("the capture holds no cluster", "Make a new one.");
    return state;
  }
  ASSIGN_OR_RETURN(std::string text, ReadAllText(source));
  ASSIGN_OR_RETURN(state.snapshots, aicr::ReadSnapshots(std::move(text), name, notes));
  return state;
}

Result<SavedState> FetchSavedState(const std::string& location, const SourceOptions& options, Notes& notes) {
  const std::vector<std::string_view> parts = Split(location, '/');
  if (parts.size() != 4 || !IsNamespaceName(parts[2]) || parts[3].empty() || parts[3].starts_with('.')) {
    return BadInput("it does not name a ConfigMap", "Write it as cm://NAMESPACE/NAME.");
  }
  ASSIGN_OR_RETURN(const std::vector<KubeTarget> targets, FindKubeTargets(options.kube));
  if (targets.empty()) {
    return Unavailable("there is no kubeconfig, so there is no cluster to read",
                       "Name one with --kubeconfig.");
  }
  SavedState state;
  for (const KubeTarget& target : targets) {
    ASSIGN_OR_RETURN(const auto endpoint,
                     ConnectToApiServer(target, options.request_timeout, options.may_prompt));
    KubeClient client(endpoint, [](const std::string& /*doing*/) {});
    ASSIGN_OR_RETURN(const std::optional<JsonDocument> map,
                     client.GetConfigMap(std::string(parts[2]), std::string(parts[3])));
    if (!map) {
      return Unavailable(
          fmt::format("cluster \"{}\" has no such ConfigMap", target.name),
          "List them with `kubectl get configmaps -A -l app.kubernetes.io/component=Snapshot`.");
    }
    if (!aicr::HoldsSnapshot(map->Root())) return BadInput("it holds no AICR snapshot", "Check its name.");
    ASSIGN_OR_RETURN(state.snapshots.emplace_back(),
                     aicr::DecodeSnapshot(map->Root(), targets.size() > 1 ? target.name : location, notes));
  }
  return state;
}

}  // namespace

Result<SavedState> OpenSavedState(const std::string& location, const SourceOptions& options, Notes& notes) {
  if (location.starts_with("cm://")) return InContext(location, FetchSavedState(location, options, notes));
  const std::string name = location == "-" ? "standard input" : location;
  ASSIGN_OR_RETURN(FileSource file, InContext(name, FileSource::Open(location)));
  ASSIGN_OR_RETURN(SavedState state, InContext(name, ReadSavedState(file, name, notes)));
  for (aicr::Snapshot& snapshot : state.snapshots) {
    if (snapshot.location.empty() && location != "-") snapshot.location = location;
  }
  return state;
}

Result<SavedState> ParseSavedState(std::string_view content, const std::string& name, Notes& notes) {
  StringSource bytes(content);
  return InContext(name, ReadSavedState(bytes, name, notes));
}

}  // namespace gpuplan
