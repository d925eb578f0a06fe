#include "analysis/status/ranking.h"

#include <numeric>

#include "analysis/status/sequels.h"

namespace gpuplan::status {
namespace {

std::string KeyOfNode(const std::string& cluster, const std::string& node) {
  return fmt::format("{}\n{}", cluster, node);
}

std::string KeyOfWorkload(const std::string& cluster, const JobName& name) {
  return fmt::format("{}\n{}\n{}", cluster, name.ns, name.workload);
}

std::vector<std::string> KeysOf(const About& about) {
  std::vector<std::string> keys;
  if (!about.node.empty()) keys.push_back(KeyOfNode(about.cluster, about.node));
  if (!about.workload.empty()) keys.push_back(KeyOfWorkload(about.cluster, {about.ns, about.workload}));
  if (keys.empty() && !about.pool.empty()) {
    keys.push_back(fmt::format("{}\n\n\n{}", about.cluster, about.pool));
  }
  return keys;
}

// CPU metrics name a workload without its kind. It takes that of its only namesake.
void CompleteKinds(std::vector<Concern>& concerns) {
  NameMap<std::vector<std::string>> namesakes;
  for (const Concern& concern : concerns) {
    const About& about = concern.finding.about;
    const size_t slash = about.workload.find('/');
    if (slash == std::string::npos) continue;
    auto& known = namesakes[KeyOfWorkload(about.cluster, {about.ns, about.workload.substr(slash + 1)})];
    if (!Has(known, about.workload)) known.push_back(about.workload);
  }
  for (Concern& concern : concerns) {
    About& about = concern.finding.about;
    const auto* known = FindOrNull(namesakes, KeyOfWorkload(about.cluster, {about.ns, about.workload}));
    if (known != nullptr && known->size() == 1) about.workload = known->front();
  }
}

bool IsRelievedBy(const Concern& concern, const Relief& relief) {
  const About& about = concern.finding.about;
  if (about.cluster != relief.release.cluster) return false;
  if (concern.area == Area::kQueues) return Has(relief.starts, JobName{about.ns, about.workload});
  return concern.area == Area::kForecast && std::ranges::any_of(relief.gain.eased, [&](const About& eased) {
           return KeysOf(eased) == KeysOf(about);
         });
}

// Sets of concerns that grow together.
class Groups {
 public:
  explicit Groups(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  size_t Of(size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void Unite(size_t a, size_t b) { parents_[Of(b)] = Of(a); }

 private:
  std::vector<size_t> parents_;
};

double CostOf(const Concern& concern) { return concern.finding.cost_per_month.value_or(Money()).amount; }

// What has to be dealt with first: an idle holder explains a wait, and a node explains a hang.
bool IsCause(const Concern& concern) {
  const About& about = concern.finding.about;
  return concern.finding.rule == "idle-holder" || (!about.node.empty() && about.workload.empty());
}

// Several findings may price the same GPUs of a workload or a node, so of those only the dearest counts.
std::optional<double> CostOfAll(const Matter& matter) {
  std::optional<double> sum;
  NameMap<double> counted;
  const auto add = [&](const Concern& concern) {
    const Finding& finding = concern.finding;
    if (!finding.cost_per_month) return;
    double more = CostOf(concern);
    if (TakesNodeOut(finding) || (!finding.about.workload.empty() && finding.rule != "cpu-hot-spot")) {
      double& before = counted[KeysOf(finding.about).back()];
      more = std::max(0.0, more - before);
      before += more;
    }
    sum = sum.value_or(0) + more;
  };
  add(matter.lead);
  for (const auto& [tie, concern] : matter.related) add(concern);
  return sum;
}

Matter MatterOf(std::vector<std::pair<Tie, Concern>> members, std::vector<Relief> reliefs) {
  std::ranges::stable_sort(members, std::greater(), [](const auto& each) {
    return std::tuple(each.first != Tie::kRelieved, IsCause(each.second), each.second.finding.severity,
                      CostOf(each.second));
  });
  Matter matter{members.front().second, {members.begin() + 1, members.end()}, std::move(reliefs)};
  Severity& severity = matter.lead.finding.severity;
  for (const auto& [tie, concern] : matter.related) severity = std::max(severity, concern.finding.severity);
  for (const Relief& relief : matter.reliefs) {
    if (!relief.starts.empty()) severity = std::max(severity, Severity::kRisk);
    Append(matter.lead.finding.sequels, SequelsOf(relief, matter.lead.finding.about));
  }
  matter.cost_per_month = CostOfAll(matter);
  return matter;
}

class Joiner {
 public:
  explicit Joiner(std::vector<Concern> concerns)
      : concerns_(std::move(concerns)),
        groups_(concerns_.size()),
        ties_(concerns_.size(), Tie::kSameSubject) {
    for (size_t at = 0; at < concerns_.size(); ++at) {
      const Concern& concern = concerns_[at];
      if (IsCause(concern)) causes_.try_emplace(KeysOf(concern.finding.about).front(), at);
    }
  }

  // What several reliefs would each help goes to the first.
  void Add(const Relief& relief) {
    std::vector<std::string> keys;
    keys.reserve(relief.holders.size() + 1);
    for (const JobName& holder : relief.holders) {
      keys.push_back(KeyOfWorkload(relief.release.cluster, holder));
    }
    if (keys.empty()) keys.push_back(KeyOfNode(relief.release.cluster, relief.release.node));
    if (!relief.HasEffect() ||
        !std::ranges::all_of(keys, [&](const std::string& key) { return causes_.contains(key); })) {
      return;
    }
    const size_t cause = causes_.at(keys.front());
    for (const std::string& key : keys) groups_.Unite(cause, causes_.at(key));
    reliefs_.emplace_back(cause, &relief);
    for (size_t at = 0; at < concerns_.size(); ++at) {
      if (ties_[at] == Tie::kRelieved || !IsRelievedBy(concerns_[at], relief)) continue;
      ties_[at] = Tie::kRelieved;
      groups_.Unite(cause, at);
    }
  }

  std::vector<Matter> Finish() && {
    UniteBySubject();
    std::map<size_t, std::vector<std::pair<Tie, Concern>>> members;
    std::map<size_t, std::vector<Relief>> reliefs;
    for (size_t at = 0; at < concerns_.size(); ++at) {
      members[groups_.Of(at)].emplace_back(ties_[at], std::move(concerns_[at]));
    }
    for (const auto& [cause, relief] : reliefs_) reliefs[groups_.Of(cause)].push_back(*relief);
    std::vector<Matter> matters;
    matters.reserve(members.size());
    for (auto& [group, own] : members) matters.push_back(MatterOf(std::move(own), std::move(reliefs[group])));
    return matters;
  }

 private:
  // What is relieved does not bring the other findings of its workload along: they have other causes.
  void UniteBySubject() {
    NameMap<size_t> firsts;
    for (size_t at = 0; at < concerns_.size(); ++at) {
      if (ties_[at] == Tie::kRelieved) continue;
      for (const std::string& key : KeysOf(concerns_[at].finding.about)) {
        groups_.Unite(firsts.try_emplace(key, at).first->second, at);
      }
    }
  }

  std::vector<Concern> concerns_;
  Groups groups_;
  std::vector<Tie> ties_;
  NameMap<size_t> causes_;
  std::vector<std::pair<size_t, const Relief*>> reliefs_;
};

void Rank(std::vector<Matter>& matters) {
  std::ranges::stable_sort(matters, std::greater(), [](const Matter& each) {
    return std::tuple(each.lead.finding.severity, each.cost_per_month, -static_cast<int>(each.lead.area));
  });
}

// So that forty idle notebooks do not hide everything else. One whose effect is known stands alone.
std::vector<Matter> FoldAlike(std::vector<Matter> ranked) {
  std::vector<Matter> folded;
  std::map<std::tuple<std::string, std::string_view, Severity>, size_t> firsts;
  std::map<size_t, int64_t> others;
  for (Matter& matter : ranked) {
    const Finding& finding = matter.lead.finding;
    const size_t at =
        !matter.reliefs.empty()
            ? folded.size()
            : firsts.try_emplace({finding.about.cluster, finding.rule, finding.severity}, folded.size())
                  .first->second;
    if (at == folded.size()) {
      folded.push_back(std::move(matter));
      continue;
    }
    ++others[at];
    folded[at].related.emplace_back(Tie::kAlike, std::move(matter.lead));
    for (auto& [tie, concern] : matter.related) {
      folded[at].related.emplace_back(Tie::kAlike, std::move(concern));
    }
  }
  for (const auto& [at, count] : others) {
    Matter& matter = folded[at];
    matter.cost_per_month = CostOfAll(matter);
    matter.lead.finding.sequels.push_back({"status.alike", {{"count", count}}});
  }
  return folded;
}

// Unless its own message has that figure. Those about CPU are by the year.
void SayTheWholeCost(const std::string& currency, Matter& matter) {
  if (!matter.cost_per_month ||
      (matter.lead.area != Area::kCpu && matter.cost_per_month == CostOf(matter.lead))) {
    return;
  }
  matter.lead.finding.sequels.push_back(
      {"status.whole-cost", {{"money", Money{*matter.cost_per_month, currency}}}});
}

}  // namespace

std::vector<Matter> JoinAndRank(std::vector<Concern> concerns, const std::vector<Relief>& reliefs,
                                const std::string& currency) {
  for (Concern& concern : concerns) {
    std::optional<Money>& cost = concern.finding.cost_per_month;
    if (cost && cost->currency != currency) cost.reset();
  }
  CompleteKinds(concerns);
  Joiner joiner(std::move(concerns));
  for (const Relief& relief : reliefs) joiner.Add(relief);
  std::vector<Matter> matters = std::move(joiner).Finish();
  Rank(matters);
  matters = FoldAlike(std::move(matters));
  Rank(matters);
  for (Matter& matter : matters) SayTheWholeCost(currency, matter);
  return matters;
}

}  // namespace gpuplan::status
