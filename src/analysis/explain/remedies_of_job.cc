// Remedies that change the job. It is then submitted anew, and so loses its place in the queue.

#include <set>

#include "analysis/explain/remedies.h"
#include "base/text.h"
#include "fleet/node_match.h"

namespace gpuplan {
namespace {

constexpr size_t kMostPlacesTried = 8;
constexpr size_t kMostPlacesOffered = 2;

Attempt Resubmitting(Submission submission, const std::function<void(Job&)>& change) {
  std::visit(
      [&](Job& job) {
        change(job);
        volcano::FitGroupToPods(job);
      },
      submission);
  return {.in_its_place = std::move(submission)};
}

void ChangeSpec(PodSet& pods, const std::function<void(PodSpec&)>& change) {
  PodSpec spec = *pods.spec;
  change(spec);
  pods.spec = std::make_shared<const PodSpec>(std::move(spec));
}

// A job that works with the pods that it has is better left running. A Deployment has a Workload for each
// pod.
bool MayResubmit(const Trials& trials) {
  const Party& party = trials.party;
  const auto works = [&](size_t id) {
    const TwinJob& job = trials.scene.AsItIs().Jobs()[id];
    return !job.pods.empty() && !job.is_gang && job.kind != "Job";
  };
  return party.workloads.size() <= 1 && party.groups.size() <= 1 &&
         std::ranges::none_of(party.in_twin, works);
}

// The set with the most GPUs in all.
size_t LargestSet(const Job& job) {
  const auto size = [](const PodSet& pods) {
    GpuCount all;
    all.Add(GpusIn(pods.spec->Requests()), pods.count);
    return std::pair(all, pods.count);
  };
  return static_cast<size_t>(std::ranges::max_element(job.pod_sets, {}, size) - job.pod_sets.begin());
}

void LimitGpus(const std::string& resource, int64_t most, PodSpec& spec) {
  for (Container& container : spec.containers) {
    for (Resources* amounts : {&container.requests, &container.limits}) {
      if (int64_t* amount = FindOrNull(*amounts, resource)) *amount = std::min(*amount, most);
    }
  }
}

// Where a job could be sent instead.
struct Place {
  std::string flavor;
  Labels labels;
  std::vector<Taint> taints;
};

std::vector<Place> FlavorsOf(const kueue::ClusterQueue& queue, const std::string& resource,
                             const Objects& setup) {
  std::vector<Place> places;
  for (const kueue::ResourceGroup& group : queue.groups) {
    for (const kueue::FlavorQuotas& offer :
         Has(group.covered, resource) ? group.flavors : std::vector<kueue::FlavorQuotas>()) {
      const kueue::Flavor* flavor = FindObject(setup.flavors, "", offer.flavor);
      if (flavor != nullptr) places.push_back({offer.flavor, flavor->node_labels, flavor->taints});
    }
  }
  return places;
}

std::set<std::string> KeysSelected(const NodeConstraints& constraints) {
  std::set<std::string> keys;
  for (const auto& [key, value] : constraints.selector.Entries()) keys.emplace(key);
  for (const std::vector<Requirement>& term : constraints.affinity) {
    for (const Requirement& each : term) keys.insert(each.key);
  }
  return keys;
}

// The node is down, not ready yet, or about to be removed.
bool MarksTrouble(const Taint& taint) {
  constexpr std::array kPrefixes = {
      "node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/",
      "ToBeDeleted",         "aws-node-termination-handler/",     "cloud.google.com/impending"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return taint.key.starts_with(prefix); });
}

// The nodes with room, told apart by the labels that the pod selects on and by their taints.
std::vector<Place> NodesWithRoom(const PodSpec& spec, const std::string& resource, const Twin& twin) {
  const Hosts& hosts = twin.Nodes().hosts;
  const std::set<std::string> keys = KeysSelected(spec.nodes);
  std::map<std::pair<std::string, Labels>, Place> places;
  for (HostId id = 0; id < hosts.Size(); ++id) {
    const Node& node = hosts[id].node;
    if (node.cordoned || node.ready == false ||
        hosts.Free(id, resource) < Amount(spec.Requests(), resource)) {
      continue;
    }
    Place place{.taints = node.taints};
    for (const std::string& key : keys) {
      if (const auto value = node.meta.labels.Find(key)) place.labels.Add(key, *value);
    }
    const Taint* taint = FirstUntolerated(node.taints, spec.nodes.tolerations);
    if (std::ranges::any_of(node.taints, MarksTrouble)) continue;
    places.try_emplace({taint != nullptr ? taint->key + "=" + taint->value : "", place.labels}, place);
  }
  std::vector<Place> all;
  all.reserve(places.size());
  for (const auto& [key, place] : places) all.push_back(place);
  return all;
}

// Returns the tolerations that it adds. The selector's other keys stay, unless the place is a kind of node.
std::vector<Toleration> SendTo(const Place& place, const std::set<std::string>& replaced,
                               NodeConstraints& nodes) {
  Labels selector = place.labels;
  for (const auto& [key, value] : nodes.selector.Entries()) {
    if (!replaced.contains(std::string(key))) selector.Add(key, value);
  }
  nodes.selector = selector;
  for (std::vector<Requirement>& term : nodes.affinity) {
    std::erase_if(term, [&](const Requirement& each) { return replaced.contains(each.key); });
  }
  if (Has(nodes.affinity, std::vector<Requirement>())) nodes.affinity.clear();
  std::vector<Toleration> added;
  while (const Taint* taint = FirstUntolerated(place.taints, nodes.tolerations)) {
    nodes.tolerations.push_back(added.emplace_back(Toleration{taint->key, taint->value, taint->effect}));
  }
  return added;
}

Message DescribePlace(const Place& place, const Remedy& remedy, const NodeConstraints& before) {
  std::vector<std::string> labels;
  for (const auto& [key, value] : place.labels.Entries()) labels.push_back(fmt::format("{}={}", key, value));
  std::vector<std::string> taints;
  taints.reserve(remedy.tolerations.size());
  for (const Toleration& each : remedy.tolerations) taints.push_back(each.key);
  const bool selects_anew = !SelectsNode(before, Node{.meta = {.labels = place.labels}});
  const char* how =
      taints.empty() ? "remedy.select"
                     : (selects_anew && !labels.empty() ? "remedy.select-and-tolerate" : "remedy.tolerate");
  if (taints.empty() && labels.empty()) how = "remedy.unselect";
  return {place.flavor.empty() ? "remedy.other-nodes" : "remedy.other-flavor",
          {{"flavor", place.flavor},
           {"how", Term{how}},
           {"labels", Join(labels, ", ")},
           {"taints", Join(taints, ", ")}}};
}

// Volcano ranks a job by its PodGroup's class. The system's own classes are for nobody else.
std::vector<Remedy> HigherGroupPriority(const Wish& wish, int64_t priority, Trials& trials) {
  std::vector<PriorityClass> classes = trials.scene.setup.priority_classes;
  std::erase_if(classes, [&](const PriorityClass& each) {
    return each.value <= priority || each.meta.name.starts_with("system-");
  });
  std::ranges::stable_sort(classes, {}, &PriorityClass::value);
  const auto least = trials.FindLeast(std::ssize(classes), [&](int64_t step) {
    return Resubmitting(wish.submission, [&](Job& changed) {
      if (changed.group) changed.group->priority = classes[static_cast<size_t>(step - 1)].value;
    });
  });
  if (!least) return {};
  const std::string& name = classes[static_cast<size_t>(least->step - 1)].meta.name;
  return {{.kind = Remedy::Kind::kHigherPriority,
           .description = {"remedy.higher-group-priority", {{"name", name}}},
           .effect = least->effect,
           .name = name}};
}

}  // namespace

