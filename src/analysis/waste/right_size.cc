#include "analysis/waste/right_size.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

constexpr double kLeastMeasured =
    0.95;  // Of kLeastHistory, so that one restart does not rule a workload out.
constexpr double kReservedShare = 0.8;

// The highest monthly price of each model, so that a saving is not overstated.
using ModelsOnHand = NameMap<double>;

class Sizer {
 public:
  Sizer(const Usage& usage, const ClusterView& view, const PriceList& prices)
      : usage_(usage),
        held_(usage.pods.front()->devices.front()),
        devices_(std::ssize(usage.pods.front()->devices)) {
    for (const Holding* pod : usage.pods) {
      for (const HeldDevice& held : pod->devices) {
        const std::optional<double> price = MonthlyPrice(*held.gpu, view, prices);
        gpus_ += held.Gpus();
        cost_ = price && cost_ ? std::optional(*cost_ + *price * held.Gpus()) : std::nullopt;
      }
    }
    memory_mib_ = held_.device->memory_total_mib;
    if (const ModelPower* power = FindModelPower(held_.gpu->model);
        !memory_mib_ && power != nullptr && !held_.gpu->mig) {
      memory_mib_ = power->memory_mib;
    }
  }

  [[nodiscard]] double Gpus() const { return gpus_; }

  [[nodiscard]] std::optional<Unsized> WhyNot(Time clock) const {
    const auto is_kept = [&](const Holding* pod) { return pod->IsKept(clock); };
    if (usage_.span.Length() < kLeastHistory ||
        ToHours(usage_.measured) < kLeastMeasured * ToHours(kLeastHistory)) {
      return Unsized::kUnmeasured;
    }
    // What has done nothing all week needs no smaller GPU, but none.
    if (usage_.peak_activity <= 0) return Unsized::kUnused;
    if (std::ranges::any_of(usage_.pods, is_kept)) return Unsized::kKept;
    return ReservesMemory() ? std::optional(Unsized::kReservesMemory) : std::nullopt;
  }

  [[nodiscard]] Sizing ForSharing() const {
    if (!memory_mib_ || *memory_mib_ <= 0 || gpus_ <= 0) return {.why_not = Unsized::kUnmeasured};
    constexpr double kLeastNeed = 0.01;
    // A slice is priced by its compute, but one with less memory also leaves room for others.
    const std::vector<MigProfile> profiles = MigProfiles(held_.gpu->model);
    const auto present = held_.AsSlice() != nullptr
                             ? std::ranges::find(profiles, held_.AsSlice()->profile, &MigProfile::name)
                             : profiles.end();
    std::vector<Fit> fits;
    AddProfile(present != profiles.end() ? present->gpu_share : 1, fits);
    const double need = std::max({usage_.peak_memory_mib / *memory_mib_, usage_.peak_activity, kLeastNeed});
    return {.profile = fits.empty() ? "" : fits.front().profile,
            .sharers = static_cast<int64_t>(1 / (need * (1 + kSizingHeadroom)) + kTolerance)};
  }

  // Such a server takes a set share of whatever it is given, so its peak says nothing about its need.
  [[nodiscard]] bool ReservesMemory() const {
    const Holding& pod = *usage_.pods.front();
    const bool serves = pod.min_replicas || pod.workload.starts_with("Deployment/") ||
                        pod.workload.starts_with("LeaderWorkerSet/");
    return (pod.object != nullptr && pod.object->runs_model_server) ||
           (serves && memory_mib_ &&
            usage_.peak_memory_mib >= kReservedShare * *memory_mib_ * static_cast<double>(devices_));
  }

  [[nodiscard]] std::vector<Fit> Fits(const ModelsOnHand& models) const {
    std::vector<Fit> fits;
    if (!memory_mib_ || *memory_mib_ <= 0 || gpus_ <= 0) return fits;
    for (int64_t fewer = 1; fewer < devices_; ++fewer) {
      const auto count = static_cast<double>(fewer);
      Fit fit{.devices = fewer,
              .model = held_.gpu->model,
              .profile = held_.AsSlice() != nullptr ? held_.AsSlice()->profile : ""};
      if (Try(fit, count * *memory_mib_, count, gpus_ * count / static_cast<double>(devices_), fits)) break;
    }
    AddProfile(std::min(gpus_ / Pods(), 1.0), fits);
    AddModel(models, fits);
    std::ranges::stable_sort(fits, std::greater(),
                             [](const Fit& fit) { return std::pair(fit.saving_per_month, -fit.gpus); });
    return fits;
  }

 private:
  [[nodiscard]] double Pods() const { return static_cast<double>(usage_.pods.size()); }

