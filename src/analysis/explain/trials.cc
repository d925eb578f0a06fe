#include "analysis/explain/trials.h"

#include "analysis/simulate/edit.h"
#include "analysis/simulate/fates.h"
#include "analysis/simulate/quota_figures.h"
#include "analysis/simulate/volcano_figures.h"

namespace gpuplan {
namespace {

// Making a twin costs in proportion to its objects.
constexpr int64_t kObjectsPerKind = 600'000;
constexpr int64_t kFewestTries = 12;
constexpr int64_t kMostTries = 400;
constexpr int64_t kMostTriedInTurn = 64;

}  // namespace

Trials::Trials(const Scene& its_scene, const Party& its_party) : scene(its_scene), party(its_party) {
  const Objects& live = scene.live;
  const int64_t objects =
      1 + std::ssize(live.pods) + 4 * (std::ssize(live.nodes) + std::ssize(live.kueue_workloads));
  left_ = allowance_ = std::clamp(kObjectsPerKind / objects, kFewestTries, kMostTries);
}

void Trials::BeginKind() { left_ = allowance_; }

// Returns whether they all run again.
bool Trials::MoveAway(const std::vector<PodId>& pods, const Objects& setup, Twin& twin,
                      std::vector<Eviction>& evictions) const {
  const Hosts& hosts = scene.AsItIs().Nodes().hosts;
  Objects cordoned = setup;
  for (Node& node : cordoned.nodes) {
    node.cordoned |= std::ranges::any_of(
        pods, [&](PodId pod) { return hosts[hosts.PodAt(pod).host].node.meta.name == node.meta.name; });
  }
  twin.Reconfigure(std::move(cordoned));
  twin.Restart(pods);
  evictions = twin.Settle().evictions;
  twin.Reconfigure(setup);
  return std::ranges::all_of(pods, [&](PodId pod) {
    const size_t job = hosts.PodAt(pod).job;
    return twin.Jobs()[job].pods.size() >= scene.AsItIs().Jobs()[job].pods.size();
  });
}

std::optional<Effect> Trials::Try(const Attempt& attempt) {
  if (--left_ < 0) return std::nullopt;
  Result<Edited> edited = Edit(scene.setup, {.additions = attempt.nodes}, scene.live);
  if (!edited) return std::nullopt;
  for (const QuotaFigure& figure : attempt.quotas) SetQuotaFigure(figure, edited->setup);
  if (!CheckVolcanoQueues(scene.setup.volcano_queues, edited->setup.volcano_queues)) return std::nullopt;
  const std::unique_ptr<Twin> twin = scene.NewTwin(edited->setup);
  for (const size_t id : attempt.ended) twin->End(id);
  std::vector<Eviction> evictions;
  if (!attempt.moved.empty() && !MoveAway(attempt.moved, edited->setup, *twin, evictions)) {
    return std::nullopt;
  }
  std::vector<size_t> own = party.in_twin;
  if (attempt.in_its_place) {
    for (const size_t id : std::exchange(own, {})) twin->End(id);
    size_t id = twin->Jobs().size();
    std::visit([&](const auto& job) { twin->Submit(job); }, *attempt.in_its_place);
    while (id < twin->Jobs().size()) own.push_back(id++);
  }
  Append(evictions, twin->Settle().evictions);
  if (std::ranges::any_of(own, [&](size_t id) {
        const TwinJob::State state = twin->StateOf(twin->Jobs()[id]);
        return state != TwinJob::State::kRunning && state != TwinJob::State::kAdmitted;
      })) {
    return std::nullopt;
  }
  Effect effect{.is_placed = twin->KnowsNodes()};
  for (const Eviction& each : evictions) {
    if (each.pods > 0) effect.evicts.push_back(DescribeEviction(each, *twin));
  }
  effect.evicts_others = static_cast<int64_t>(std::erase_if(
      effect.evicts, [&](const Evicted& each) { return scene.view.inputs.IsAnonymous(each.name.ns); }));
  return effect;
}

// More is not always better: it may let in a job that is ahead, which then takes the room.
std::optional<Trials::Least> Trials::FindLeast(int64_t most,
                                               const std::function<Attempt(int64_t)>& attempt_at) {
  if (most <= kMostTriedInTurn && Affords(most * 3)) {
    for (int64_t step = 1; step <= most; ++step) {
      if (std::optional<Effect> effect = Try(attempt_at(step))) return Least{step, *std::move(effect)};
    }
    return std::nullopt;
  }
  std::optional<Effect> effect = most > 0 ? Try(attempt_at(most)) : std::nullopt;
  if (!effect) return std::nullopt;
  Least least{most, *std::move(effect)};
  for (int64_t failing = 0; least.step - failing > 1;) {
    const int64_t step = failing + (least.step - failing) / 2;
    if (std::optional<Effect> fewer = Try(attempt_at(step))) {
      least = {step, *std::move(fewer)};
    } else {
      failing = step;
    }
  }
  return least;
}

}  // namespace gpuplan
