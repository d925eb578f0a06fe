#include "sources/snapshots.h"

#include "base/text.h"
#include "formats/capture/capture_file.h"
#include "formats/snapshot/reader.h"
#include "formats/text/encodings.h"
#include "formats/text/text_source.h"
#include "sources/files/file.h"
#include "sources/kubernetes/client.h"
#include "sources/kubernetes/connect.h"

namespace gpuplan {
namespace {

// Each label lists its nodes by name, so 5,000 nodes can take 50 MB.
constexpr size_t kLargestSnapshot = 256 * limits::kMiB;

bool BeginsLikeCapture(std::string_view text) {
  constexpr size_t kCaptureHeader = 64;
  return Contains(text.substr(0, kCaptureHeader), "\"gpuplan-capture\"");
}

Result<SavedState> SavedCapture(ByteSource& text) {
  ASSIGN_OR_RETURN(Capture capture, ReadCapture(text));
  if (capture.clusters.empty()) return BadInput("the capture holds no cluster", "Make a new one.");
  return SavedState{.capture = std::move(capture)};
}

Result<SavedState> SavedSnapshots(std::string text, const std::string& name, Notes& notes) {
  SavedState state;
  ASSIGN_OR_RETURN(state.snapshots, aicr::ReadSnapshots(std::move(text), name, notes));
  return state;
}

Result<SavedState> ReadSavedState(ByteSource& bytes, const std::string& name, Notes& notes) {
  ASSIGN_OR_RETURN(TextSource source, TextSource::Open(bytes));
  if (BeginsLikeCapture(source.Head())) return SavedCapture(source);
  ASSIGN_OR_RETURN(std::string text, ReadAllText(source, kLargestSnapshot));
  return SavedSnapshots(std::move(text), name, notes);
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

Result<SavedState> ParseSavedState(std::string_view content, const std::string& name, size_t& bytes_left,
                                   Notes& notes) {
  const bool is_packed = content.starts_with("H4sI") || content.starts_with("KLUv/");  // Their magic numbers.
  const std::optional<std::string> packed = is_packed ? DecodeBase64(content) : std::nullopt;
  StringSource bytes(packed ? *packed : content);
  ASSIGN_OR_RETURN(std::string text, InContext(name, ReadAllText(bytes, bytes_left)));
  bytes_left -= std::min(bytes_left, text.size());
  if (!BeginsLikeCapture(text)) return InContext(name, SavedSnapshots(std::move(text), name, notes));
  StringSource lines(text);
  return InContext(name, SavedCapture(lines));
}

}  // namespace gpuplan
