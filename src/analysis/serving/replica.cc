#include "analysis/serving/replica.h"

#include <set>

#include "analysis/queues/rivals.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/node_match.h"
#include "sched/caveats.h"

namespace gpuplan::serving {
namespace {

constexpr std::string_view kModelLabel = "gpuplan/gpu-model";
constexpr std::string_view kGroupKeyLabel = "leaderworkerset.sigs.k8s.io/group-key";

void EditSpec(PodSet& pods, auto edit) {
  PodSpec spec = *pods.spec;
  edit(spec);
  pods.spec = std::make_shared<const PodSpec>(std::move(spec));
}

void DropUnoffered(const Node& node, Job& replica) {
  const auto is_unoffered = [&](const auto& request) {
    return Contains(request.first, "/") && !IsGpuResource(request.first) &&
           !node.allocatable.contains(request.first);
  };
  for (PodSet& pods : replica.pod_sets) {
    if (std::ranges::none_of(pods.spec->Requests(), is_unoffered)) continue;
    EditSpec(pods, [&](PodSpec& spec) {
      for (Container& container : spec.containers) {
        std::erase_if(container.requests, is_unoffered);
        std::erase_if(container.limits, is_unoffered);
      }
    });
  }
}

void KeepOff(const std::vector<std::string>& models, Job& replica) {
  for (PodSet& pods : replica.pod_sets) {
    EditSpec(pods, [&](PodSpec& spec) {
      if (spec.nodes.affinity.empty()) spec.nodes.affinity.emplace_back();
      for (std::vector<Requirement>& term : spec.nodes.affinity) {
        term.push_back({std::string(kModelLabel), "NotIn", models});
      }
    });
  }
}

// The models of the nodes that a pod's selector and tolerations allow. Many services share them.
class ModelsInReach {
 public:
  explicit ModelsInReach(const Objects& setup) : setup_(setup) {}

  std::set<std::string> Of(const NodeConstraints& constraints) {
    const auto found = std::ranges::find(known_, constraints, &Known::first);
    if (found != known_.end()) return found->second;
    std::set<std::string> models;
    for (const Node& node : setup_.nodes) {
      if (SelectsNode(constraints, node) && ToleratesNode(constraints, node)) {
        models.emplace(node.meta.labels[kModelLabel]);
      }
    }
    models.erase("");
    return known_.emplace_back(constraints, std::move(models)).second;
  }

 private:
  using Known = std::pair<NodeConstraints, std::set<std::string>>;

  const Objects& setup_;
  std::vector<Known> known_;
};

bool KeepsDomainToItself(const PodAffinity& term) {
  return term.peers.labels &&
         std::ranges::any_of(term.peers.labels->requirements,
                             [](const Requirement& each) { return each.key == kGroupKeyLabel; });
}

void SetGroupKey(const std::string& key, PodAffinity& term) {
  if (!term.peers.labels) return;
  for (Requirement& each : term.peers.labels->requirements) {
    if (each.key == kGroupKeyLabel && !each.values.empty()) each.values = {key};
  }
}

}  // namespace

void FitReplicasToSite(Site& site, std::span<Service> services, Notes& notes) {
  std::map<std::string_view, std::string_view> model_of_node;
  for (const Gpu& gpu : site.view->cluster.gpus) model_of_node.try_emplace(gpu.node, gpu.model);
  for (Node& node : site.setup.nodes) {
    if (const std::string_view* model = FindOrNull(model_of_node, node.meta.name)) {
      node.meta.labels.Add(kModelLabel, *model);
    }
  }
  ModelsInReach reach(site.setup);
  std::vector<SharedShape> pods;
  std::vector<std::string> confined;
  for (Service& service : services) {
    if (!service.Serves() || !service.replica) continue;
    const Node* home = service.holdings.empty()
                           ? nullptr
                           : FindObject(site.setup.nodes, "", service.holdings.front()->object->node);
    if (home != nullptr) DropUnoffered(*home, *service.replica);
    pods.push_back(GpuPodOf(*service.replica, site.setup));
    std::set<std::string> others = reach.Of(pods.back()->spec->nodes);
    for (const Holding* holding : service.holdings) others.erase(holding->devices.front().gpu->model);
    others.erase(service.GpuModel());
    if (others.empty()) continue;
    KeepOff({others.begin(), others.end()}, *service.replica);
    confined.push_back(service.Text());
  }
  if (!confined.empty()) notes.Assume("note.kept-to-model", {{"names", JoinSome(confined)}});
  const std::vector<Caveat> caveats = PlacementCaveats(site.setup, pods);
  NoteCaveats(caveats, notes);
  for (const Caveat& caveat : caveats) site.confidence = std::min(site.confidence, caveat.confidence);
}

Job NumberedReplica(const Job& replica, int64_t number) {
  Job next = replica;
  next.meta.name += fmt::format("+{}", number);
  std::vector<PodAffinity> terms;
  for (const PodSet& pods : replica.pod_sets) {
    if (terms.empty()) {
      std::ranges::copy_if(pods.spec->affinities, std::back_inserter(terms), KeepsDomainToItself);
    }
  }
  if (terms.empty()) return next;
  for (PodAffinity& term : terms) SetGroupKey(next.meta.name, term);
  // Workers follow their leader by a selector, which names the old group's domain.
  for (PodSet& pods : next.pod_sets) {
    pods.labels = WithLabel(pods.labels, kGroupKeyLabel, next.meta.name);
    EditSpec(pods, [&](PodSpec& spec) {
      std::erase_if(spec.affinities, KeepsDomainToItself);
      Append(spec.affinities, terms);
      const Labels selector = std::exchange(spec.nodes.selector, {});
      for (const auto& [key, value] : selector.Entries()) {
        if (key != terms.front().peers.topology_key) spec.nodes.selector.Add(key, value);
      }
    });
  }
  return next;
}

SharedShape GpuPodOf(const Job& replica, const Objects& setup) {
  const auto found = std::ranges::find_if(replica.pod_sets, [](const PodSet& pods) {
    return RequestsGpus(pods.spec->Requests()) || !pods.spec->claims.empty();
  });
  const PodSet& pods = found != replica.pod_sets.end() ? *found : replica.pod_sets.front();
  return ShapeOfPod(replica.meta.ns, pods.labels, pods.spec, setup, true);
}

bool CouldHold(const Node& node, const PodShape& pod) {
  return Suits(node, pod) && ToleratesNode(pod.spec->nodes, node);
}

}  // namespace gpuplan::serving
