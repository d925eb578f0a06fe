#include "sched/placement/neighbours.h"

#include <cmath>

#include "fleet/node_match.h"

namespace gpuplan {

void Neighbours::Tally::Add(const std::string& key, const Node& node, int64_t amount) {
  if (const auto value = node.meta.labels.Find(key)) {
    counts_[key][std::string(*value)] += amount;
    total_ += amount;
  }
}

int64_t Neighbours::Tally::At(const std::string& key, const Node& node) const {
  const NameMap<int64_t>* values = FindOrNull(counts_, key);
  const auto value = node.meta.labels.Find(key);
  return values != nullptr && value ? Amount(*values, *value) : 0;
}

int64_t Neighbours::Tally::At(const Node& node) const {
  int64_t sum = 0;
  for (const auto& [key, values] : counts_) sum += At(key, node);
  return sum;
}

Neighbours::Neighbours(const PodShape& shape, const Hosts& hosts, const Objects& objects)
    : shape_(shape), hosts_(hosts), objects_(objects) {
  for (const PodAffinity& term : shape.spec->affinities) {
    if (!term.anti && !term.weight) company_terms_.push_back(&term.peers);
  }
  for (const SpreadConstraint& rule : shape.spec->spread) AddSpread(rule);
  if (shape.spec->affinities.empty() && spreads_.empty()) {
    for (const PodId pod : hosts.PodsWithAffinities()) Count(hosts.PodAt(pod), 1);
    return;
  }
  for (HostId host = 0; host < hosts.Size(); ++host) {
    for (const PodId pod : hosts[host].pods) Count(hosts.PodAt(pod), 1);
  }
}

// A node counts only if it has the labels of all the constraints that are as strict as this one.
void Neighbours::AddSpread(const SpreadConstraint& rule) {
  const PodSpec& spec = *shape_.spec;
  Spread& spread =
      spreads_.emplace_back(Spread{.rule = &rule, .itself = IsPeer(rule.peers, shape_, shape_) ? 1 : 0});
  for (HostId host = 0; host < hosts_.Size(); ++host) {
    const Node& node = hosts_[host].node;
    const auto is_labelled = [&](const SpreadConstraint& each) {
      return each.required != rule.required || node.meta.labels.Find(each.peers.topology_key);
    };
    const bool counts =
        std::ranges::all_of(spec.spread, is_labelled) &&
        (!rule.honors_affinity || SelectsNode(spec.nodes, node)) &&
        (!rule.honors_taints || FirstUntolerated(node.taints, spec.nodes.tolerations) == nullptr);
    spread.counts_host.push_back(counts);
    if (counts) spread.pods.try_emplace(std::string(node.meta.labels[rule.peers.topology_key]));
  }
}

bool Neighbours::IsPeer(const PeerSelector& peers, const PodShape& of, const PodShape& other) const {
  const bool is_in_reach =
      peers.namespaces.empty() && !peers.namespace_labels
          ? other.ns == of.ns
          : Has(peers.namespaces, other.ns) || SelectsNamespace(peers.namespace_labels, objects_, other.ns);
  // A key that the pod itself lacks is passed over.
  const auto agrees = [&](const std::vector<std::string>& keys, bool same) {
    return std::ranges::all_of(keys, [&](const std::string& key) {
      const auto own = of.labels.Find(key);
      return !own || (other.labels.Find(key) == own) == same;
    });
  };
  return is_in_reach && peers.labels && Selects(*peers.labels, other.labels) &&
         agrees(peers.same_keys, true) && agrees(peers.other_keys, false);
}

// One pod has to meet all the required terms.
bool Neighbours::IsCompany(const PodShape& other) const {
  return std::ranges::all_of(company_terms_,
                             [&](const PeerSelector* peers) { return IsPeer(*peers, shape_, other); });
}

void Neighbours::Count(const Resident& other, int64_t sign) {
  const Node& node = hosts_[other.host].node;
  const auto count_terms = [&](const PodShape& of, const PodShape& peer, int64_t weight_if_required) {
    for (const PodAffinity& term : of.spec->affinities) {
      if (!IsPeer(term.peers, of, peer)) continue;
      if (term.anti && !term.weight) {
        rivals_.Add(term.peers.topology_key, node, sign);
      } else {
        attraction_.Add(term.peers.topology_key, node,
                        (term.anti ? -sign : sign) * term.weight.value_or(weight_if_required));
      }
    }
  };
  count_terms(shape_, *other.shape, 0);
  count_terms(*other.shape, shape_, 1);
  if (IsCompany(*other.shape)) {
    for (const PeerSelector* peers : company_terms_) company_.Add(peers->topology_key, node, sign);
  }
  for (Spread& spread : spreads_) {
    const PeerSelector& peers = spread.rule->peers;
    if (!spread.counts_host[other.host] || !IsPeer(peers, shape_, *other.shape)) continue;
    // Unlike everywhere else, an empty selector counts no pod here.
    const auto has_key = [&](const std::string& key) { return shape_.labels.Find(key).has_value(); };
    if (peers.labels->requirements.empty() && std::ranges::none_of(peers.same_keys, has_key)) continue;
    spread.pods.find(node.meta.labels[peers.topology_key])->second += sign;
    spread.fewest.reset();
  }
}

bool Neighbours::AllowsSpread(const Node& node) const {
  return std::ranges::all_of(spreads_, [&](const Spread& spread) {
    if (!spread.rule->required) return true;
    if (!spread.fewest) {
      const auto least =
          std::ranges::min_element(spread.pods, {}, [](const auto& entry) { return entry.second; });
      spread.fewest =
          std::ssize(spread.pods) < std::max<int64_t>(spread.rule->min_domains, 1) ? 0 : least->second;
    }
    const auto domain = node.meta.labels.Find(spread.rule->peers.topology_key);
    return domain && Amount(spread.pods, *domain) + spread.itself - *spread.fewest <= spread.rule->max_skew;
  });
}

bool Neighbours::HasCompany(const Node& node) const {
  // The first of a group that wants to be together may go anywhere.
  const bool is_first = company_.Total() == 0 && IsCompany(shape_);
  return std::ranges::all_of(company_terms_, [&](const PeerSelector* peers) {
    return is_first ? node.meta.labels.Find(peers->topology_key).has_value()
                    : company_.At(peers->topology_key, node) > 0;
  });
}

std::vector<std::optional<int64_t>> Neighbours::Crowding(std::span<const HostId> hosts) const {
  std::vector<std::optional<double>> sums(hosts.size(), 0.0);
  for (const Spread& spread : spreads_) {
    for (size_t i = 0; !spread.rule->required && i < hosts.size(); ++i) {
      if (!hosts_[hosts[i]].node.meta.labels.Find(spread.rule->peers.topology_key)) sums[i].reset();
    }
  }
  for (const Spread& spread : spreads_) {
    if (spread.rule->required) continue;
    const auto domain_of = [&](size_t i) {
      return hosts_[hosts[i]].node.meta.labels[spread.rule->peers.topology_key];
    };
    std::set<std::string_view> domains;
    for (size_t i = 0; i < hosts.size(); ++i) {
      if (sums[i]) domains.insert(domain_of(i));
    }
    const double weight = std::log(static_cast<double>(domains.size() + 2));
    for (size_t i = 0; i < hosts.size(); ++i) {
      if (!sums[i]) continue;
      *sums[i] += static_cast<double>(Amount(spread.pods, domain_of(i))) * weight +
                  static_cast<double>(spread.rule->max_skew - 1);
    }
  }
  std::vector<std::optional<int64_t>> crowding;
  crowding.reserve(sums.size());
  for (const std::optional<double>& sum : sums) {
    crowding.push_back(sum ? std::optional(std::lround(*sum)) : std::nullopt);
  }
  return crowding;
}

}  // namespace gpuplan