std::vector<Remedy> OtherPlaces(const Wish& wish, Trials& trials) {
  const Job& job = JobIn(wish.submission);
  const PodSpec& spec = *job.pod_sets[LargestSet(job)].spec;
  const std::string resource = GpuResourceIn(spec.Requests());
  if (!MayResubmit(trials) || resource.empty()) return {};
  const Objects& setup = trials.scene.setup;
  const kueue::ClusterQueue* queue = FindObject(setup.cluster_queues, "", wish.queue);
  std::vector<Place> places = queue != nullptr ? FlavorsOf(*queue, resource, setup) : std::vector<Place>();
  std::set<std::string> of_flavors;
  for (const Place& place : places) of_flavors.merge(KeysSelected({place.labels}));
  if (places.size() < 2) Append(places, NodesWithRoom(spec, resource, trials.scene.AsItIs()));
  places.resize(std::min(places.size(), kMostPlacesTried));

  std::vector<Remedy> remedies;
  for (const Place& place : places) {
    const std::set<std::string> replaced = place.flavor.empty() ? KeysSelected(spec.nodes) : of_flavors;
    NodeConstraints nodes = spec.nodes;
    Remedy remedy{.kind = place.flavor.empty() ? Remedy::Kind::kOtherNodes : Remedy::Kind::kOtherFlavor,
                  .name = place.flavor,
                  .tolerations = SendTo(place, replaced, nodes)};
    remedy.node_selector = nodes.selector;
    const bool repeats_flavor = place.flavor.empty() && !remedies.empty() && !remedies.front().name.empty();
    if (nodes == spec.nodes || repeats_flavor || remedies.size() == kMostPlacesOffered) continue;
    const std::optional<Effect> effect = trials.Try(Resubmitting(wish.submission, [&](Job& changed) {
      for (PodSet& pods : changed.pod_sets) {
        if (Amount(pods.spec->Requests(), resource) == 0) continue;
        ChangeSpec(pods, [&](PodSpec& each) { SendTo(place, replaced, each.nodes); });
      }
    }));
    if (!effect) continue;
    remedy.effect = *effect;
    remedy.description = DescribePlace(place, remedy, spec.nodes);
    remedies.push_back(std::move(remedy));
  }
  return remedies;
}

