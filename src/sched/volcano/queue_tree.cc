#include "sched/volcano/queue_tree.h"

#include <numeric>
#include <ranges>

namespace gpuplan::volcano {
namespace {

// Of CPU and memory, zero means no limit.
Amounts CapabilityOf(const Queue& queue, NameTable& resources) {
  Resources limits = queue.capability;
  std::erase_if(limits, [](const auto& each) {
    return each.second == 0 && (each.first == "cpu" || each.first == "memory");
  });
  return {limits, resources, kUnlimited};
}

// Only what is asked for counts.
std::optional<Excess> FirstExcess(size_t queue, const Amounts& wanted, const auto& taken,
                                  const Amounts& limit) {
  for (Id id = 0; id < wanted.Size(); ++id) {
    if (wanted[id] > 0 && !IsAtMost(taken(id) + wanted[id], limit[id])) {
      return Excess{queue, id, wanted[id], taken(id), limit[id]};
    }
  }
  return std::nullopt;
}

bool AnyResource(const Amounts& of, const auto& holds) {
  for (Id id = 0; id < of.Size(); ++id) {
    if (of[id] > 0 && holds(id)) return true;
  }
  return false;
}

}  // namespace

QueueTree::QueueTree(const Objects& setup, const Config& config, Amounts cluster, NameTable& resources)
    : total(std::move(cluster)) {
  if (config.Uses(PluginName::kProportion)) sharing = Sharing::kProportion;
  if (config.Uses(PluginName::kCapacity)) sharing = Sharing::kCapacity;
  is_hierarchy_ = sharing == Sharing::kCapacity && config.has_hierarchy;
  orders_queues_ = config.Asks(
      sharing == Sharing::kCapacity ? PluginName::kCapacity : PluginName::kProportion, Hook::kQueueOrder);
  for (const Queue& queue : setup.volcano_queues) accounts.push_back({queue});
  for (const std::string_view name : {kDefaultQueue, kRootQueue}) {
    if (FindObject(setup.volcano_queues, "", name) == nullptr) {
      accounts.push_back({.spec = {{.name = std::string(name)}}, .is_implied = true});
    }
  }
  std::ranges::sort(accounts, {}, [](const Account& each) { return std::string_view(each.spec.meta.name); });
  for (Account& account : accounts) {
    account.guarantee = {account.spec.guarantee, resources};
    if (sharing == Sharing::kCapacity) account.deserved = {account.spec.deserved, resources};
    account.ceiling = CapabilityOf(account.spec, resources);
  }
  if (is_hierarchy_) Link();
  std::vector<size_t> all(accounts.size());
  std::iota(all.begin(), all.end(), 0);
  const Account& root = accounts[Find(kRootQueue).value_or(0)];
  Bound(is_hierarchy_ ? root.children : all, is_hierarchy_ ? root.ceiling : total, resources);
}

// A queue that does not lead to the root is left out, so that every walk ends.
void QueueTree::Link() {
  constexpr size_t kDeepest = 64;
  const auto parent_of = [&](size_t queue) {
    const std::string& name = accounts[queue].spec.parent;
    return Find(name.empty() ? kRootQueue : name);
  };
  const std::optional<size_t> root = Find(kRootQueue);
  for (size_t queue = 0; queue < accounts.size(); ++queue) {
    std::optional<size_t> at = queue;
    for (size_t depth = 0; at && at != root && depth < kDeepest; ++depth) at = parent_of(*at);
    const std::optional<size_t> parent = parent_of(queue);
    if (at != root || !parent) {
      rootless_ = {"why.volcano-rootless", {{"queue", accounts[queue].spec.meta.name}}};
    } else if (queue != root) {
      accounts[queue].parent = parent;
      accounts[*parent].children.push_back(queue);
    }
  }
}

void QueueTree::Bound(const std::vector<size_t>& siblings, const Amounts& above, NameTable& resources) {
  Amounts guaranteed;
  for (const size_t queue : siblings) guaranteed.Add(accounts[queue].guarantee);
  for (const size_t queue : siblings) {
    Account& account = accounts[queue];
    for (Id id = 0; id < resources.Size(); ++id) {
      const double left = std::max(0.0, above[id] - guaranteed[id]) + account.guarantee[id];
      account.ceiling.At(id) = std::min(account.ceiling[id], left);
      if (sharing != Sharing::kCapacity) continue;
      const double most = is_hierarchy_ ? kUnlimited : account.ceiling[id];
      account.deserved.At(id) = std::max(std::min(account.deserved[id], most), account.guarantee[id]);
    }
    Bound(account.children, account.ceiling, resources);
  }
}

std::optional<size_t> QueueTree::Find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(
      accounts, name, {}, [](const Account& each) { return std::string_view(each.spec.meta.name); });
  if (found == accounts.end() || found->spec.meta.name != name) return std::nullopt;
  return found - accounts.begin();
}

void QueueTree::ClearUse() {
  flaw = rootless_;
  for (Account& account : accounts) {
    account.allocated = account.requested = account.inqueue = account.elastic = Amounts();
    account.has_jobs = false;
  }
}

void QueueTree::Apportion() {
  if (sharing != Sharing::kProportion) return;
  size_t resources = 0;
  for (Account& account : accounts) {
    account.deserved = Amounts();
    resources = std::max({resources, account.requested.Size(), account.guarantee.Size()});
  }
  for (Id id = 0; id < resources; ++id) FillWithWater(id);
}