  // Runs the peaks on a pod with this much memory, and the speed of this many of its present devices.
  bool Try(Fit fit, double memory_mib, double speed, double gpus, std::vector<Fit>& fits) const {
    fit.memory_ratio = usage_.peak_memory_mib / memory_mib;
    fit.activity = usage_.peak_activity / speed;
    // A device that is flat out now may stay so, if the others do nothing.
    const double most_activity = fit.kind == Fit::Kind::kFewerGpus ? 1 : 1 / (1 + kSizingHeadroom);
    if (fit.memory_ratio * (1 + kSizingHeadroom) > 1 || fit.activity > most_activity + kTolerance) {
      return false;
    }
    fit.gpus = gpus;
    if (cost_ && !fit.saving_per_month) fit.saving_per_month = *cost_ * (1 - gpus / gpus_);
    fits.push_back(std::move(fit));
    return true;
  }

  // The smallest that fits, if it takes less than this share of a GPU.
  void AddProfile(double present_share, std::vector<Fit>& fits) const {
    const double device_share = gpus_ / Pods() / static_cast<double>(devices_);
    for (const MigProfile& profile : MigProfiles(held_.gpu->model)) {
      if (profile.gpu_share >= present_share - kTolerance) return;
      const Fit fit{.kind = Fit::Kind::kMigProfile, .model = held_.gpu->model, .profile = profile.name};
      if (Try(fit, profile.memory_mib, profile.compute_share / device_share, profile.gpu_share * Pods(),
              fits)) {
        return;
      }
    }
  }

  // A slower GPU is busy for longer, by the worse of its arithmetic and its memory bandwidth.
  void AddModel(const ModelsOnHand& models, std::vector<Fit>& fits) const {
    const ModelPower* now = FindModelPower(held_.gpu->model);
    if (now == nullptr || !cost_ || held_.gpu->mig) return;
    std::vector<Fit> cheaper;
    for (const auto& [model, price] : models) {
      const ModelPower* other = FindModelPower(model);
      const double saving = *cost_ - price * Pods();
      if (other == nullptr || other == now || price * gpus_ >= *cost_) continue;
      const double speed = std::min(
          {other->teraflops / now->teraflops, other->gigabytes_per_second / now->gigabytes_per_second, 1.0});
      Try({.kind = Fit::Kind::kSmallerModel, .model = model, .saving_per_month = saving}, other->memory_mib,
          speed, Pods(), cheaper);
    }
    if (!cheaper.empty()) fits.push_back(*std::ranges::max_element(cheaper, {}, &Fit::saving_per_month));
  }

  const Usage& usage_;
  const HeldDevice& held_;
  int64_t devices_;
  double gpus_ = 0;
  std::optional<double> cost_ = 0;
  std::optional<double> memory_mib_;
};

ModelsOnHand ListModels(const ClusterView& view, const PriceList& prices) {
  ModelsOnHand models;
  for (const Gpu& gpu : view.cluster.gpus) {
    const std::optional<double> price =
        gpu.Type() == GpuType::kFull ? MonthlyPrice(gpu, view, prices) : std::nullopt;
    if (price) models[gpu.model] = std::max(models[gpu.model], *price);
  }
  return models;
}

}  // namespace

Sizing SizeForSharing(const Usage& usage, const ClusterView& view, const WasteRequest& request) {
  const Sizer sizer(usage, view, request.settings.prices);
  const std::optional<Unsized> why_not = sizer.WhyNot(request.clock);
  return why_not ? Sizing{.why_not = why_not} : sizer.ForSharing();
}

std::vector<Oversized> FindOversized(const std::vector<Usage>& usages, const ClusterView& view,
                                     const WasteRequest& request, Notes& notes) {
  const ModelsOnHand models = ListModels(view, request.settings.prices);
  std::vector<Oversized> all;
  std::vector<std::string> servers;
  for (const Usage& usage : usages) {
    const Sizer sizer(usage, view, request.settings.prices);
    const std::optional<Unsized> why_not = sizer.WhyNot(request.clock);
    if (why_not && why_not != Unsized::kReservesMemory) continue;
    if (why_not) {
      servers.push_back(usage.pods.front()->pod.ns + "/" + usage.pods.front()->workload);
    } else if (std::vector<Fit> fits = sizer.Fits(models); !fits.empty()) {
      all.push_back({view.cluster.name, usage, sizer.Gpus(), std::move(fits)});
    }
  }
  if (!servers.empty()) {
    notes.Assume("note.servers-not-sized", {{"count", servers.size()}, {"names", JoinSome(servers)}});
  }
  return all;
}

}  // namespace gpuplan
