// The two outputs that have no readings: -L and topo -m.

#include <algorithm>
#include <span>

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

// Tabs become spaces once pasted, and some are doubled.
std::vector<std::string> WordsOf(std::string_view line) {
  const std::string spaced = ReplaceAll(line, "\t", " ");
  std::vector<std::string> words;
  for (const std::string_view word : Split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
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
  size_t gpus = 0;
  size_t nics = 0;
  StringSource source(text);
  RETURN_IF_ERROR(ForEachLine(source, [&](std::string_view line, size_t /*number*/) {
    if (IsSmiTopologyHeader(line)) {
      const std::vector<std::string> columns =
          WordsOf(line.substr(line.find("GPU0"), line.find("CPU Affinity") - line.find("GPU0")));
      gpus = static_cast<size_t>(
          std::ranges::count_if(columns, [](const std::string& name) { return name.starts_with("GPU"); }));
      nics = columns.size() - gpus;
      return;
    }
    std::vector<std::string> cells = WordsOf(line);
    if (cells.empty() || !cells[0].starts_with("GPU") || !ParseIndex(cells[0].substr(3))) return;
    cells.resize(1 + gpus + nics + 2);
    const auto joined = [&](size_t first, size_t count) {
      const auto part = std::span(cells).subspan(first, count);
      return Join({part.begin(), part.end()}, " ");
    };
    SmiDevice(series, "", cells[0].substr(3), "")
        .Announce({{"gpu_links", joined(1, gpus)},
                   {"nic_links", joined(1 + gpus, nics)},
                   {"cpu_affinity", cells[1 + gpus + nics]},
                   {"numa_node", cells.back()}});
  }));
  return series;
}

}  // namespace gpuplan
