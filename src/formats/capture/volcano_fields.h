#pragma once

#include "formats/capture/fields.h"

// The fields of Volcano's objects. See fields.h.
namespace gpuplan {

void Fields(auto& v, volcano::Queue& x) {
  v("metadata", x.meta);
  v.Name("parent", x.parent);
  v("weight", x.weight);
  v("priority", x.priority);
  v("guarantee", x.guarantee);
  v("deserved", x.deserved);
  v("capability", x.capability);
  v("reclaimable", x.reclaimable);
  v("state", x.state);
  v("created", x.created);
}

void Fields(auto& v, volcano::Nearness& x) {
  v("isHard", x.is_hard);
  v("tier", x.tier);
  v.Name("tierName", x.tier_name);
}

void Fields(auto& v, volcano::SubGroupPolicy& x) {
  v("pods", x.pods);
  v.Key("keys", x.keys);
  v("size", x.size);
  v("minGroups", x.min_groups);
  v("nearness", x.nearness);
}

void Fields(auto& v, volcano::TaskMinimum& x) {
  v.Name("task", x.task);
  v("count", x.count);
}

void Fields(auto& v, volcano::GroupSpec& x) {
  v.Name("queue", x.queue);
  v("minMember", x.min_member);
  v("priority", x.priority);
  v.Name("priorityClass", x.priority_class);
  v("minTasks", x.min_tasks);
  v("minResources", x.min_resources);
  v("sumsResources", x.sums_resources);
  v("delaysPods", x.delays_pods);
  v("nearness", x.nearness);
  v("subgroups", x.subgroups);
}

void Fields(auto& v, volcano::PodGroup& x) {
  v("metadata", x.meta);
  v("spec", x.spec);
  v("phase", x.phase);
  v("created", x.created);
}

void Fields(auto& v, volcano::HyperNode& x) {
  v("metadata", x.meta);
  v("tier", x.tier);
  v.Name("tierName", x.tier_name);
  v.Name("children", x.children);
  v.Name("nodes", x.nodes);
  v.Name("nodePatterns", x.node_patterns);
  v("nodeSelectors", x.node_selectors);
}

void Fields(auto& v, volcano::Plugin& x) {
  v("name", x.name);
  v("tier", x.tier);
  v("off", x.off);
}

void Fields(auto& v, volcano::Config& x) {
  v("actions", x.actions);
  v("plugins", x.plugins);
  v("hasHierarchy", x.has_hierarchy);
  v("overcommitFactor", x.overcommit_factor);
  v("leastRequestedWeight", x.least_requested_weight);
  v("mostRequestedWeight", x.most_requested_weight);
  v("balancedWeight", x.balanced_weight);
  v("binpackWeight", x.binpack_weight);
  v("binpackWeights", x.binpack_weights);
  v("hypernodeWeights", x.hypernode_weights);
  v.Name("unmodelled", x.unmodelled);
}

}  // namespace gpuplan
