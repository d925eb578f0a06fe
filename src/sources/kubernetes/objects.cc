#include "sources/kubernetes/objects.h"

#include <set>

#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/owners.h"
#include "formats/objects/decode.h"
#include "formats/skipped.h"
#include "formats/snapshot/setup.h"

namespace gpuplan {
namespace {

using GroupAndKind = std::pair<std::string, std::string>;

constexpr const char* kUsualEventsLeftOut =
    "reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,reason!=Started,reason!=Killing,"
    "reason!=SuccessfulCreate,reason!=SuccessfulDelete,reason!=Completed,reason!=Unhealthy";

Resource InNamespaces(const char* kind, const char* plural) {
  return {.kind = kind, .plural = plural, .is_namespaced = true};
}

bool SomeWaitWithVolumes(const Objects& objects) {
  const auto has_claims = [](const auto& pods) { return pods.spec && !pods.spec->volume_claims.empty(); };
  return std::ranges::any_of(objects.pods,
                             [&](const Pod& pod) { return pod.IsPending() && has_claims(pod); }) ||
         std::ranges::any_of(objects.kueue_workloads, [&](const kueue::Workload& workload) {
           return !workload.admission && std::ranges::any_of(workload.pod_sets, has_claims);
         });
}

// A controller whose pods are refused has no pod to tell what it asks for. So it is read whole, by namespace.
std::set<std::pair<std::string, GroupAndKind>> ControllersToRead(const Objects& objects,
                                                                 const std::string& home) {
  constexpr size_t kMostLists = 20;
  const std::array<GroupAndKind, 3> usual = {
      {{"batch", "Job"}, {"apps", "ReplicaSet"}, {"apps", "StatefulSet"}}};
  std::set<std::pair<std::string, GroupAndKind>> lists;
  for (const GroupAndKind& kind : usual) {
    if (!home.empty()) lists.emplace(home, kind);
  }
  for (const Event& event : objects.events) {
    const std::string group = Resource{.api_version = event.regarding.api_version}.Group();
    if (event.statement.topic == Statement::Topic::kUncreated && !group.empty() &&
        lists.size() < kMostLists) {
      lists.emplace(event.meta.ns, GroupAndKind(group, event.regarding.kind));
    }
  }
  return lists;
}

// Kubeflow's operator makes no pod until its PodGroup is enqueued, so only the job tells what it asks for.
std::set<GroupAndKind> OperatorsThatWait(const Objects& objects) {
  std::set<GroupAndKind> kinds;
  for (const volcano::PodGroup& group : objects.pod_groups) {
    const std::optional<OwnerRef>& owner = group.meta.owner;
    if (group.phase == volcano::Phase::kPending && owner && owner->api_version.starts_with("kubeflow.org/")) {
      kinds.emplace("kubeflow.org", owner->kind);
    }
  }
  return kinds;
}

class Lister {
 public:
  Lister(KubeClient& client, const Needs& needs, Notes& notes)
      : client_(client), detail_(needs.ObjectDetail()), home_(needs.home.value_or("")), notes_(&notes) {}

