#include <algorithm>
#include <array>
#include <map>

#include <pugixml.hpp>

#include "base/collections.h"
#include "base/text.h"
#include "formats/smi/device.h"
#include "formats/smi/smi.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

// Tag names recur under other parents, so values are found by their full path. The first that has one counts.
std::string_view XmlText(pugi::xml_node parent, std::initializer_list<const char*> paths) {
  for (const char* path : paths) {
    const std::string_view text = Trim(parent.first_element_by_path(path).child_value());
    if (!text.empty() && text != "N/A") return text;
  }
  return "";
}

void AddClockEvents(pugi::xml_node gpu, const SmiDevice& device) {
  constexpr auto kBits =
      std::to_array<std::pair<std::string_view, int>>({{"_hw_slowdown", 0x8},
                                                       {"_sw_thermal_slowdown", 0x20},
                                                       {"_hw_thermal_slowdown", 0x40},
                                                       {"_hw_power_brake_slowdown", 0x80}});
  const pugi::xml_node newer = gpu.child("clocks_event_reasons");
  const pugi::xml_node reasons = newer.empty() ? gpu.child("clocks_throttle_reasons") : newer;
  int mask = 0;
  for (const pugi::xml_node reason : reasons.children()) {
    for (const auto& [suffix, bit] : kBits) {
      if (std::string_view(reason.name()).ends_with(suffix) && Trim(reason.child_value()) == "Active") {
        mask |= bit;
      }
    }
  }
  if (!reasons.empty()) device.Add("nvidia_smi_clocks_event_reasons_active", mask);
}

// The compute instances of one GPU instance share its memory, and divide its multiprocessors.
std::map<int, SmiDevice> AddInstances(pugi::xml_node gpu, const std::string& model, const SmiDevice& device) {
  std::map<int, std::pair<pugi::xml_node, int>> instances;
  for (const pugi::xml_node each : gpu.child("mig_devices").children("mig_device")) {
    const std::optional<int> id = ParseIndex(XmlText(each, {"gpu_instance_id"}));
    if (!id) continue;
    instances[*id].first = each;
    instances[*id].second +=
        ParseIndex(XmlText(each, {"device_attributes/shared/multiprocessor_count"})).value_or(0) % 1024;
  }
  std::map<int, SmiDevice> slices;
  for (const auto& [id, instance] : instances) {
    const std::string_view total = XmlText(instance.first, {"fb_memory_usage/total"});
    const SmiDevice slice =
        device.Slice(id, ProfileOfInstance(model, instance.second, SmiNumber(total).value_or(0)));
    slice.Announce();
    slice.Set("memory.total", total);
    slice.Set("memory.used", XmlText(instance.first, {"fb_memory_usage/used"}));
    slices.emplace(id, slice);
  }
  return slices;
}

void AddXmlGpu(pugi::xml_node gpu, size_t position, std::vector<RawSeries>& series) {
  const std::string_view model = XmlText(gpu, {"product_name"});
  const SmiDevice device(series, XmlText(gpu, {"uuid"}), std::to_string(position), model);
  const std::string_view domain = XmlText(gpu, {"fabric/clusterUuid"});
  const bool in_domain = domain.find_first_not_of("0-") != std::string_view::npos;
  device.Announce(
      {{"clique", in_domain ? fmt::format("{}.{}", domain, XmlText(gpu, {"fabric/cliqueId"})) : ""}});
  device.Set("name", model);
  device.Set("utilization.gpu", XmlText(gpu, {"utilization/gpu_util"}));
  device.Set("memory.used", XmlText(gpu, {"fb_memory_usage/used"}));
  device.Set("memory.total", XmlText(gpu, {"fb_memory_usage/total"}));
  device.Set("temperature.gpu", XmlText(gpu, {"temperature/gpu_temp"}));
  device.Set("power.draw",
             XmlText(gpu, {"gpu_power_readings/average_power_draw", "gpu_power_readings/instant_power_draw",
                           "gpu_power_readings/power_draw", "power_readings/power_draw"}));
  device.Set("power.limit",
             XmlText(gpu, {"gpu_power_readings/current_power_limit", "power_readings/power_limit"}));
  device.Set("mig.mode.current", XmlText(gpu, {"mig_mode/current_mig"}));
  device.Set("remapped_rows.pending", XmlText(gpu, {"remapped_rows/remapped_row_pending"}));
  device.Set("remapped_rows.failure", XmlText(gpu, {"remapped_rows/remapped_row_failure"}));
  AddClockEvents(gpu, device);
  const std::map<int, SmiDevice> slices = AddInstances(gpu, ModelName(model), device);
  for (const pugi::xml_node process : gpu.child("processes").children("process_info")) {
    if (XmlText(process, {"type"}) == "G") continue;  // A display server holds nothing.
    const SmiDevice* slice =
        FindOrNull(slices, ParseIndex(XmlText(process, {"gpu_instance_id"})).value_or(-1));
    (slice != nullptr ? *slice : device).Add("nvidia_smi_compute_app_used_memory_bytes", 1);
  }
}

}  // namespace

// pugixml loads no DTD and expands no entities of the document's own.
SmiSeries ReadSmiXml(std::string_view text) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    const auto line = std::ranges::count(text.substr(0, static_cast<size_t>(parsed.offset)), '\n') + 1;
    return BadInput(fmt::format("line {}: invalid XML: {}", line, parsed.description()),
                    "Create it again with `nvidia-smi -q -x`.");
  }
  std::vector<RawSeries> series;
  for (const pugi::xml_node log : document.children("nvidia_smi_log")) {
    size_t position = 0;  // nvidia-smi's index. `attached_gpus` can count more than are listed.
    for (const pugi::xml_node gpu : log.children("gpu")) AddXmlGpu(gpu, position++, series);
  }
  return series;
}

}  // namespace gpuplan