// Volcano fills all resources in the same rounds, which come to the same levels.
void QueueTree::FillWithWater(Id resource) {
  std::vector<Account*> thirsty;
  for (Account& account : accounts) {
    if (account.has_jobs) thirsty.push_back(&account);
  }
  double remaining = total[resource];
  for (bool some_are_full = true; some_are_full && !thirsty.empty();) {
    double weights = 0;
    for (const Account* account : thirsty) weights += static_cast<double>(account->spec.weight);
    const double per_weight = remaining / weights;
    const auto fills_up = [&](Account* account) {
      double& deserved = account->deserved.At(resource);
      const double before = deserved;
      const double most = std::min(account->ceiling[resource], account->requested[resource]);
      const double offered = before + per_weight * static_cast<double>(account->spec.weight);
      deserved = std::max(std::min(offered, most), account->guarantee[resource]);
      if (remaining != kUnlimited) remaining -= deserved - before;
      return deserved >= most;
    };
    some_are_full = std::erase_if(thirsty, fills_up) > 0;
    remaining = std::max(0.0, remaining);
  }
}

std::optional<Excess> QueueTree::CheckEnqueue(size_t queue, const Amounts& least) const {
  for (std::optional<size_t> at = queue; at; at = accounts[*at].parent) {
    const Account& account = accounts[*at];
    const auto taken = [&](Id id) {
      return account.allocated[id] + account.inqueue[id] - account.elastic[id];
    };
    if (const auto excess = FirstExcess(*at, least, taken, account.ceiling)) return excess;
  }
  return std::nullopt;
}

std::optional<Excess> QueueTree::CheckAllocate(size_t queue, const Amounts& pod) const {
  for (std::optional<size_t> at = queue; at && sharing != Sharing::kNone; at = accounts[*at].parent) {
    const Account& account = accounts[*at];
    const auto taken = [&](Id id) { return account.allocated[id]; };
    const Amounts& limit = sharing == Sharing::kProportion ? account.deserved : account.ceiling;
    if (const auto excess = FirstExcess(*at, pod, taken, limit)) return excess;
  }
  return std::nullopt;
}

// Volcano leaves the queues above it to the allocation that follows.
bool QueueTree::MayReclaim(size_t queue, const Amounts& pod) const {
  if (sharing != Sharing::kCapacity) return !CheckAllocate(queue, pod);
  const Account& account = accounts[queue];
  const auto taken = [&](Id id) { return account.allocated[id]; };
  return !FirstExcess(queue, pod, taken, account.ceiling) &&
         AnyResource(pod, [&](Id id) { return IsAtMost(taken(id) + pod[id], account.deserved[id]); });
}

bool QueueTree::MayLose(size_t queue, const Amounts& allocated, const Amounts& victim,
                        const Amounts& reclaimer) const {
  const Account& account = accounts[queue];
  if (sharing != Sharing::kCapacity) return !allocated.IsWithin(account.deserved);
  const auto breaks_guarantee = [&](Id id) {
    return !IsAtMost(account.guarantee[id], allocated[id] - victim[id]);
  };
  const auto is_deserved = [&](Id id) { return account.deserved[id] > 0; };
  const auto is_exceeded = [&](Id id) {
    return is_deserved(id) && !IsAtMost(allocated[id], account.deserved[id]);
  };
  return AnyResource(victim, [&](Id id) { return reclaimer[id] > 0; }) &&
         !AnyResource(account.guarantee, breaks_guarantee) &&
         (!AnyResource(victim, is_deserved) || AnyResource(victim, is_exceeded));
}

double QueueTree::ShareOf(size_t queue) const {
  const Account& account = accounts[queue];
  return sharing == Sharing::kCapacity && account.deserved.IsZero()
             ? 1
             : account.allocated.ShareOf(account.deserved);
}

std::vector<size_t> QueueTree::PathTo(size_t queue) const {
  std::vector<size_t> path;
  for (std::optional<size_t> at = queue; at; at = accounts[*at].parent) path.push_back(*at);
  std::ranges::reverse(path);
  return path;
}

size_t QueueTree::AncestorsInCommon(size_t a, size_t b) const {
  if (!is_hierarchy_) return 0;
  const std::vector<size_t> first = PathTo(a);
  return static_cast<size_t>(std::ranges::mismatch(first, PathTo(b)).in1 - first.begin());
}

bool QueueTree::GoesBefore(size_t a, size_t b) const {
  const size_t common = AncestorsInCommon(a, b);
  const auto rank = [&](size_t queue) {
    size_t branch = queue;
    if (common > 0) {
      const std::vector<size_t> path = PathTo(queue);
      branch = path[std::min(common, path.size() - 1)];
    }
    const bool deserves_nothing = sharing == Sharing::kCapacity && accounts[branch].deserved.IsZero();
    const Queue& spec = accounts[queue].spec;
    return std::tuple(orders_queues_ ? std::tuple(-spec.priority, ShareOf(branch), deserves_nothing)
                                     : std::tuple<int64_t, double, bool>(),
                      spec.created.value_or(Time::max()), queue);
  };
  return rank(a) < rank(b);
}

}  // namespace gpuplan::volcano
