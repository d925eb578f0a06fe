#include "formats/snapshot/ending.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace gpuplan::aicr {
namespace {

// A section of fewer readings may have been shortened on purpose.
constexpr size_t kLongSection = 20;
constexpr size_t kUnabridged = 300;  // Readings. The sysctls alone are about as many.

struct Ending {
  std::string_view section;
  std::string_view reaches;  // Its last key does not sort before this.
  bool is_long = false;
};

constexpr auto kEndings = std::to_array<Ending>({{"OS.sysctl", "/proc/sys/vm/w", true},
                                                 {"OS.kmod", "v", true},
                                                 {"OS.release", "VERSION_ID"},
                                                 {"SystemD.", "W", true},
                                                 {"GPU.smi", "gpu.vbios-version"},
                                                 {"GPU.hardware", "gpu-present"},
                                                 {"K8s.node", "source-node"},
                                                 {"K8s.policy", "v"},
                                                 {"NodeTopology.label", "kubernetes.io/os", true}});

size_t ReadingCount(const Snapshot& snapshot) {
  size_t readings = 0;
  for (const auto& [name, section] : snapshot.sections) readings += section.size();
  return readings;
}

}  // namespace

TextEnd EndOf(std::string_view text) {
  if (Trim(text).starts_with('{')) return TextEnd::kClosed;
  return text.ends_with('\n') || text.ends_with('}') ? TextEnd::kAfterLine : TextEnd::kMidLine;
}

int64_t LackingLabels(const Snapshot& snapshot) {
  if (snapshot.labels.empty()) return 0;
  int64_t lacking =
      std::max<int64_t>(0, ParseInteger(snapshot.Text("NodeTopology.summary.label-count")).value_or(0));
  for (const auto& [key, marks] : snapshot.labels) lacking -= std::ssize(marks);
  return std::max<int64_t>(0, lacking);
}

Failure CutShort(std::string_view sign) {
  return BadInput(fmt::format("the snapshot is cut short: {}", sign), "Copy it again, or take a new one.");
}

Status CheckEnding(const Snapshot& snapshot, std::string_view last_section, bool ends_in_mid_line) {
  const Entries* entries = snapshot.Section(last_section);
  if (entries == nullptr) return Ok();
  const auto* ending = std::ranges::find_if(
      kEndings, [&](const Ending& each) { return last_section.starts_with(each.section); });
  const bool has_ending = ending != kEndings.end();
  const bool is_reached = has_ending && !entries->empty() && entries->rbegin()->first >= ending->reaches;
  const size_t readings = ReadingCount(snapshot);
  bool is_cut = false;
  if (ends_in_mid_line) {
    const bool lacks_labels = last_section == kLabelSection && LackingLabels(snapshot) > 0;
    is_cut = (!is_reached || lacks_labels) && readings >= kLongSection;
  } else if (has_ending) {
    const bool should_be_long = ending->is_long && !entries->empty() && readings >= kUnabridged;
    is_cut = !is_reached && (entries->size() >= kLongSection || should_be_long);
  } else {
    // Since the first generation, both the policy and the node follow the images.
    is_cut = last_section == "K8s.image" && readings >= kUnabridged &&
             snapshot.Section("K8s.node") == nullptr &&
             !snapshot.api_version.starts_with("snapshot.dgxc.io/");
  }
  return is_cut ? Status(CutShort(fmt::format("it ends inside {}", Excerpt(last_section)))) : Ok();
}

bool EndsEarly(const Snapshot& snapshot, std::string_view last_section) {
  constexpr auto kNeverLast = std::to_array<std::string_view>(
      {"K8s.server", "K8s.image", "K8s.policy", "OS.grub", "OS.sysctl", "OS.kmod",
       "SystemD.containerd.service", "SystemD.docker.service", "NodeTopology.summary", "NodeTopology.taint"});
  return ReadingCount(snapshot) >= kUnabridged && Has(kNeverLast, last_section);
}

}  // namespace gpuplan::aicr
