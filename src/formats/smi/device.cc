#include "formats/smi/device.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace gpuplan {
namespace {

struct SmiField {
  std::string_view field;
  std::string_view metric;
  double scale = 1;
};

constexpr auto kSmiFields = std::to_array<SmiField>({
    {"utilization.gpu", "nvidia_smi_utilization_gpu_ratio", 0.01},
    {"memory.used", "nvidia_smi_memory_used_bytes", 1 << 20},
    {"memory.total", "nvidia_smi_memory_total_bytes", 1 << 20},
    {"power.draw", "nvidia_smi_power_draw_watts"},
    {"power.limit", "nvidia_smi_power_limit_watts"},
    {"temperature.gpu", "nvidia_smi_temperature_gpu"},
    {"clocks_event_reasons.active", "nvidia_smi_clocks_event_reasons_active"},
    {"clocks_throttle_reasons.active", "nvidia_smi_clocks_event_reasons_active"},
    {"remapped_rows.pending", "nvidia_smi_remapped_rows_pending"},
    {"remapped_rows.failure", "nvidia_smi_remapped_rows_failure"},
    {"mig.mode.current", "nvidia_smi_mig_mode_current"},
});

std::string_view IfGiven(std::string_view text) {
  return text.starts_with('[') || text == "N/A" || SaysLost(text) ? "" : text;
}

}  // namespace

SmiDevice::SmiDevice(std::vector<RawSeries>& series, std::string_view uuid, std::string_view index,
                     std::string_view model)
    : series_(&series), labels_{{"uuid", IfGiven(uuid)}, {"index", index}, {"name", IfGiven(model)}} {}

SmiDevice SmiDevice::Slice(int id, std::string_view profile) const {
  SmiDevice slice = *this;
  slice.labels_.Add("GPU_I_ID", std::to_string(id));
  slice.labels_.Add("GPU_I_PROFILE", profile);

  return slice;
}

void SmiDevice::Announce(const Labels& topology) const {
  Add("nvidia_smi_gpu_info", 1);
  for (const auto& [key, value] : topology.Entries()) series_->back().labels.Add(key, value);
}

void SmiDevice::Set(std::string_view field, std::string_view text) const {
  if (SaysLost(text)) Add("nvidia_smi_gpu_lost", 1);
  const auto* known = std::ranges::find(kSmiFields, field, &SmiField::field);
  const std::optional<double> number = SmiNumber(text);
  if (known != kSmiFields.end() && number) Add(known->metric, *number * known->scale);
}

void SmiDevice::Add(std::string_view metric, double value) const {
  series_->push_back({std::string(metric), labels_, {{.value = value}}});
}

bool SmiDevice::IsField(std::string_view field) {
  return std::ranges::find(kSmiFields, field, &SmiField::field) != kSmiFields.end();
}

std::optional<double> SmiNumber(std::string_view text) {
  text = Trim(text);
  if (text == "Enabled" || text == "Yes") return 1;
  if (text == "Disabled" || text == "No") return 0;
  if (uint32_t mask = 0; ConsumePrefix(text, "0x")) {
    return std::from_chars(text.begin(), text.end(), mask, 16).ec == std::errc() ? std::optional<double>(mask)
                                                                                 : std::nullopt;
  }
  for (const std::string_view unit : {"MiB", "%", "W", "C"}) ConsumeSuffix(text, unit);
  // A spreadsheet may have saved a decimal comma. Before exactly three digits, a comma groups thousands.
  const bool groups =
      text.find(',') != std::string_view::npos && Trim(text.substr(text.find(',') + 1)).size() == 3;
  return ParseNumber(ReplaceAll(Trim(text), ",", groups ? "" : "."));
}

bool SaysLost(std::string_view text) {
  return Contains(text, "GPU is lost") || Contains(text, "Unable to determine the device handle");
}

}  // namespace gpuplan
