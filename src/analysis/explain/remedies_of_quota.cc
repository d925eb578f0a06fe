// The least rise of the job's own queue's quotas, and of its namespace's.

#include <set>

#include "analysis/explain/remedies.h"
#include "analysis/simulate/fates.h"
#include "analysis/simulate/quota_figures.h"
#include "analysis/simulate/volcano_figures.h"
#include "base/numbers.h"
#include "base/text.h"
#include "fleet/layout.h"

namespace gpuplan {
namespace {

struct Rise {
  QuotaFigure figure;  // As it is.
  int64_t unit = 1;
  int64_t steps = 0;

  [[nodiscard]] bool IsOfGpus() const { return IsGpuResource(ResourceOfKey(figure.resource)); }
  [[nodiscard]] QuotaFigure Raised() const {
    QuotaFigure raised = figure;
    raised.amount = std::min(figure.amount + Times(unit, steps), limits::kResourceAmount);
    return raised;
  }
};

// Whole cores, and whole GiB.
int64_t UnitOfRise(std::string_view resource) {
  if (IsInMillicores(resource)) return 1000;
  return resource.ends_with("memory") || resource.ends_with("storage") ? int64_t{1} << 30 : 1;
}

// What the jobs of a queue, or of a namespace, hold and want together. With that much, nobody waits for
// quota.
Resources DemandOn(const QuotaFigure& figure, const Wish& wish, const Twin& twin) {
  Resources sum;
  for (const TwinJob& job : twin.Jobs()) {
    const kueue::Queue* queue = job.workload ? twin.Kueue()[job.entry].queue : nullptr;
    if (figure.kind == "ClusterQueue" ? queue == nullptr || queue->spec.meta.name != wish.queue
                                      : job.ns != JobIn(wish.submission).meta.ns) {
      continue;
    }
    Resources asked = RequestsOf(job, twin);
    if (figure.kind == "ClusterQueue") asked = kueue::ChargedFor(asked, twin.Kueue().State().config);
    AddResources(sum, asked);
    sum["pods"] += SizeOf(job, twin).pods;
  }
  return sum;
}

int64_t AmpleFor(const QuotaFigure& figure, const Resources& demand, const Twin& twin) {
  std::string_view resource = ResourceOfKey(figure.resource);
  constexpr int64_t kLimitsOverRequests = 16;
  const int64_t times = ConsumePrefix(resource, "limits.") ? kLimitsOverRequests : 1;
  ConsumePrefix(resource, "count/");
  int64_t ample = Times(Amount(demand, resource), times);
  // Its stated use may include pods that were not read.
  for (const ResourceQuota& quota : twin.Setup().quotas) {
    if (quota.meta.ns + "/" + quota.meta.name == figure.name && ample > 0) {
      ample += Amount(quota.used, figure.resource);
    }
  }
  return ample;
}

// Of its queue and those above it, each by all that the jobs below it want. What is deserved comes first,
// since the webhook keeps it within the capability.
std::vector<Rise> AmpleVolcanoRises(const Wish& wish, const Twin& twin) {
  constexpr int64_t kMostWeightAdded = 63;
  const volcano::QueueTree& tree = twin.Volcano().queues;
  const std::optional<size_t> own = JobIn(wish.submission).group ? tree.Find(wish.queue) : std::nullopt;
  if (!own || tree.accounts[*own].is_implied) return {};
  std::vector<const volcano::Queue*> line;
  size_t top = *own;
  for (std::optional<size_t> at = own; at && tree.accounts[*at].spec.meta.name != volcano::kRootQueue;
       at = tree.accounts[*at].parent) {
    line.push_back(&tree.accounts[top = *at].spec);
  }
  Resources demand;
  for (const auto& [id, gang] : twin.Volcano().gangs) {
    if (gang.queue && tree.IsAtOrBelow(*gang.queue, top))
      AddResources(demand, RequestsOf(twin.Jobs()[id], twin));
  }
  const bool reclaims =
      tree.sharing == volcano::Sharing::kCapacity && twin.Volcano().config.Runs(volcano::Action::kReclaim);
  std::vector<Rise> rises;
  const auto add = [&](const char* field, Resources volcano::Queue::* figures, bool may_be_unstated) {
    for (const volcano::Queue* queue : line) {
      for (const auto& [resource, wanted] : demand) {
        if (wanted == 0 ||
            !((queue->*figures).contains(resource) || (may_be_unstated && IsGpuResource(resource))))
          continue;
        const int64_t unit = UnitOfRise(resource);
        rises.push_back(
            {{kVolcanoQueueKind, queue->meta.name, field, resource, Amount(queue->*figures, resource)},
             unit,
             DivideRoundingUp(wanted, unit)});
      }
    }
  };
  if (reclaims) add("deserved", &volcano::Queue::deserved, true);
  add("capability", &volcano::Queue::capability, false);
  if (tree.sharing == volcano::Sharing::kProportion) {
    rises.push_back({{kVolcanoQueueKind, wish.queue, "weight", "", tree.accounts[*own].spec.weight},
                     1,
                     kMostWeightAdded});
  }
  return rises;
}

std::vector<Rise> AmpleRises(const Wish& wish, const Twin& twin) {
  std::vector<Rise> rises = AmpleVolcanoRises(wish, twin);
  NameMap<Resources> demands;
  for (const QuotaFigure& figure : QuotaFiguresOf(twin.Setup())) {
    const bool is_own = figure.kind == "ClusterQueue"
                            ? figure.name == wish.queue
                            : figure.name.starts_with(JobIn(wish.submission).meta.ns + "/");
    if (!is_own || EnforcesNothing(figure.flavor.empty() ? figure.resource : "")) continue;
    if (!demands.contains(figure.kind)) demands[figure.kind] = DemandOn(figure, wish, twin);
    const int64_t lacking = AmpleFor(figure, demands[figure.kind], twin) - figure.amount;
    const int64_t unit = UnitOfRise(figure.resource);
    if (lacking > 0) rises.push_back({figure, unit, DivideRoundingUp(lacking, unit)});
  }
  std::ranges::stable_partition(rises, &Rise::IsOfGpus);
  return rises;
}

Attempt Raising(const std::vector<Rise>& rises) {
  Attempt attempt;
  for (const Rise& rise : rises) {
    if (rise.steps > 0) attempt.quotas.push_back(rise.Raised());
  }
  return attempt;
}

// Lowers each in turn as far as the job still starts, GPUs first.
std::optional<Effect> LowerEach(std::vector<Rise>& rises, Trials& trials) {
  std::optional<Effect> effect;
  for (Rise& rise : rises) {
    const auto least = trials.FindLeast(rise.steps + 1, [&](int64_t step) {
      rise.steps = step - 1;
      return Raising(rises);
    });
    if (!least) return std::nullopt;
    rise.steps = least->step - 1;
    effect = least->effect;
  }
  std::erase_if(rises, [](const Rise& rise) { return rise.steps == 0; });
  return effect;
}

Remedy DescribeRises(const std::vector<Rise>& rises, const Effect& effect) {
  Remedy remedy{.kind = Remedy::Kind::kMoreQuota, .effect = effect, .quotas = Raising(rises).quotas};
  std::vector<std::string> names;
  std::vector<std::string> changes;
  for (const Rise& rise : rises) {
    const auto& [kind, name, flavor, resource, amount] = rise.figure;
    if (!Has(names, kind + " " + name)) names.push_back(kind + " " + name);
    const std::string what = kind == kVolcanoQueueKind
                                 ? rise.figure.Address()
                                 : resource + (flavor.empty() ? "" : " (" + flavor + ")");
    changes.push_back(fmt::format("{} {} → {}", what, AmountText(resource, amount),
                                  AmountText(resource, rise.Raised().amount)));
  }
  remedy.description = {"remedy.more-quota",
                        {{"names", Join(names, ", ")}, {"changes", Join(changes, ", ")}}};
  return remedy;
}

}  // namespace

std::vector<Remedy> MoreQuota(const Wish& wish, Trials& trials) {
  const std::vector<Rise> ample = AmpleRises(wish, trials.scene.AsItIs());
  std::set<std::string> gpu_flavors;
  for (const Rise& rise : ample) {
    if (rise.IsOfGpus() && rise.figure.kind == "ClusterQueue") gpu_flavors.insert(rise.figure.flavor);
  }
  std::optional<Remedy> best;
  int64_t fewest_gpus = 0;
  // One flavor at a time: quota in another may draw the job to nodes that are full.
  for (const std::string& flavor : gpu_flavors.empty() ? std::set<std::string>{""} : gpu_flavors) {
    std::vector<Rise> rises = ample;
    std::erase_if(rises, [&](const Rise& rise) {
      return rise.figure.flavor != flavor && gpu_flavors.contains(rise.figure.flavor);
    });
    const std::optional<Effect> effect = LowerEach(rises, trials);
    int64_t gpus = 0;
    for (const Rise& rise : rises) gpus += rise.IsOfGpus() ? rise.steps : 0;
    if (!effect || rises.empty() || (best && gpus >= fewest_gpus)) continue;
    best = DescribeRises(rises, *effect);
    fewest_gpus = gpus;
  }
  return best ? std::vector{*best} : std::vector<Remedy>();
}

}  // namespace gpuplan