  Result<LiveObjects> Read(const Needs& needs) && {
    if (const auto nodes = Add({"Node", "nodes"}); !nodes) {
      if (nodes.error().cause != ListError::Cause::kForbidden) return Failure(nodes.error().error);
      unseen_.insert("nodes");
      if (home_.empty()) live_.nodes_forbidden = nodes.error().error;
    }
    // Finished pods are listed too: they disprove a telemetry label that still names them.
    if (const auto pods = Add(InNamespaces("Pod", "pods")); !pods) {
      if (pods.error().cause != ListError::Cause::kForbidden || !home_.empty()) {
        return Failure(pods.error().error);
      }
      notes_->Gap(pods.error().error);
    }
    AddDra();
    AddOwners(needs.serving);
    AddOptional({.kind = "Namespace", .plural = "namespaces", .metadata_only = true});
    const Notes::About autoscalers(*notes_, Note::Topic::kAutoscalers);
    if (needs.autoscalers || needs.demand) AddDiscovered({"autoscaling", "HorizontalPodAutoscaler"}, false);
    const Notes::About demand(*notes_, Note::Topic::kDemand);
    if (needs.demand || needs.scheduling) AddOptional(InNamespaces("ResourceQuota", "resourcequotas"));
    const Notes::About scheduling(*notes_, Note::Topic::kScheduling);
    if (needs.scheduling) AddScheduling();
    const Notes::About serving(*notes_, Note::Topic::kServing);
    if (needs.serving) AddDiscovered({"keda.sh", "ScaledObject"}, false);
    const Notes::About statements(*notes_, Note::Topic::kStatements);
    if (needs.statements) AddStatements();
    const Notes::About job_runs(*notes_, Note::Topic::kJobRuns);
    if (needs.job_runs) AddJobRuns();
    const Notes::About setup(*notes_, Note::Topic::kSetup);
    if (needs.setup) AddSetup();
    const Notes::About any(*notes_, Note::Topic::kAny);
    NoteWhatWasForbidden();
    live_.objects.Normalize();
    return std::move(live_);
  }

 private:
  tl::expected<void, ListError> Add(Resource resource) {
    auto read = AddList(resource);
    if (read || read.error().cause != ListError::Cause::kForbidden || !resource.only_namespace.empty()) {
      return read;
    }
    live_.objects.withheld.push_back(resource.kind);
    if (home_.empty() || !resource.is_namespaced) return read;
    resource.only_namespace = home_;
    read = AddList(resource);
    if (read) seen_at_home_.insert(resource.plural);
    return read;
  }

  void NoteWhatWasForbidden() {
    if (home_.empty() || (unseen_.empty() && seen_at_home_.empty())) return;
    const auto listing = [](const std::set<std::string>& names) {
      return Join({names.begin(), names.end()}, ", ");
    };
    notes_->Gap("note.withheld",
                {{"unseen", Term{unseen_.empty() ? "word.nothing" : "note.withheld-unseen"}},
                 {"names", listing(unseen_)},
                 {"partly", Term{seen_at_home_.empty() ? "word.nothing" : "note.withheld-partly"}},
                 {"own", listing(seen_at_home_)},
                 {"namespace", home_}});
  }

  // A list is kept whole or not at all.
  tl::expected<void, ListError> AddList(const Resource& resource) {
    Objects listed;
    SkippedRecords skipped;
    const ListSink sink{.item =
                            [&](JsonView item) {
                              if (const Status decoded = DecodeObject(resource.kind, item, detail_, listed);
                                  !decoded) {
                                skipped.Add(decoded.error());
                              }
                            },
                        .restart =
                            [&] {
                              listed = {};
                              skipped = {};
                            },
                        .detail = detail_};
    if (auto read = client_.List(resource, sink); !read) return read;
    listed.MarkListed(resource.kind);
    if (!resource.only_namespace.empty()) listed.listed.clear();
    live_.objects.Merge(std::move(listed));
    skipped.Report(resource.plural, *notes_);
    return {};
  }

  // After a failure that is not about rights, the rest is not asked for: each could take a whole time-out.
  void AddOptional(const Resource& resource) {
    if (server_failed_) return;
    const auto read = Add(resource);
    if (read || read.error().cause == ListError::Cause::kAbsent) return;
    if (read.error().cause == ListError::Cause::kForbidden && !home_.empty()) {
      if (resource.only_namespace.empty() || resource.only_namespace == home_) {
        unseen_.insert(resource.plural);
      }
      return;
    }
    notes_->Gap(read.error().error);
    server_failed_ = read.error().cause == ListError::Cause::kOther;
  }

