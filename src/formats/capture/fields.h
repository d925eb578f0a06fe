#pragma once

#include "model/capture.h"

// The fields of each value in a capture, stated once for writing, reading and redacting. A visitor has
//   operator()(key, value)   for what says nothing about its owner,
//   Name(key, value)         for text that a redacted capture replaces,
//   Key(key, value)          for the key of a label, alone, and
//   Label(key, values)       for a label's key with its values, when they are not in a Labels.
// Keys are part of the format: add new ones, and never rename or retype one.
namespace gpuplan {

void Fields(auto& v, OwnerRef& x) {
  v("kind", x.kind);
  v.Name("name", x.name);
}

void Fields(auto& v, Metadata& x) {
  v.Name("namespace", x.ns);
  v.Name("name", x.name);
  v("resourceVersion", x.resource_version);
  v("labels", x.labels);
  v("annotations", x.annotations);
  v("owner", x.owner);
}

void Fields(auto& v, Taint& x) {
  v.Label(x.key, x.value);
  v("effect", x.effect);
}

void Fields(auto& v, Toleration& x) {
  v.Label(x.key, x.value);
  v("effect", x.effect);
  v("anyValue", x.any_value);
}

void Fields(auto& v, Requirement& x) {
  v.Label(x.key, x.values);
  v("operator", x.op);
}

void Fields(auto& v, DeclaredGpu& x) {
  v.Name("uuid", x.uuid);
  v("index", x.index);
  v("model", x.model);
  v("memoryMiB", x.memory_mib);
  v("replicas", x.replicas);
  v("healthy", x.healthy);
  v("slices", x.slices);
}

void Fields(auto& v, GpuTotals& x) {
  v("mode", x.mode);
  v("gpus", x.gpus);
  v("units", x.units);
  v("allocated", x.allocated);
  v("utilization", x.utilization);
  v("memoryUsedRatio", x.memory_used_ratio);
  v("memoryAllocatedRatio", x.memory_allocated_ratio);
  v("memoryTotalMiB", x.memory_total_mib);
}

void Fields(auto& v, Grant& x) {
  v.Name("uuid", x.uuid);
  v("index", x.index);
  v("profile", x.profile);
  v("memoryMiB", x.memory_mib);
  v("start", x.start);
}

void Fields(auto& v, Node& x) {
  v("metadata", x.meta);
  v("capacity", x.capacity);
  v("allocatable", x.allocatable);
  v("taints", x.taints);
  v.Name("internalIp", x.internal_ip);
  v("ready", x.ready);
  v("cordoned", x.cordoned);
  v("created", x.created);
  v("declared", x.declared);
  v("totals", x.totals);
  v("migPlacements", x.mig_placements);
}

void Fields(auto& v, Fraction& x) {
  v("share", x.share);
  v("memoryMiB", x.memory_mib);
}

void Fields(auto& v, Statement& x) {
  v("topic", x.topic);
  v("reason", x.reason);
  v("text", x.text);
  v.Name("about", x.about);
  v("blockers", x.blockers);
  v("at", x.at);
}

void Fields(auto& v, Pod& x) {
  v("metadata", x.meta);
  v.Name("node", x.node);
  v.Name("ip", x.ip);
  v("requests", x.requests);
  v("nodeSelector", x.constraints.selector);
  v("affinity", x.constraints.affinity);
  v("tolerations", x.constraints.tolerations);
  v("spec", x.spec);
  v("finished", x.finished);
  v("hasClaims", x.has_claims);
  v("runsModelServer", x.runs_model_server);
  v("rejected", x.rejected);
  v("started", x.started);
  v("grants", x.grants);
  v("fraction", x.fraction);
  v.Name("gpuGroups", x.gpu_groups);
  v("failed", x.failed);
  v.Name("uid", x.uid);
  v("created", x.created);
  v("scheduled", x.scheduled);
  v("readySince", x.ready_since);
  v("unreadySince", x.unready_since);
  v("hasRestarted", x.has_restarted);
  v("isLeaving", x.is_leaving);
  v.Name("servedModel", x.served_model);

  v("statements", x.statements);
}

void Fields(auto& v, RolloutStrategy& x) {
  v("maxSurge", x.max_surge);
  v("maxUnavailable", x.max_unavailable);
}

void Fields(auto& v, Workload& x) {
  v("metadata", x.meta);
  v("kind", x.kind);
  v("replicas", x.replicas);
  v("requests", x.requests);
  v("isAtRest", x.is_at_rest);
  v("rollout", x.rollout);
  v("wantedReplicas", x.wanted_replicas);
}

void Fields(auto& v, ScalingMetric& x) {
  v("kind", x.kind);
  v.Name("name", x.name);
  v("target", x.target);
  v("current", x.current);
}

void Fields(auto& v, Autoscaler& x) {
  v("metadata", x.meta);
  v("target", x.target);
  v("minReplicas", x.min_replicas);
  v("maxReplicas", x.max_replicas);
  v("currentReplicas", x.current_replicas);
  v("metrics", x.metrics);
  v("tolerance", x.tolerance);
  v("isPaused", x.is_paused);
}

void Fields(auto& v, ResourceQuota& x) {
  v("metadata", x.meta);
  v("hard", x.hard);
  v("used", x.used);
  v("scopes", x.scopes);
}

void Fields(auto& v, Namespace& x) { v("metadata", x.meta); }

void Fields(auto& v, DraDevice& x) {
  v("name", x.name);
  v.Name("uuid", x.uuid);
  v.Name("parentUuid", x.parent_uuid);
  v("model", x.model);
  v("profile", x.profile);
  v("memoryMiB", x.memory_mib);
}

void Fields(auto& v, ResourceSlice& x) {
  v("metadata", x.meta);
  v.Name("node", x.node);
  v.Name("pool", x.pool);
  v("generation", x.generation);
  v("devices", x.devices);
}

void Fields(auto& v, ClaimedDevice& x) {
  v.Name("pool", x.pool);
  v("name", x.name);
}

void Fields(auto& v, ResourceClaim& x) {
  v("metadata", x.meta);
  v("devices", x.devices);
  v.Name("pods", x.pods);
}

void Fields(auto& v, SetupReading& x) {
  v("metadata", x.meta);
  v("section", x.section);
  v.Name("node", x.node);
  v("key", x.key);
  v("value", x.value);
}

void Fields(auto& v, PodName& x) {
  v.Name("namespace", x.ns);
  v.Name("name", x.name);
}

void Fields(auto& v, Topology& x) {
  v("numaNode", x.numa_node);
  v("cpuAffinity", x.cpu_affinity);
  v("gpuLinks", x.gpu_links);
  v("nicLinks", x.nic_links);
  v.Name("clique", x.clique);
}

void Fields(auto& v, Subject& x) {
  v.Name("uuid", x.uuid);
  v("index", x.index);
  v("model", x.model);
  v("sliceId", x.slice_id);
  v("sliceProfile", x.slice_profile);
  v.Name("hosts", x.hosts);
  v.Name("address", x.address);
  v("pod", x.pod);
  v("exporter", x.exporter);
  v("shared", x.shared);
  v("fractional", x.fractional);
  v("metric", x.metric);
  v("topology", x.topology);
}

void Fields(auto& v, Sample& x) {
  v("subject", x.subject);
  v("time", x.time);
  v("value", x.value);
}

void Fields(auto& v, Series& x) {
  v("subject", x.subject);
  v("steps", x.steps);
}

void Fields(auto& v, FactSubject& x) {
  v.Name("namespace", x.ns);
  v.Name("name", x.name);
  v.Name("node", x.node);
  v.Name("ip", x.ip);
  v("resource", x.resource);
  v("owner", x.owner);
  v("labels", x.labels);
  v("renamed", x.renamed);
}

void Fields(auto& v, FactSeries& x) {
  v("subject", x.subject);
  v("steps", x.steps);
}

void Fields(auto& v, LoadSubject& x) {
  v("engine", x.engine);
  v.Name("namespace", x.ns);
  v.Name("pod", x.pod);
  v.Name("workload", x.workload);
  v.Name("address", x.address);
  v.Name("model", x.model);
  v.Name("stage", x.stage);
  v("isRelay", x.is_relay);
}

void Fields(auto& v, CpuUse& x) {
  v.Name("namespace", x.origin.ns);
  v.Name("pod", x.origin.pod);
  v.Name("workload", x.origin.workload);
  v.Name("container", x.origin.container);
  v.Name("node", x.origin.node);
  v("cores", x.cores);
  v("requestCores", x.request_cores);
  v("limitCores", x.limit_cores);
  v("periods", x.periods);
  v("throttledPeriods", x.throttled_periods);
  v("pressure", x.pressure);
}

void Fields(auto& v, LoadSeries& x) {
  v("subject", x.subject);
  v("steps", x.steps);
}

void Fields(auto& v, Selector& x) {
  v.Label(x.label, x.value);
  v("sole", x.sole);
}

void Fields(auto& v, LabelScheme& x) {
  v("metric", x.metric);
  v("namesHolders", x.names_holders);
  v("pod", x.pod);
  v("namespace", x.ns);
  v("node", x.node);
  v("gpu", x.gpu);
  v("model", x.model);
  v("models", x.models);
}

void Fields(auto& v, Range& x) {
  v("start", x.start);
  v("end", x.end);
  v("step", x.step);
}

void Fields(auto& v, CapturedNote& x) {
  v.Name("cluster", x.cluster);
  v("isGap", x.is_gap);
  v("text", x.text);
}

// Calls `visit(section, list)` for each list of objects.
void ForEachList(Objects& objects, auto visit) {
  ForEachListMember([&](const char* section, auto list) { visit(section, objects.*list); });
}

template <typename T>
constexpr bool kIsOptional = false;
template <typename T>
constexpr bool kIsOptional<std::optional<T>> = true;

template <typename T>
constexpr bool kIsVector = false;
template <typename T>
constexpr bool kIsVector<std::vector<T>> = true;

}  // namespace gpuplan
