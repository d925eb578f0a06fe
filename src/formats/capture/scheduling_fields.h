#pragma once

#include "formats/capture/fields.h"
#include "formats/capture/volcano_fields.h"

// The fields of what only the scheduler's twin reads. See fields.h.
namespace gpuplan {

void Fields(auto& v, LabelSelector& x) { v("requirements", x.requirements); }

void Fields(auto& v, NodeConstraints& x) {
  v("selector", x.selector);
  v("affinity", x.affinity);
  v("tolerations", x.tolerations);
}

void Fields(auto& v, NodePreference& x) {
  v("weight", x.weight);
  v("term", x.term);
}

void Fields(auto& v, PeerSelector& x) {
  v("labels", x.labels);
  v.Key("sameKeys", x.same_keys);
  v.Key("otherKeys", x.other_keys);
  v.Name("namespaces", x.namespaces);
  v("namespaceLabels", x.namespace_labels);
  v.Key("topologyKey", x.topology_key);
}

void Fields(auto& v, PodAffinity& x) {
  v("peers", x.peers);
  v("anti", x.anti);
  v("weight", x.weight);
}

void Fields(auto& v, SpreadConstraint& x) {
  v("peers", x.peers);
  v("maxSkew", x.max_skew);
  v("minDomains", x.min_domains);
  v("required", x.required);
  v("honorsAffinity", x.honors_affinity);
  v("honorsTaints", x.honors_taints);
}

void Fields(auto& v, HostPort& x) {
  v("protocol", x.protocol);
  v.Name("ip", x.ip);
  v("port", x.port);
}

void Fields(auto& v, PodClaim& x) {
  v.Name("claim", x.claim);
  v.Name("template", x.claim_template);
}

void Fields(auto& v, Container& x) {
  v("requests", x.requests);
  v("limits", x.limits);
  v("isInit", x.is_init);
  v("isSidecar", x.is_sidecar);
}

void Fields(auto& v, PodSpec& x) {
  v("containers", x.containers);
  v("whole", x.whole);
  v("overhead", x.overhead);
  v("nodes", x.nodes);
  v("preferences", x.preferences);
  v("affinities", x.affinities);
  v("spread", x.spread);
  v("ports", x.ports);
  v("claims", x.claims);
  v.Name("volumeClaims", x.volume_claims);
  v("priority", x.priority);
  v.Name("priorityClass", x.priority_class);
  v.Name("runtimeClass", x.runtime_class);
  v.Name("scheduler", x.scheduler);
  v.Name("nodeName", x.node_name);
  v.Name("podGroup", x.pod_group);
  v.Name("kueueWorkload", x.kueue_workload);
  v.Name("volcanoQueue", x.volcano_queue);
  v("isUnevictable", x.is_unevictable);
  v("neverPreempts", x.never_preempts);
  v("gated", x.gated);
  v("hasDeadline", x.has_deadline);
  v("hasVolumeClaims", x.has_volume_claims);
}

void Fields(auto& v, PodSet& x) {
  v.Name("name", x.name);
  v("count", x.count);
  v("minCount", x.min_count);
  v("labels", x.labels);
  v("spec", x.spec);
  v("topologyMode", x.topology.mode);
  v.Key("topologyLevel", x.topology.level);
}

void Fields(auto& v, Job& x) {
  v("metadata", x.meta);
  v("kind", x.kind);
  v("podSets", x.pod_sets);
  v("created", x.created);
  v("finished", x.finished);
  v("features", x.features);
  v("podGroup", x.group);
  v("started", x.started);
  v("ended", x.ended);
}

void Fields(auto& v, PriorityClass& x) {
  v("metadata", x.meta);
  v("value", x.value);
  v("isDefault", x.is_default);
  v("neverPreempts", x.never_preempts);
}

void Fields(auto& v, LimitRange& x) {
  v("metadata", x.meta);
  v("defaults", x.defaults);
  v("least", x.least);
  v("most", x.most);
  v("mostInPod", x.most_in_pod);
}

void Fields(auto& v, RuntimeClass& x) {
  v("metadata", x.meta);
  v("overhead", x.overhead);
  v("nodes", x.nodes);
}

void Fields(auto& v, DeviceSelector& x) {
  v("requirements", x.requirements);
  v("hasOtherTests", x.has_other_tests);
}

void Fields(auto& v, DeviceClass& x) {
  v("metadata", x.meta);
  v("selector", x.selector);
}

void Fields(auto& v, OfferedDevice& x) {
  v.Name("name", x.name);
  v("attributes", x.attributes);
}

void Fields(auto& v, DeviceSlice& x) {
  v("metadata", x.meta);
  v.Name("node", x.node);
  v.Name("driver", x.driver);
  v.Name("pool", x.pool);
  v("generation", x.generation);
  v("devices", x.devices);
  v("overlaps", x.overlaps);
}

void Fields(auto& v, DeviceRequest& x) {
  v.Name("class", x.device_class);
  v("count", x.count);
  v("selector", x.selector);
}

void Fields(auto& v, DeviceName& x) {
  v.Name("driver", x.driver);
  v.Name("pool", x.pool);
  v.Name("name", x.name);
}

void Fields(auto& v, DeviceClaim& x) {
  v("metadata", x.meta);
  v("requests", x.requests);
  v("allocated", x.allocated);
  v.Name("pods", x.pods);
}

void Fields(auto& v, NumaZone& x) {
  v("allocatable", x.allocatable);
  v("available", x.available);
}

void Fields(auto& v, NumaTopology& x) {
  v("metadata", x.meta);
  v("policy", x.policy);
  v("podScope", x.pod_scope);
  v("zones", x.zones);
}

void Fields(auto& v, NodePool& x) {
  v("metadata", x.meta);
  v("members", x.members);
  v("labels", x.labels);
  v("taints", x.taints);
  v("requirements", x.requirements);
  v("limits", x.limits);
  v("used", x.used);
  v("weight", x.weight);
  v("grows", x.grows);
}

void Fields(auto& v, NodeClaim& x) {
  v("metadata", x.meta);
  v.Name("node", x.node);
  v("capacity", x.capacity);
  v("allocatable", x.allocatable);
  v("taints", x.taints);
  v("initialized", x.initialized);
  v("leaving", x.leaving);
  v("statements", x.statements);
}

void Fields(auto& v, VolumeClaim& x) {
  v("metadata", x.meta);
  v.Name("volume", x.volume);
}

void Fields(auto& v, Volume& x) {
  v("metadata", x.meta);
  v("nodes", x.nodes);
}

void Fields(auto& v, ShortJob& x) {
  Fields(v, static_cast<Job&>(x));
  v("made", x.made);
  v("suspended", x.suspended);
}

void Fields(auto& v, Event& x) {
  v("metadata", x.meta);
  v("regarding", x.regarding);
  v("statement", x.statement);
  v.Name("makers", x.makers);
}

void Fields(auto& v, KnownAlert& x) {
  v("metadata", x.meta);
  v("findsIdleGpus", x.finds_idle_gpus);
}

void Fields(auto& v, kueue::Quota& x) {
  v("resource", x.resource);
  v("nominal", x.nominal);
  v("borrowingLimit", x.borrowing_limit);
  v("lendingLimit", x.lending_limit);
}

void Fields(auto& v, kueue::FlavorQuotas& x) {
  v.Name("flavor", x.flavor);
  v("quotas", x.quotas);
}

void Fields(auto& v, kueue::ResourceGroup& x) {
  v("covered", x.covered);
  v("flavors", x.flavors);
}

void Fields(auto& v, kueue::QuotaHolder& x) {
  v("metadata", x.meta);
  v.Name("parent", x.parent);
  v("groups", x.groups);
  v("weight", x.weight);
}

void Fields(auto& v, kueue::ClusterQueue& x) {
  Fields(v, static_cast<kueue::QuotaHolder&>(x));
  v("namespaces", x.namespaces);
  v("strategy", x.strategy);
  v("whenCanBorrow", x.when_can_borrow);
  v("whenCanPreempt", x.when_can_preempt);
  v("preference", x.preference);
  v("withinQueue", x.within_queue);
  v("reclaim", x.reclaim);
  v("whileBorrowing", x.while_borrowing);
  v("maxPriorityThreshold", x.max_priority_threshold);
  v("stop", x.stop);
  v("features", x.features);
}

void Fields(auto& v, kueue::LocalQueue& x) {
  v("metadata", x.meta);
  v.Name("clusterQueue", x.cluster_queue);
  v("stop", x.stop);
}

void Fields(auto& v, kueue::Flavor& x) {
  v("metadata", x.meta);
  v("nodeLabels", x.node_labels);
  v("taints", x.taints);
  v("tolerations", x.tolerations);
  v.Name("topology", x.topology);
}

void Fields(auto& v, kueue::Topology& x) {
  v("metadata", x.meta);
  v.Key("levels", x.levels);
}

void Fields(auto& v, kueue::Domain& x) {
  v.Name("values", x.values);
  v("count", x.count);
}

void Fields(auto& v, kueue::FlavorUse& x) {
  v("resource", x.resource);
  v.Name("flavor", x.flavor);
  v("amount", x.amount);
}

void Fields(auto& v, kueue::PodSetAssignment& x) {
  v.Name("name", x.name);
  v("count", x.count);
  v("uses", x.uses);
  v.Key("levels", x.levels);
  v("domains", x.domains);
}

void Fields(auto& v, kueue::Admission& x) {
  v.Name("clusterQueue", x.cluster_queue);
  v("podSets", x.pod_sets);
}

void Fields(auto& v, kueue::Workload& x) {
  Fields(v, static_cast<Job&>(x));
  v.Name("uid", x.uid);
  v.Name("queue", x.queue);
  v("priority", x.priority);
  v.Name("priorityClass", x.priority_class);
  v("active", x.active);
  v("admission", x.admission);
  v("finishedPods", x.finished_pods);
  v("awaitsChecks", x.awaits_checks);
  v("evicted", x.evicted);
  v("reserved", x.reserved);
  v("requeued", x.requeued);
  v("statements", x.statements);
}

void Fields(auto& v, kueue::Transformation& x) {
  v("input", x.input);
  v("replaces", x.replaces);
  v("multiplyBy", x.multiply_by);
  v("outputs", x.outputs);
}

void Fields(auto& v, kueue::Config& x) {
  v("fairSharing", x.fair_sharing);
  v("shareRules", x.share_rules);
  v("excludedPrefixes", x.excluded_prefixes);
  v("transformations", x.transformations);
  v("ignoresUndeclared", x.ignores_undeclared);
  v("managesEveryJob", x.manages_every_job);
  v("managedNamespaces", x.managed_namespaces);
  v("gates", x.gates);
  v("features", x.features);
}

void Fields(auto& v, kueue::Controller& x) {
  v("metadata", x.meta);
  v("version", x.version);
  v("gates", x.gates);
}

}  // namespace gpuplan