  void AddDiscovered(const GroupAndKind& kind, bool metadata_only, const std::string& only_namespace = "") {
    if (server_failed_) return;
    Result<std::optional<Resource>> found = client_.Discover(kind.first, kind.second);
    if (!found) {
      if (!std::exchange(discovery_failed_, true)) notes_->Gap(found.error());
    } else if (std::optional<Resource>& resource = *found) {
      resource->metadata_only = metadata_only;
      resource->only_namespace = only_namespace;
      AddOptional(*resource);
    } else {
      live_.objects.MarkListed(kind.second);  // Not installed, so there are none.
    }
  }

  // Every recent server serves DRA, and most clusters do not use it. So failing to read it is a gap only if
  // some
  // pod has a claim, or some GPU node offers no resource.
  void AddDra() {
    const Objects& objects = live_.objects;
    const bool in_use = std::ranges::any_of(objects.pods, &Pod::has_claims) ||
                        std::ranges::any_of(objects.nodes, [](const Node& node) {
                          const std::optional<NodeLayout> layout = DescribeNode(node);
                          return layout && layout->offers.empty();
                        });
    Notes unheard;
    Notes* const notes = std::exchange(notes_, in_use ? notes_ : &unheard);
    for (const char* kind : {"ResourceSlice", "ResourceClaim"}) {
      AddDiscovered({"resource.k8s.io", kind}, false);
    }
    notes_ = notes;
    if (!in_use) server_failed_ = discovery_failed_ = false;
  }

  // Follows owner references up a level at a time, so only kinds that own GPU pods are listed. Core kinds are
  // left out, since one of them could be a Secret.
  void AddOwners(bool with_rollouts) {
    std::set<GroupAndKind> asked;
    for (bool found_more = true; found_more && !discovery_failed_;) {
      live_.objects.Normalize();
      std::set<GroupAndKind> kinds;
      for (const Pod& pod : live_.objects.pods) {
        if (pod.finished || !UsesGpus(pod)) continue;
        for (const OwnerRef& owner : OwnerChain(live_.objects, pod)) {
          const std::string group = Resource{.api_version = owner.api_version}.Group();
          if (!group.empty() && asked.insert({group, owner.kind}).second) kinds.insert({group, owner.kind});
        }
      }
      for (const GroupAndKind& kind : kinds) {
        const bool rolls = kind.second == "Deployment" || kind.second == "LeaderWorkerSet";
        AddDiscovered(kind, !with_rollouts || !rolls);
      }
      found_more = !kinds.empty();
    }
  }

  void AddScheduling() {
    AddOptional(InNamespaces("LimitRange", "limitranges"));
    AddDiscovered({"scheduling.k8s.io", "PriorityClass"}, false);
    AddDiscovered({"node.k8s.io", "RuntimeClass"}, false);
    AddDiscovered({"topology.node.k8s.io", "NodeResourceTopology"}, false);
    for (const char* kind : {"NodePool", "NodeClaim"}) AddDiscovered({"karpenter.sh", kind}, false);
    if (!live_.objects.device_slices.empty()) {
      for (const char* kind : {"DeviceClass", "ResourceClaimTemplate"}) {
        AddDiscovered({"resource.k8s.io", kind}, false);
      }
    }
    for (const char* kind : {"ClusterQueue", "Cohort", "LocalQueue", "ResourceFlavor", "Topology",
                             "WorkloadPriorityClass", "Workload"}) {
      AddDiscovered({"kueue.x-k8s.io", kind}, false);
    }
    if (!live_.objects.cluster_queues.empty() && !server_failed_) AddKueueSettings();
    AddVolcano();
    if (!home_.empty() || SomeWaitWithVolumes(live_.objects)) {
      Resource claims = InNamespaces("PersistentVolumeClaim", "persistentvolumeclaims");
      if (!SomeWaitWithVolumes(live_.objects)) claims.only_namespace = home_;
      AddOptional(claims);
      if (!live_.objects.volume_claims.empty()) AddOptional({"PersistentVolume", "persistentvolumes"});
    }
  }

