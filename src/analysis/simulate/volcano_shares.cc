#include "analysis/simulate/volcano_shares.h"

#include <ranges>
#include <set>

#include "fleet/layout.h"

namespace gpuplan {
namespace {

using volcano::Sharing;

std::optional<int64_t> WholeUnits(double amount) {
  if (amount == volcano::kUnlimited) return std::nullopt;
  return static_cast<int64_t>(std::clamp(amount + 1e-4, 0.0, static_cast<double>(limits::kResourceAmount)));
}

bool IsVolcanoQueueInUse(const volcano::Account& account, const Objects& setup) {
  const volcano::Queue& queue = account.spec;
  const std::string& name = queue.meta.name;
  if (name != volcano::kRootQueue && name != volcano::kDefaultQueue) return true;
  const bool is_set_up = queue.weight != 1 || !queue.deserved.empty() || !queue.capability.empty();
  const auto names_it = [&](const volcano::PodGroup& group) { return group.spec.queue == name; };
  if (name == volcano::kDefaultQueue && (is_set_up || !account.children.empty())) return true;
  return account.children.empty() && (account.has_jobs || std::ranges::any_of(setup.pod_groups, names_it));
}

// In one tier with the plugin that divides the cluster, the gang plugin vetoes the victims that it offers.
std::optional<VolcanoShares::Hindrance> HindranceIn(const volcano::Config& config, Sharing sharing) {
  using enum volcano::PluginName;
  if (!config.Runs(volcano::Action::kReclaim)) return VolcanoShares::Hindrance::kAction;
  const auto tier_of = [&](volcano::PluginName name) -> std::optional<int64_t> {
    if (!config.Asks(name, volcano::Hook::kReclaimable)) return std::nullopt;
    return std::ranges::find(config.plugins, name, &volcano::Plugin::name)->tier;
  };
  const std::optional<int64_t> tier = tier_of(sharing == Sharing::kCapacity ? kCapacity : kProportion);
  if (!tier || tier == tier_of(kGang)) return VolcanoShares::Hindrance::kPlugins;
  return std::nullopt;
}

}  // namespace

VolcanoShares::VolcanoShares(const Twin& twin)
    : tree(twin.Volcano().QueuesNow()),
      twin_(twin),
      contested_(tree),
      of_settings_(HindranceIn(twin.Volcano().config, tree.sharing)) {
  const volcano::Config& config = twin.Volcano().config;
  if (config.Runs(volcano::Action::kEnqueue) &&
      config.Asks(volcano::PluginName::kOvercommit, volcano::Hook::kJobEnqueued)) {
    overcommit_ = config.overcommit_factor;
  }
  for (const size_t queue : Below(std::nullopt)) List(queue);
  contested_.ClearUse();
  for (const size_t queue : listed_) {
    volcano::Account& account = contested_.accounts[queue];
    account.has_jobs = account.spec.IsOpen();
    for (Id id = 0; id < twin.Nodes().hosts.ResourceNames().Size(); ++id) {
      account.requested.At(id) = volcano::kUnlimited;
    }
  }
  contested_.Apportion();
}

void VolcanoShares::List(size_t queue) {
  listed_.push_back(queue);
  for (const size_t child : Below(queue)) List(child);
}

std::optional<size_t> VolcanoShares::ParentOf(size_t queue) const {
  const std::optional<size_t> parent = tree.accounts[queue].parent;
  return parent && tree.accounts[*parent].parent ? parent : std::nullopt;
}

std::vector<size_t> VolcanoShares::Below(std::optional<size_t> queue) const {
  if (queue) return tree.accounts[*queue].children;
  std::vector<size_t> tops;
  for (size_t at = 0; at < tree.accounts.size(); ++at) {
    if (!ParentOf(at) && IsVolcanoQueueInUse(tree.accounts[at], twin_.Setup())) tops.push_back(at);
  }
  return tops;
}

std::vector<std::string> VolcanoShares::ResourceNames() const {
  std::set<std::string> names;
  for (const Node& node : twin_.Setup().nodes) {
    for (const auto& [name, amount] : node.allocatable) {
      if (amount > 0 && IsGpuResource(name)) names.insert(name);
    }
  }
  for (const size_t queue : listed_) {
    const volcano::Queue& spec = tree.accounts[queue].spec;
    for (const Resources* stated : {&spec.guarantee, &spec.deserved, &spec.capability}) {
      for (const auto& [name, amount] : *stated) names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

double VolcanoShares::Ceiling(size_t queue, Id resource) const {
  const double total = tree.total[resource];
  if (!tree.accounts[queue].spec.IsOpen() || tree.flaw) return 0;
  return tree.sharing == Sharing::kNone ? total : std::min(tree.accounts[queue].ceiling[resource], total);
}

// A stated guarantee lowers each other queue's ceiling, and so holds only if those add up to no more than the
// rest.
double VolcanoShares::SureOf(size_t queue, Id resource, const Reaches& own, const Reaches& below) const {
  const double total = tree.total[resource];
  double sure = std::min(contested_.accounts[queue].deserved[resource], Ceiling(queue, resource));
  if (total == volcano::kUnlimited) return std::min(sure, tree.accounts[queue].guarantee[resource]);
  Reach rivals;
  for (std::optional<size_t> at = queue; at;) {
    const Reach& branch = own.at(at);
    at = ParentOf(*at);
    rivals.holds += below.at(at).holds - branch.holds;
    rivals.keeps += below.at(at).keeps - branch.keeps;
    // Nobody is evicted to get under a capability.
    if (at && Ceiling(*at, resource) < total) sure = std::min(sure, Ceiling(*at, resource) - rivals.holds);
  }
  // A job reclaims only once it is enqueued.
  if (overcommit_) sure = std::min(sure, *overcommit_ * total - std::min(total, rivals.holds));
  return std::min(sure, total - rivals.keeps);
}

// What is borrowed comes from what nobody deserves first, and then from the siblings by what each has to
// spare.
void VolcanoShares::SpreadLoans(std::optional<size_t> parent, double pool,
                                std::vector<VolcanoShare>& shares) const {
  const auto spare_of = [&](size_t queue) {
    return static_cast<double>(std::max<int64_t>(0, shares[queue].nominal.value_or(0) - shares[queue].used));
  };
  const std::vector<size_t> siblings = Below(parent);
  double wanted = parent ? shares[*parent].lent : 0;
  double spare = 0;
  for (const size_t queue : siblings) {
    wanted += static_cast<double>(shares[queue].borrowed);
    spare += spare_of(queue);
    pool -= static_cast<double>(shares[queue].nominal.value_or(0));
  }
  const double part = spare > 0 ? std::clamp((wanted - std::max(0.0, pool)) / spare, 0.0, 1.0) : 0;
  for (const size_t queue : siblings) {
    shares[queue].lent = part * spare_of(queue);
    SpreadLoans(queue, static_cast<double>(shares[queue].nominal.value_or(0)), shares);
  }
}

std::vector<VolcanoShare> VolcanoShares::Of(const std::string& resource) const {
  std::vector<VolcanoShare> shares(tree.accounts.size());
  const NameTable& names = twin_.Nodes().hosts.ResourceNames();
  const Id* known = names.Find(resource);
  const Id id =
      known != nullptr ? *known : names.Size();  // Every figure has a default for what it leaves out.
  Reaches own;
  Reaches below;
  for (const size_t queue : std::views::reverse(listed_)) {
    const volcano::Account& account = tree.accounts[queue];
    const double most = Ceiling(queue, id);
    const bool gives_back = !of_settings_ && account.spec.reclaimable;
    const Reach wish = account.children.empty()
                           ? Reach{most, gives_back ? contested_.accounts[queue].deserved[id] : most}
                           : below[queue];
    const Reach& reach = own[queue] = {std::min(wish.holds, most), std::min(wish.keeps, most)};
    below[ParentOf(queue)].holds += reach.holds;
    below[ParentOf(queue)].keeps += reach.keeps;
  }
  const bool knows_deserved = tree.sharing != Sharing::kProportion || twin_.KnowsNodes();
  for (const size_t queue : listed_) {
    VolcanoShare& share = shares[queue];
    share.guarantee = WholeUnits(SureOf(queue, id, own, below)).value_or(0);
    share.ceiling = WholeUnits(Ceiling(queue, id));
    share.used = std::llround(tree.accounts[queue].allocated[id]);
    if (!knows_deserved) continue;
    share.nominal = WholeUnits(contested_.accounts[queue].deserved[id]);
    share.borrowed = std::max<int64_t>(0, share.used - share.nominal.value_or(0));
    share.deserved = tree.accounts[queue].deserved[id];
  }
  SpreadLoans(std::nullopt, twin_.KnowsNodes() ? tree.total[id] : 0, shares);
  return shares;
}

std::optional<VolcanoShares::Hindrance> VolcanoShares::HindranceTo(size_t queue) const {
  const auto keeps_loans = [&](size_t other) {
    return other != queue && tree.accounts[other].children.empty() && !tree.accounts[other].spec.reclaimable;
  };
  if (of_settings_) return of_settings_;
  if (std::ranges::any_of(listed_, keeps_loans)) return Hindrance::kUnreclaimable;
  return overcommit_ && *overcommit_ < 2 ? std::optional(Hindrance::kOvercommit) : std::nullopt;
}

bool BorrowsInVolcano(const TwinJob& job, const Twin& twin) {
  const volcano::QueueTree& tree = twin.Volcano().queues;
  const std::optional<size_t> queue = job.group ? tree.Find(job.group->spec.queue) : std::nullopt;
  if (!queue || job.pods.empty() || tree.sharing == Sharing::kNone) return false;
  const volcano::Account& account = tree.accounts[*queue];
  for (Id id = 0; id < account.allocated.Size(); ++id) {
    const bool is_over = !volcano::IsAtMost(account.allocated[id], account.deserved[id]);
    if (is_over && IsGpuResource(twin.Nodes().hosts.ResourceNames()[id])) return true;
  }
  return false;
}

}  // namespace gpuplan
