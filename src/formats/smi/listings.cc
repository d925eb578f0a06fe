// The two outputs that only say which devices there are: -L and topo -m.

#include "base/text.h"
#include "formats/smi/device.h"
#include "formats/smi/smi.h"
#include "formats/text/text_source.h"

namespace gpuplan {
namespace {

std::string_view Between(std::string_view text, std::string_view before, std::string_view after) {
  const size_t start = text.find(before);
  if (start == std::string_view::npos) return "";
  text.remove_prefix(start + before.size());
  return Trim(text.substr(0, text.find(after)));
}

// "1c.3g.71gb" and "2c.3g.71gb" are compute instances, which together are one slice.
class InstanceCounter {
 public:
  // The slice's profile if the device starts a new one, else empty.
  std::string_view Take(std::string_view device) {
    const size_t split = device.find("c.");
    const std::string_view profile = split == std::string_view::npos ? device : device.substr(split + 2);
    const int size = ParseIndex(profile.substr(0, profile.find('g'))).value_or(1);
    const int compute =
        split == std::string_view::npos ? size : ParseIndex(device.substr(0, split)).value_or(size);
    const bool continues = profile == open_profile_ && compute <= room_;
    room_ = (continues ? room_ : size) - compute;
    open_profile_ = profile;
    return continues ? "" : profile;
  }

 private:
  std::string open_profile_;
  int room_ = 0;
};

}  // namespace

bool IsSmiListLine(std::string_view line) {
  return (line.starts_with("GPU ") && Contains(line, "(UUID: ")) ||
         line.starts_with("Unable to determine the device handle");
}

bool IsSmiTopologyHeader(std::string_view line) {
  return Contains(line, "GPU0") && Contains(line, "CPU Affinity");
}

SmiSeries ReadSmiList(std::string_view text) {
  std::vector<RawSeries> series;
  std::optional<SmiDevice> gpu;
  InstanceCounter instances;
  int next_index = 0;
  int slices = 0;
  StringSource source(text);
  RETURN_IF_ERROR(ForEachLine(source, [&](std::string_view line, size_t /*number*/) {
    line = Trim(line);
    if (IsSmiListLine(line)) {
      const int index =
          line.starts_with("GPU ") ? ParseIndex(Between(line, "GPU ", ":")).value_or(next_index) : next_index;
      gpu.emplace(series, Between(line, "(UUID: ", ")"), std::to_string(index),
                  SaysLost(line) ? "" : Between(line, ": ", "(UUID"));
      gpu->Announce();
      gpu->Set("name", line);
      next_index = index + 1;
      instances = {};
      slices = 0;
    } else if (gpu && line.starts_with("MIG ")) {
      // The listing has no instance ids, and negative ones give way to an input that has.
      if (const std::string_view profile = instances.Take(Between(line, "MIG ", " Device"));
          !profile.empty()) {
        gpu->Slice(-++slices, profile).Announce();
      }
    }
  }));
  return series;
}

SmiSeries ReadSmiTopology(std::string_view text) {
  std::vector<RawSeries> series;
  StringSource source(text);
  RETURN_IF_ERROR(ForEachLine(source, [&](std::string_view line, size_t /*number*/) {
    std::string_view row = Trim(line);
    if (IsSmiTopologyHeader(row) || !ConsumePrefix(row, "GPU")) return;
    const std::string_view index = row.substr(0, row.find_first_of(" \t"));
    if (ParseIndex(index)) SmiDevice(series, "", index, "").Announce();
  }));
  return series;
}

}  // namespace gpuplan
