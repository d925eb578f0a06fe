#include "formats/snapshot/reader.h"

#include <array>

#include "base/text.h"
#include "formats/json/reader.h"
#include "formats/snapshot/ending.h"
#include "formats/snapshot/setup.h"
#include "formats/snapshot/topology.h"
#include "formats/text/sniff.h"

namespace gpuplan::aicr {
namespace {

using Renaming = std::pair<std::string_view, std::string_view>;

// Until 0.6, each type had one subtype with no name.
constexpr auto kEarlySections = std::to_array<Renaming>({{"Grub", "OS.grub"},
                                                         {"KMod", "OS.kmod"},
                                                         {"Sysctl", "OS.sysctl"},
                                                         {"Image", "K8s.image"},
                                                         {"K8s", "K8s.server"},
                                                         {"GPU", "GPU.smi"},
                                                         {"SMI", "GPU.smi"}});

constexpr auto kTypes =
    std::to_array<std::string_view>({"K8s", "GPU", "OS", "SystemD", "NodeTopology", "NetworkTopology"});

std::string TodaysGpuKey(const std::string& early) {
  if (early == "gpu-product-name") return "gpu.model";
  if (early == "driver-version") return "driver";
  const bool stays = early.starts_with("gpu") || early == "cuda-version" || early == "driver";
  return stays ? early : "gpu." + early;
}

void Flatten(JsonView map, const std::string& prefix, Entries& entries) {
  for (const auto& [key, value] : map.Members()) {
    std::string path = prefix + std::string(key);
    if (value.IsObject()) {
      Flatten(value, path + ".", entries);
    } else {
      entries.emplace_hint(entries.end(), std::move(path),
                           value.IsArray() ? value.Serialize() : ReadingText(value));
    }
  }
}

std::string FirstText(JsonView map, std::initializer_list<const char*> keys) {
  const auto* found = std::ranges::find_if(keys, [&](const char* key) { return !map[key].Text().empty(); });
  return found != keys.end() ? map[*found].Text() : "";
}

class Decoder {
 public:
  Decoder(std::string_view name, Notes& notes) : snapshot_{.name = std::string(name)}, notes_(notes) {}

  Result<Snapshot> Decode(JsonView document, TextEnd end) && {
    const JsonView measurements = document["measurements"];
    if (!measurements.IsArray()) return CutShort("it has no list of measurements");
    for (const JsonView measurement : measurements.Elements()) {
      const std::string type = measurement["type"].Text();
      if (type.empty()) return CutShort("a measurement has no type");
      if (measurement["data"].IsObject()) TakeSubtype(type, measurement);
      for (const JsonView subtype : measurement["subtypes"].Elements()) TakeSubtype(type, subtype);
    }
    snapshot_.api_version = document["apiVersion"].Text();
    if (end != TextEnd::kClosed && document.Members().back().first == "measurements") {
      RETURN_IF_ERROR(CheckLastMeasurement(measurements.Elements(), end == TextEnd::kMidLine));
    }
    if (const int64_t lacking = LackingLabels(snapshot_); lacking > 0) {
      notes_.Gap("snapshot.labels-lacking", {{"input", snapshot_.name}, {"count", lacking}});
    }
    TakeEnvelope(document);
    NameNodes(snapshot_);
    skipped_.Report(snapshot_.name, notes_);
    if (is_early_) notes_.Assume("snapshot.early-format", {{"input", snapshot_.name}});
    return std::move(snapshot_);
  }

 private:
  // Newer files end with a measurement's type, and older ones with its readings.
  [[nodiscard]] Status CheckLastMeasurement(const std::vector<JsonView>& all, bool ends_in_mid_line) {
    if (all.empty()) return Ok();
    const auto [key, value] = all.back().Members().back();
    if (key == "type") {
      if (ends_in_mid_line && !Has(kTypes, value.String())) return CutShort("it ends inside a type");
      return Ok();
    }
    if (!value) return CutShort("its last measurement is empty");
    RETURN_IF_ERROR(CheckEnding(snapshot_, last_section_, ends_in_mid_line));
    if (!is_early_ && EndsEarly(snapshot_, last_section_)) {
      notes_.Gap("snapshot.ends-early", {{"input", snapshot_.name}, {"section", last_section_}});
    }
    return Ok();
  }