  // Nothing else is kept of these lists, so that other answers are the same with and without them.
  void AddJobRuns() {
    Objects others = std::exchange(live_.objects, {});
    AddDiscovered({"batch", "Job"}, false);
    AddDiscovered({"jobset.x-k8s.io", "JobSet"}, false);
    AddDiscovered({"ray.io", "RayJob"}, false);
    for (const char* kind : {"PyTorchJob", "TFJob", "MPIJob", "XGBoostJob", "PaddleJob", "JAXJob"}) {
      AddDiscovered({"kubeflow.org", kind}, false);
    }
    Append(others.job_runs, std::move(live_.objects.job_runs));
    live_.objects = std::move(others);
  }

  // Without the server's version, the kubelets' stand in.
  void AddSetup() {
    AddDiscovered({"nvidia.com", "ClusterPolicy"}, false);
    if (server_failed_ || discovery_failed_) return;
    if (const auto version = client_.Get("/version")) DecodeServerVersion(version->Root(), live_.objects);
  }

  void AddStatements() {
    Resource events = InNamespaces("Event", "events");
    events.field_selector = kUsualEventsLeftOut;
    events.only_namespace = home_;
    AddOptional(events);
    // Those of NodeClaims, which have no namespace.
    if (!home_.empty() && home_ != "default" && !live_.objects.node_pools.empty()) {
      events.only_namespace = "default";
      AddOptional(events);
    }
    for (const auto& [ns, kind] : ControllersToRead(live_.objects, home_)) AddDiscovered(kind, false, ns);
  }

  // Without them the twin assumes the defaults, and says so.
  void AddKueueSettings() {
    Objects& objects = live_.objects;
    if (const auto served = client_.Discover("kueue.x-k8s.io", "ClusterQueue");
        objects.kueue_controllers.empty() && served && *served &&
        (*served)->api_version.ends_with("/v1beta1")) {
      objects.kueue_controllers.push_back({{.ns = "kueue-system"}, "v1beta1"});
    }
    const std::string ns =
        objects.kueue_controllers.empty() ? "kueue-system" : objects.kueue_controllers.front().meta.ns;
    AddSettings(ns, "kueue-manager-config", "reading Kueue's settings");
  }

  void AddVolcano() {
    Objects& objects = live_.objects;
    for (const char* kind : {"Queue", "PodGroup"}) AddDiscovered({"scheduling.volcano.sh", kind}, false);
    if (objects.volcano_queues.empty() && objects.pod_groups.empty()) return;
    AddDiscovered({"topology.volcano.sh", "HyperNode"}, false);
    AddDiscovered({"batch.volcano.sh", "Job"}, false);
    for (const GroupAndKind& kind : OperatorsThatWait(objects)) AddDiscovered(kind, false);
    if (server_failed_ || objects.volcano_queues.empty()) return;
    const auto scheduler = std::ranges::find_if(objects.pods, [](const Pod& pod) {
      return pod.meta.labels["app"] == "volcano-scheduler" && pod.meta.name.starts_with("volcano-scheduler-");
    });
    AddSettings(scheduler != objects.pods.end() ? scheduler->meta.ns : "volcano-system",
                "volcano-scheduler-configmap", "reading Volcano's settings");
  }

  void AddSettings(const std::string& ns, const std::string& name, const char* context) {
    const Status read = client_.GetConfigMap(ns, name).and_then([&](const auto& map) {
      return map ? DecodeObject("ConfigMap", map->Root(), detail_, live_.objects) : Ok();
    });
    if (!read) notes_->Warn(read.error().In(context));
  }

  KubeClient& client_;
  Detail detail_;
  std::string home_;
  std::set<std::string> unseen_;  // The resources that were forbidden.
  std::set<std::string> seen_at_home_;
  Notes* notes_;
  LiveObjects live_;
  bool server_failed_ = false;
  bool discovery_failed_ = false;
};

}  // namespace

Result<LiveObjects> ListObjects(KubeClient& client, const Needs& needs, Notes& notes) {
  return Lister(client, needs, notes).Read(needs);
}

}  // namespace gpuplan
