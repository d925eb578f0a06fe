#include "formats/metrics/exporters.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuplan {
namespace {

using enum Exporter;
using enum Signal;
constexpr double kPercent = 0.01;
constexpr double kBytes = 1.0 / (1 << 20);

constexpr auto kGpuMetrics = std::to_array<GpuMetric>({
    {"DCGM_FI_DEV_GPU_UTIL", kUtilization, kDcgm, kPercent},
    {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", kEngineActive},
    {"DCGM_FI_DEV_FB_USED", kMemoryUsedMiB},
    {"DCGM_FI_DEV_FB_FREE", kMemoryFreeMiB},
    {"DCGM_FI_DEV_FB_RESERVED", kMemoryReservedMiB},
    {"DCGM_FI_DEV_FB_TOTAL", kMemoryTotalMiB},
    {"DCGM_FI_DEV_POWER_USAGE", kPowerWatts},
    {"DCGM_FI_DEV_POWER_MGMT_LIMIT", kPowerLimitWatts},
    {"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", kEnergyJoules, kDcgm, 0.001},
    {"DCGM_FI_DEV_GPU_TEMP", kTemperatureC},
    {"DCGM_FI_DEV_CLOCKS_EVENT_REASONS", kClockEvents},
    {"DCGM_FI_DEV_CLOCK_THROTTLE_REASONS", kClockEvents},
    {"DCGM_FI_DEV_XID_ERRORS", kLastXid},
    {"DCGM_FI_DEV_ROW_REMAP_PENDING", kRowRemapPending},
    {"DCGM_FI_DEV_ROW_REMAP_FAILURE", kRowRemapFailure},
    {"DCGM_FI_DEV_MIG_MODE", kMigMode},
    {"DCGM_FI_DEV_SM_CLOCK", kPresent, kDcgm, 0},
    // dcgm-exporter's 1.x names.
    {"dcgm_gpu_utilization", kUtilization, kDcgm, kPercent},
    {"dcgm_fb_used", kMemoryUsedMiB},
    {"dcgm_fb_free", kMemoryFreeMiB},
    {"dcgm_power_usage", kPowerWatts},
    {"dcgm_gpu_temp", kTemperatureC},
    {"dcgm_xid_errors", kLastXid},
    // nvidia_gpu_exporter. The readers of nvidia-smi's own output use these names too.
    {"nvidia_smi_gpu_info", kPresent, kNvidiaSmi, 0},
    {"nvidia_smi_utilization_gpu_ratio", kUtilization, kNvidiaSmi},
    {"nvidia_smi_memory_used_bytes", kMemoryUsedMiB, kNvidiaSmi, kBytes},
    {"nvidia_smi_memory_total_bytes", kMemoryTotalMiB, kNvidiaSmi, kBytes},
    {"nvidia_smi_power_draw_watts", kPowerWatts, kNvidiaSmi},
    {"nvidia_smi_power_limit_watts", kPowerLimitWatts, kNvidiaSmi},
    {"nvidia_smi_temperature_gpu", kTemperatureC, kNvidiaSmi},
    {"nvidia_smi_clocks_event_reasons_active", kClockEvents, kNvidiaSmi},
    {"nvidia_smi_remapped_rows_pending", kRowRemapPending, kNvidiaSmi},
    {"nvidia_smi_remapped_rows_failure", kRowRemapFailure, kNvidiaSmi},
    {"nvidia_smi_mig_mode_current", kMigMode, kNvidiaSmi},
    {"nvidia_smi_compute_app_used_memory_bytes", kComputeProcess, kNvidiaSmi, 0},
    {"nvidia_smi_gpu_lost", kLost, kNvidiaSmi},
    // AMD, with no prefix and with the one of its example configuration.
    {"gpu_gfx_activity", kUtilization, kAmd, kPercent},
    {"gpu_used_vram", kMemoryUsedMiB, kAmd},
    {"gpu_total_vram", kMemoryTotalMiB, kAmd},
    {"gpu_power_usage", kPowerWatts, kAmd},
    {"gpu_package_power", kPowerWatts, kAmd},
    {"gpu_junction_temperature", kTemperatureC, kAmd},
    {"gpu_edge_temperature", kTemperatureC, kAmd},
    {"gpu_health", kHealthy, kAmd},
    {"amd_gpu_gfx_activity", kUtilization, kAmd, kPercent},
    {"amd_gpu_used_vram", kMemoryUsedMiB, kAmd},
    {"amd_gpu_total_vram", kMemoryTotalMiB, kAmd},
    {"amd_gpu_power_usage", kPowerWatts, kAmd},
    {"amd_gpu_package_power", kPowerWatts, kAmd},
    {"amd_gpu_junction_temperature", kTemperatureC, kAmd},
    {"amd_gpu_edge_temperature", kTemperatureC, kAmd},
    {"amd_gpu_health", kHealthy, kAmd},
    // HAMi, from 2.9 and before. Its ratios run to 100.
    {"hami_host_gpu_utilization_ratio", kUtilization, kHamiHost, kPercent},
    {"hami_host_gpu_memory_used_bytes", kMemoryUsedMiB, kHamiHost, kBytes},
    {"hami_gpu_memory_limit_bytes", kPresent, kHamiHost, 0},
    {"hami_vgpu_memory_allocated_bytes", kPresent, kHami, 0},
    {"hami_vgpu_memory_used_bytes", kPresent, kHami, 0},
    {"HostCoreUtilization", kUtilization, kHamiHost, kPercent},
    {"HostGPUMemoryUsage", kMemoryUsedMiB, kHamiHost, kBytes},
    {"GPUDeviceMemoryLimit", kPresent, kHamiHost, 0},
    {"vGPU_device_memory_usage_in_bytes", kPresent, kHami, 0},
    // Volcano's scheduler.
    {"volcano_vgpu_device_memory_limit", kPresent, kHamiHost, 0},
    {"volcano_vgpu_device_shared_number", kPresent, kHamiHost, 0},
    // GKE's device plugin, for a container and for the node.
    {"duty_cycle", kUtilization, kGke, kPercent},
    {"memory_used", kMemoryUsedMiB, kGke, kBytes},
    {"memory_total", kMemoryTotalMiB, kGke, kBytes},
    {"duty_cycle_gpu_node", kUtilization, kGke, kPercent},
    {"memory_used_gpu_node", kMemoryUsedMiB, kGke, kBytes},
    {"memory_total_gpu_node", kMemoryTotalMiB, kGke, kBytes},
    // Ascend's npu-exporter.
    {"npu_chip_info_utilization", kUtilization, kAscend, kPercent},
    {"npu_chip_info_hbm_used_memory", kMemoryUsedMiB, kAscend},
    {"npu_chip_info_hbm_total_memory", kMemoryTotalMiB, kAscend},
    {"npu_chip_info_power", kPowerWatts, kAscend},
    {"npu_chip_info_temperature", kTemperatureC, kAscend},
    {"npu_chip_info_health_status", kHealthy, kAscend},
});

constexpr auto kRequestCounters = std::to_array<RequestCounter>({
    {"inference_requests_total", "", ""},
    {"http_requests_total", "service", "infer"},
    {"request_count", "destination_workload", "gpu"},
    {"istio_requests_total", "destination_service", "infer"},
});

}  // namespace

std::optional<double> GpuMetric::Convert(double raw) const {
  constexpr double kBlankInt32 = 2147483632;
  constexpr double kBlankDouble = 1.4e14;
  const bool is_sentinel = raw >= kBlankDouble || (raw >= kBlankInt32 && raw <= kBlankInt32 + 3);
  if (std::isnan(raw) || raw < 0 || is_sentinel) return std::nullopt;
  return raw * scale;
}

std::span<const GpuMetric> GpuMetrics() { return kGpuMetrics; }
std::span<const RequestCounter> RequestCounters() { return kRequestCounters; }

const GpuMetric* FindGpuMetric(std::string_view name) {
  const auto* found = std::ranges::find_if(kGpuMetrics, [&](const GpuMetric& metric) {
    return metric.exporter == kAmd ? name.ends_with(metric.name) && !name.starts_with("dcgm_")
                                   : name == metric.name;
  });
  return found == kGpuMetrics.end() ? nullptr : found;
}

}  // namespace gpuplan
