#include "analysis/waste/node_replay.h"

#include <algorithm>
#include <cmath>

#include "analysis/waste/cadence.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "fleet/layout.h"

namespace gpuplan {
namespace {

constexpr double kUsedUpShare = 0.95;

double MeanAt(const std::vector<const FactSeries*>& all, Time end, double otherwise) {
  std::optional<double> mean;
  for (const FactSeries* series : all) {
    if (const Step* step = StepAt(series->steps, end)) mean = std::max(mean.value_or(0), step->mean);
  }
  return std::clamp(mean.value_or(otherwise), 0.0, 1.0);
}

Resources AmountsAt(const std::vector<const FactSeries*>& all, Time end) {
  Resources amounts;
  for (const FactSeries* series : all) {
    if (const Step* step = StepAt(series->steps, end)) {
      amounts[series->subject.resource] =
          std::llround(std::clamp<double>(step->max, 0, limits::kReplicasPerDevice * limits::kGpusPerNode));
    }
  }
  return amounts;
}

int64_t MostGpusAtOnce(const PastNode& past, const Range& range) {
  int64_t most = 0;
  for (size_t i = 0; i < range.Count(); ++i) {
    const auto is_there = [&](const auto& entry) {
      return entry.second.Covered(i) > 0 || entry.second.IsFaulty(range.EndOf(i));
    };
    most = std::max<int64_t>(most, std::ranges::count_if(past.gpus, is_there));
  }
  return most;
}

}  // namespace

NodeReplay::NodeReplay(std::string_view name, const PastNode& past, const PresentNode* present,
                       int64_t gpus_before, const Setting& setting)
    : name_(name),
      past_(past),
      present_(present),
      setting_(setting),
      range_(setting.period.range),
      samples_(range_.Count()),
      gpus_seen_(std::max(gpus_before, MostGpusAtOnce(past, range_))),
      shape_(nullptr, {past, gpus_seen_, present}) {
  for (const FactSeries* series : past.Of(Fact::kNodeAllocatable)) {
    for (const Step& step : series->steps) {
      double& samples = samples_[range_.IndexOf(step.end)];
      samples = std::max(samples, static_cast<double>(step.samples));
    }
  }
  for (const double samples : samples_) listed_.push_back(samples / setting.usual_samples);
  // A node that is there in the steps before and after was there throughout, even if scrapes were missed.
  for (size_t i = 1; i + 1 < listed_.size(); ++i) {
    if (listed_[i - 1] > 0 && listed_[i] > 0 && listed_[i + 1] > 0) listed_[i] = 1;
  }
  existence_ = listed_ = Presence(listed_, 1 / setting.usual_samples);
  for (size_t i = 0; i < existence_.size(); ++i) {
    for (const auto& [key, gpu] : past.gpus) existence_[i] = std::max(existence_[i], gpu.Covered(i));
  }
  for (const Pod* pod : present != nullptr ? present->pods : std::vector<const Pod*>()) {
    present_pods_.push_back({pod->meta.ns, pod->meta.name});
  }
}

void NodeReplay::UpdateShape(Time end, bool listed) {
  std::optional<Node> offered;
  if (listed) {
    const Labels* labels = setting_.objects.NodeLabels(name_, end);
    offered = Node{.meta = {.labels = labels != nullptr ? *labels : Labels()},
                   .capacity = AmountsAt(past_.Of(Fact::kNodeCapacity), end),
                   .allocatable = AmountsAt(past_.Of(Fact::kNodeAllocatable), end)};
    offered->capacity.insert(offered->allocatable.begin(), offered->allocatable.end());
  }
  const auto parts = [](const Node& node) {
    return std::tie(node.meta.labels, node.capacity, node.allocatable);
  };
  if (offered && offered_ ? parts(*offered) == parts(*offered_)
                          : offered.has_value() == offered_.has_value()) {
    return;
  }
  offered_ = std::move(offered);
  shape_ = NodeShape(offered_ ? &*offered_ : nullptr, {past_, gpus_seen_, present_});
}

// Measured against the node's own samples, which the same scrapes brought.
double NodeReplay::PresenceOf(const PastPod& pod, const Step& request, size_t step) const {
  const double whole = IsListed(step) ? samples_[step] : setting_.usual_samples;
  const double there =
      std::min(1.0, static_cast<double>(request.samples) / whole) * (IsListed(step) ? listed_[step] : 1);
  return there * (1 - MeanAt(pod.finished, request.end, 0));
}

void NodeReplay::AddRecordedClaims(size_t step, NodeStep& state) {
  for (const auto& [name, pod] : past_.pods) {
    for (const FactSeries* series : pod.requests) {
      const Step* request = StepAt(series->steps, range_.EndOf(step));
      const double presence = request != nullptr && request->max >= 1 ? PresenceOf(pod, *request, step) : 0;
      if (presence <= kTolerance) continue;
      const Stock* stock = shape_.StockOffering(series->subject.resource);
      Claim* last = state.claims.empty() ? nullptr : &state.claims.back();
      if (last != nullptr && last->pod == &name && last->stock == stock) {
        last->units += request->max;  // Another container.
      } else {
        state.claims.push_back({&name, stock, request->max, presence});
      }
    }
  }
}

// A pod that still runs has held its GPUs since it started.
void NodeReplay::AddPresentClaims(size_t step, NodeStep& state) {
  for (size_t i = 0; i < present_pods_.size(); ++i) {
    const Pod& pod = *present_->pods[i];
    const Time end = range_.EndOf(step);
    const double presence =
        std::min(existence_[step], ToHours(end - pod.started.value_or(end)) / ToHours(range_.step));
    for (const auto& [resource, units] : pod.requests) {
      if (presence <= 0 || units <= 0 || !IsGpuResource(resource)) continue;
      state.claims.push_back(
          {&present_pods_[i], shape_.StockOffering(resource), static_cast<double>(units), presence});
    }
  }
}

void NodeReplay::AddSlots(size_t step, NodeStep& state) const {
  const Time end = range_.EndOf(step);
  const PastGpu::Context context{
      .idle_below = setting_.idle_below,
      .exporter_names_pods = setting_.exporter_names_pods,
      .has_memory = setting_.period.memory_by_step,
      .node_model = shape_.model,
      .stock_of = [&](const std::string& profile) { return shape_.StockOf(profile); },
      .is_gone =
          [&](const PodName& pod) {
            return IsListed(step) && past_.pods.contains(pod) &&
                   std::ranges::none_of(state.claims, [&](const Claim& claim) { return *claim.pod == pod; });
          }};
  int64_t unseen = shape_.gpus;
  for (const auto& [key, gpu] : past_.gpus) {
    if (gpu.Covered(step) == 0 && !gpu.IsFaulty(end)) continue;
    gpu.AddSlots(range_, step, existence_[step], context, state.slots);
    --unseen;
  }
  if (unseen > 0) {
    state.slots.push_back({.gpus = static_cast<double>(unseen) * existence_[step], .model = shape_.model});
  }
}

// A pod with a GPU needs some CPU and memory too.
bool NodeReplay::IsUsedUp(Time end) const {
  return std::ranges::any_of(past_.Of(Fact::kNodeRequested), [&](const FactSeries* requested) {
    const Step* share = StepAt(requested->steps, end);
    if (share == nullptr) return false;
    const std::string& resource = requested->subject.resource;
    const double least = resource == "cpu" ? 1 : 1 << 30;
    return share->mean >= kUsedUpShare - kTolerance ||
           std::ranges::any_of(past_.Of(Fact::kNodeSize), [&](const FactSeries* size) {
             return size->subject.resource == resource &&
                    size->steps.front().max * (1 - share->mean) < least - kTolerance;
           });
  });
}

NodeStep NodeReplay::At(size_t step) {
  const Time end = range_.EndOf(step);
  UpdateShape(end, IsListed(step));
  NodeStep state{.claims_are_all = IsListed(step) && setting_.pods_recorded,
                 .unhealthy = shape_.unhealthy * existence_[step],
                 .unavailable = std::max(1 - MeanAt(past_.Of(Fact::kNodeReady), end, 1),
                                         MeanAt(past_.Of(Fact::kNodeCordoned), end, 0)),
                 .stranded = IsUsedUp(end)};
  AddRecordedClaims(step, state);
  if (!state.claims_are_all && state.claims.empty()) AddPresentClaims(step, state);
  AddSlots(step, state);
  return state;
}

}  // namespace gpuplan
