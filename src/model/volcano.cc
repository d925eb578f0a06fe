#include "model/volcano.h"

#include <algorithm>
#include <iterator>

#include <re2/re2.h>

#include "base/text.h"

namespace gpuplan::volcano {
namespace {

std::optional<Disorder> FirstAbove(const Resources& lower, std::string_view lower_field,
                                   const Resources& upper, std::string_view upper_field,
                                   bool missing_is_unlimited) {
  for (const auto& [resource, amount] : lower) {
    if (amount > Amount(upper, resource) && (upper.contains(resource) || !missing_is_unlimited)) {
      return Disorder{resource, lower_field, amount, upper_field, Amount(upper, resource)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<std::string>> NamesMatching(std::string_view pattern,
                                                      const std::vector<std::string>& names) {
  const RE2 compiled(std::string(pattern), RE2::Quiet);
  if (!compiled.ok()) return std::nullopt;
  std::vector<std::string> found;
  std::ranges::copy_if(names, std::back_inserter(found),
                       [&](const std::string& name) { return RE2::PartialMatch(name, compiled); });
  return found;
}

bool Config::Uses(PluginName name) const { return std::ranges::count(plugins, name, &Plugin::name) > 0; }

bool Config::Asks(PluginName name, Hook hook) const {
  return std::ranges::any_of(plugins,
                             [&](const Plugin& each) { return each.name == name && each.Answers(hook); });
}

Config StockConfig() {
  using enum PluginName;
  return {.actions = {Action::kEnqueue, Action::kAllocate, Action::kBackfill},
          .plugins = {{kPriority, 0},
                      {kGang, 0},
                      {kConformance, 0},
                      {kOvercommit, 1},
                      {kDrf, 1},
                      {kPredicates, 1},
                      {kProportion, 1},
                      {kNodeOrder, 1}}};
}

std::optional<Disorder> DisorderIn(const Queue& queue) {
  return FirstOf(FirstAbove(queue.guarantee, "guarantee", queue.deserved, "deserved", false),
                 FirstAbove(queue.deserved, "deserved", queue.capability, "capability", true));
}

std::optional<Disorder> DisorderBelow(const Queue& parent, const std::vector<Queue>& queues) {
  if (parent.meta.name == kRootQueue) return std::nullopt;
  Queue sum;
  for (const Queue& child : queues) {
    if (child.parent != parent.meta.name) continue;
    AddResources(sum.guarantee, child.guarantee);
    AddResources(sum.deserved, child.deserved);
    for (const auto& [resource, amount] : child.capability) {
      sum.capability[resource] = std::max(sum.capability[resource], amount);
    }
  }
  return FirstOf(FirstAbove(sum.guarantee, "guarantee", parent.guarantee, "guarantee", false),
                 FirstOf(FirstAbove(sum.deserved, "deserved", parent.deserved, "deserved", false),
                         FirstAbove(sum.capability, "capability", parent.capability, "capability", true)));
}

}  // namespace gpuplan::volcano