  void TakeEnvelope(JsonView document) {
    const JsonView metadata = document["metadata"];
    snapshot_.tool_version = FirstText(metadata, {"version", "snapshot-version"});
    snapshot_.taken = ParseTime(FirstText(
        metadata, {"timestamp", "snapshot-timestamp", "measurement-timestamp", "recommendation-timestamp"}));
    snapshot_.source_node = FirstText(metadata, {"source-node", "source"});
    if (snapshot_.source_node.empty()) snapshot_.source_node = snapshot_.Text("K8s.node.source-node");
    for (const char* part : {"metadata", "fingerprint"}) {
      Flatten(document[part], "", snapshot_.sections[part]);
    }
    std::erase_if(snapshot_.sections, [](const auto& section) { return section.second.empty(); });
  }

  void TakeSubtype(const std::string& type, JsonView subtype) {
    const std::string name = FirstText(subtype, {"subtype", "name"});
    const auto* early = std::ranges::find(kEarlySections, type, &Renaming::first);
    const bool is_early = name.empty() && early != kEarlySections.end();
    is_early_ |= is_early;
    last_section_ = is_early ? std::string(early->second) : type + (name.empty() ? "" : ".") + name;
    Entries entries;
    Flatten(subtype["data"], "", entries);
    const JsonView items = subtype["items"];
    if (last_section_ == kLabelSection) {
      snapshot_.labels =
          items.At(0) ? MarksOfItems(items, entries, skipped_) : UnfoldLabels(entries, skipped_);
    } else if (last_section_ == kTaintSection) {
      snapshot_.taints =
          items.At(0) ? MarksOfItems(items, entries, skipped_) : UnfoldTaints(entries, skipped_);
    } else {
      Flatten(subtype["context"], "", entries);
      FlattenItems(items, entries);
    }
    if (entries.empty()) FlattenItems(items, entries);
    Entries& section = snapshot_.sections[last_section_];
    if (is_early && last_section_ == "GPU.smi") {
      for (const auto& [key, value] : entries) section.emplace(TodaysGpuKey(key), value);
    } else {
      section.merge(entries);
    }
  }

  // An item goes by its own name where it has one, so that their order does not matter.
  static void FlattenItems(JsonView items, Entries& entries) {
    size_t position = 0;
    for (const JsonView item : items.Elements()) {
      const std::string id = FirstText(item["context"], {"id", "pciAddress"});
      const std::string prefix = fmt::format("items.{}.", id.empty() ? std::to_string(position) : id);
      for (const char* part : {"context", "data"}) Flatten(item[part], prefix, entries);
      ++position;
    }
  }