std::vector<Remedy> FewerGpus(const Wish& wish, Trials& trials) {
  const Job& job = JobIn(wish.submission);
  const PodSpec& spec = *job.pod_sets[LargestSet(job)].spec;
  const std::string resource = GpuResourceIn(spec.Requests());
  const int64_t asked = Amount(spec.Requests(), resource);
  const auto has_them = [&](const Container& each) {
    return !each.is_init && Amount(each.Requests(), resource) > 0;
  };
  if (!MayResubmit(trials) || std::ranges::count_if(spec.containers, has_them) != 1) return {};
  const auto least = trials.FindLeast(asked - 1, [&](int64_t fewer) {
    return Resubmitting(wish.submission, [&](Job& changed) {
      for (PodSet& pods : changed.pod_sets) {
        ChangeSpec(pods, [&](PodSpec& each) { LimitGpus(resource, asked - fewer, each); });
      }
    });
  });
  if (!least) return {};
  const int64_t count = asked - least->step;
  return {{Remedy::Kind::kFewerGpus,
           {"remedy.fewer-gpus", {{"count", count}, {"asked", asked}, {"resource", resource}}},
           least->effect,
           count}};
}

std::vector<Remedy> FewerPods(const Wish& wish, Trials& trials) {
  const Job& job = JobIn(wish.submission);
  const size_t largest = LargestSet(job);
  const PodSet& set = job.pod_sets[largest];
  if (!MayResubmit(trials)) return {};
  const auto least = trials.FindLeast(set.count - 1, [&](int64_t fewer) {
    return Resubmitting(wish.submission, [&](Job& changed) {
      PodSet& pods = changed.pod_sets[largest];
      pods.count -= fewer;
      if (pods.min_count >= pods.count) pods.min_count.reset();
    });
  });
  if (!least) return {};
  const int64_t count = set.count - least->step;
  return {{Remedy::Kind::kFewerPods,
           {job.pod_sets.size() > 1 ? "remedy.fewer-pods-in-set" : "remedy.fewer-pods",
            {{"count", count}, {"asked", set.count}, {"name", set.name}}},
           least->effect,
           count}};
}

std::vector<Remedy> HigherPriority(const Wish& wish, Trials& trials) {
  const Twin& twin = trials.scene.AsItIs();
  if (const auto& group = JobIn(wish.submission).group; group && group->priority && MayResubmit(trials)) {
    return HigherGroupPriority(wish, *group->priority, trials);
  }
  const std::optional<kueue::Workload>& workload = twin.Jobs()[trials.party.in_twin.front()].workload;
  if (!workload || workload->admission || trials.party.in_twin.size() > 1 || wish.queue.empty()) return {};
  std::vector<PriorityClass> classes = trials.scene.setup.workload_classes;
  std::erase_if(classes,
                [&](const PriorityClass& each) { return each.value <= workload->priority.value_or(0); });
  std::ranges::stable_sort(classes, {}, &PriorityClass::value);
  const auto least = trials.FindLeast(std::ssize(classes), [&](int64_t step) {
    kueue::Workload raised = *workload;
    raised.priority = classes[static_cast<size_t>(step - 1)].value;
    return Attempt{.in_its_place = raised};
  });
  if (!least) return {};
  const std::string& name = classes[static_cast<size_t>(least->step - 1)].meta.name;
  return {{.kind = Remedy::Kind::kHigherPriority,
           .description = {"remedy.higher-priority", {{"name", name}}},
           .effect = least->effect,
           .name = name}};
}

}  // namespace gpuplan