  Snapshot snapshot_;
  Notes& notes_;
  SkippedRecords skipped_;
  std::string last_section_;
  bool is_early_ = false;
};

// Volume snapshots of storage drivers have this kind too.
bool IsSnapshot(JsonView document) {
  const std::string_view group = document["apiVersion"].String();
  const bool is_ours =
      std::ranges::any_of(std::array{"aicr.", "snapshot.dgxc.io/", "cns.nvidia.com/", "eidos.nvidia.com/"},
                          [&](std::string_view prefix) { return group.starts_with(prefix); });
  if (document["kind"].String() == "Snapshot") return is_ours || document.Has("measurements");
  return is_ours && !document["kind"] && (document.Has("fingerprint") || document.Members().size() == 1);
}

Result<Snapshot> DecodeConfigMap(JsonView map, std::string_view name, Notes& notes) {
  const std::string text = FirstText(map["data"], {"snapshot.yaml", "snapshot.json"});
  if (text.empty()) {
    return BadInput("the ConfigMap holds the snapshot as a table, or not at all",
                    "Take it again with `aicr snapshot --format yaml`.");
  }
  ASSIGN_OR_RETURN(const JsonDocument inner, InContext("the snapshot in the ConfigMap", ParseDocument(text)));
  if (!IsSnapshot(inner.Root())) return BadInput("the ConfigMap holds no AICR snapshot", "Check its name.");
  ASSIGN_OR_RETURN(Snapshot snapshot, Decoder(name, notes).Decode(inner.Root(), EndOf(text)));
  const JsonView metadata = map["metadata"];
  if (metadata["namespace"] && metadata["name"]) {
    snapshot.location = fmt::format("cm://{}/{}", metadata["namespace"].Text(), metadata["name"].Text());
  }
  return snapshot;
}

Result<std::vector<Snapshot>> ReadEachSnapshot(std::string_view text, std::string_view name, Notes& notes) {
  std::vector<Snapshot> snapshots;
  std::string other_kind;
  const auto take = [&](JsonView document) -> Status {
    if (other_kind.empty()) other_kind = document["kind"].Text();
    for (const JsonView each :
         document["items"].IsArray() ? document["items"].Elements() : std::vector{document}) {
      if (!HoldsSnapshot(each)) continue;
      ASSIGN_OR_RETURN(snapshots.emplace_back(), IsSnapshot(each)
                                                     ? Decoder(name, notes).Decode(each, EndOf(text))
                                                     : DecodeConfigMap(each, name, notes));
    }
    return Ok();
  };
  if (Status read = ReadDocuments(text, {.document = take}); !read) {
    const bool may_be_cut = EndOf(text) == TextEnd::kMidLine &&
                            Contains(read.error().message, "invalid YAML") &&
                            (Contains(text, "measurements") || Contains(text, "snapshot."));
    if (may_be_cut) return CutShort(read.error().message);
    // The syntax of another format is no mistake to point at.
    if (Contains(text, "measurements") || Contains(text, "apiVersion") ||
        !Contains(read.error().message, "invalid YAML")) {
      return Failure(read.error());
    }
  }
  if (!snapshots.empty()) return snapshots;
  return BadInput(other_kind.empty()
                      ? "it is not an AICR snapshot"
                      : fmt::format("it is not an AICR snapshot: its kind is \"{}\"", Excerpt(other_kind)),
                  "Take one with `aicr snapshot -o FILE`. A dump of Kubernetes objects goes after -f.");
}

}  // namespace

bool HoldsSnapshot(JsonView document) {
  const JsonView data = document["data"];
  if (document["kind"].String() != "ConfigMap") return IsSnapshot(document);
  // Another program's ConfigMap may have such a key too.
  return data["snapshot.txt"] || Contains(data["snapshot.yaml"].String(), "measurements") ||
         Contains(data["snapshot.json"].String(), "measurements");
}

Result<Snapshot> DecodeSnapshot(JsonView document, std::string_view name, Notes& notes) {
  return IsSnapshot(document) ? Decoder(name, notes).Decode(document, TextEnd::kClosed)
                              : DecodeConfigMap(document, name, notes);
}

Result<std::vector<Snapshot>> ReadSnapshots(std::string text, std::string_view name, Notes& notes) {
  // The agent's log lines, or a shell's prompt, may have been saved above it.
  std::string head = text.substr(0, text.find("measurements"));
  if (const Result<Sniffed> sniffed = Sniff(head); sniffed && sniffed->title_lines > 0) {
    text.replace(0, head.size(), head);
    notes.Assume("note.title-skipped", {{"input", name}, {"count", sniffed->title_lines}});
  }
  return ReadEachSnapshot(text, name, notes);
}

}  // namespace gpuplan::aicr
