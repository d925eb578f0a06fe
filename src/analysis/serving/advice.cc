#include "analysis/serving/advice.h"

#include <span>

#include "analysis/serving/describe.h"
#include "analysis/serving/planner.h"
#include "base/text.h"

namespace gpuplan::serving {
namespace {

using AdvisedKind = Move::Kind;

// What one more plan takes, at the least.
constexpr int64_t kRampsOfAPlan = 12;

ActionType TypeOf(AdvisedKind kind) {
  if (kind == AdvisedKind::kRoute) return ActionType::kRoute;
  if (kind == AdvisedKind::kThrottle) return ActionType::kThrottle;
  const bool rearranges = kind == AdvisedKind::kMigLayout || kind == AdvisedKind::kFreeIdle;
  return rearranges ? ActionType::kReconfigure : ActionType::kScale;
}

class Adviser {
 public:
  Adviser(const World& world, Trials& trials) : world_(world), trials_(trials) {}

  // Actions that an earlier plan had already are not added again. `trials` are run beside theirs.
  void AddPlan(const Moves& plan, bool is_recommended, std::vector<Trial> trials = {}) {
    const size_t first = actions_.size();
    std::vector<std::string> ids;
    ids.reserve(plan.size());
    for (const Move& move : plan) ids.push_back(IdOf(move, is_recommended));
    const size_t given = trials.size();
    for (TriedAction& action : std::span(actions_).subspan(first)) {
      const auto at = static_cast<size_t>(std::ranges::find(ids, action.id) - ids.begin());
      trials.push_back({action.move.site, MadeWith(plan, ids, at, action),
                        ReachOf(plan, action.move.site, action.move.pool)});
    }
    trials_.Prepare(trials);
    for (size_t i = first; i < actions_.size(); ++i) {
      MeasureEffect(plan, trials[given + i - first].moves, actions_[i]);
    }
  }

  std::vector<TriedAction> Take() && { return std::move(actions_); }

 private:
  std::string IdOf(const Move& move, bool is_recommended) {
    const auto [entry, is_new] = ids_.try_emplace(move.Signature());
    if (!is_new) return entry->second;
    const std::string stem =
        fmt::format("{}:{}/{}", NameOf(move.kind), world_.sites[move.site].Name(), move.pool);
    const int number = ++stems_[stem];
    entry->second = number == 1 ? stem : fmt::format("{}:{}", stem, number);
    actions_.push_back({.id = entry->second,
                        .cluster = world_.sites[move.site].Name(),
                        .move = move,
                        .type = TypeOf(move.kind),
                        .is_recommended = is_recommended,
                        .cost_per_month = MonthlyCostOf(move, world_),
                        .added_units = UnitsAddedBy(move, world_)});
    return entry->second;
  }

  // An action is tried with those of its pool that come before it, and with the quotas, which pools share. In
  // a large fleet one ramp has to measure all the actions of a kind.
  Moves MadeWith(const Moves& plan, const std::vector<std::string>& ids, size_t at,
                 TriedAction& action) const {
    const Move& move = plan[at];
    const bool is_alone = trials_.Affords(move.site, std::ssize(plan));
    Moves made;
    for (size_t i = 0; i < plan.size(); ++i) {
      const Move& other = plan[i];
      const bool is_near =
          other.site == move.site && (other.pool == move.pool || other.kind == AdvisedKind::kQuota);
      // A throttle serves no more than is served without it.
      if (other.kind == AdvisedKind::kThrottle || (is_alone ? !is_near || i > at : other.kind > move.kind)) {
        continue;
      }
      made.push_back(other);
      if (i != at) action.tried_with.push_back(ids[i]);
    }
    return made;
  }

  static Reach ReachOf(const Moves& plan, size_t site, const std::string& pool) {
    Reach reach{Reach::Kind::kPools, {pool}};
    for (const Move& move : plan) {
      if (move.site == site) reach.pools.insert(move.pool);
    }
    return reach;
  }

  void MeasureEffect(const Moves& plan, const Moves& made, TriedAction& action) {
    const Move& move = action.move;
    action.absorbs_growth = GrowthServed(move.site, move.pool, plan, made, action.confidence);
    if (move.kind == AdvisedKind::kRoute) {
      const Service& target = world_.services[move.to];
      action.absorbs_growth = std::min(action.absorbs_growth,
                                       GrowthServed(target.site, target.pool, plan, made, action.confidence));
      if (target.model.empty() || world_.services[move.from].model.empty()) {
        action.confidence = Confidence::kLow;
      }
    }
    if (move.kind == AdvisedKind::kThrottle) action.shed = ShedBy(move, DemandsAfter(made, world_));
    action.description = Describe(move, action.shed.value_or(0), world_);
  }

  double GrowthServed(size_t site, const std::string& pool, const Moves& plan, const Moves& made,
                      Confidence& confidence) {
    const Ramp& ramp = trials_.Try(site, made, ReachOf(plan, site, pool));
    const PoolHeadroom headroom = HeadroomOfPool(world_, site, pool, ramp);
    for (const size_t id : world_.IdsIn(site)) {
      const Service& service = world_.services[id];
      if (service.pool == pool && service.sizing &&
          (id == headroom.service || !trials_.Base(site).Of(id).Holds(world_.goal))) {
        confidence = std::min({confidence, service.sizing->confidence, world_.sites[site].confidence});
      }
    }
    return headroom.breaks_at.value_or(std::min(ramp.reached, kFarthestGrowth));
  }

  [[nodiscard]] std::optional<double> ShedBy(const Move& throttle, const std::vector<Demand>& demands) const {
    double all = 0;
    double shed = 0;
    for (const Move::Cap& cap : throttle.caps) {
      const double load = demands[cap.service].LoadAt(world_.goal);
      all += load;
      shed += std::max(0.0, load - cap.load);
    }
    return ShareOf(shed, all);
  }

  const World& world_;
  Trials& trials_;
  std::vector<TriedAction> actions_;
  NameMap<std::string> ids_;  // By signature.
  NameMap<int> stems_;
};

std::optional<double> MonthlyCostOfAll(const Moves& moves, const World& world) {
  double sum = 0;
  for (const Move& move : moves) {
    const std::optional<double> cost = MonthlyCostOf(move, world);
    if (!cost) return std::nullopt;
    sum += *cost;
  }
  return sum;
}

// Spare room changes how replicas are packed, so now and then nodes alone come out cheaper.
bool IsBetter(const Moves& other, const Moves& plan, const World& world, Trials& trials) {
  const std::optional<double> cost = MonthlyCostOfAll(other, world);
  const std::vector<size_t> unserved = trials.Unserved(other);
  return std::ranges::includes(trials.Unserved(plan), unserved) &&
         (unserved.size() < trials.Unserved(plan).size() || (cost && cost < MonthlyCostOfAll(plan, world)));
}

Status MarkTaken(const std::vector<std::string>& taken, Advice& advice) {
  std::vector<std::string> ids = {"none"};
  for (TriedAction& action : advice.actions) {
    ids.push_back(action.id);
    action.is_taken = taken.empty() ? action.is_recommended : Has(taken, action.id);
    if (action.is_taken) advice.taken.push_back(action.move);
  }
  std::ranges::stable_sort(advice.taken, {}, &Move::kind);
  for (const std::string& id : taken) {
    if (!Has(ids, id)) {
      return BadInput(fmt::format("--take: there is no action \"{}\"", Excerpt(id, 120)), Suggest(id, ids));
    }
  }
  return Ok();
}

}  // namespace

Result<Advice> Advise(const World& world, const Request& request, Trials& trials, std::vector<Note>& notes) {
  RoomFinder room(world);
  // Nodes are not bought for growth that will pass.
  const bool buys = !request.linear.temporary;
  Moves plan = PlanMoves(world, {.nodes = buys}, trials, room);
  Advice advice{.is_trimmed = plan.empty() || trials.AffordsEverywhere(1)};
  Moves bought;
  if (trials.AffordsEverywhere(kRampsOfAPlan)) {
    bought = PlanMoves(world, {.spare_room = false}, trials, room);
    if (buys && IsBetter(bought, plan, world, trials)) plan = bought;
  }
  advice.absorbs =
      std::ranges::none_of(trials.Unserved(plan), [&](size_t id) { return world.services[id].is_chosen; });
  advice.cost_per_month = MonthlyCostOfAll(plan, world);
  Append(plan, ThrottlesAfter(plan, world, trials));
  // The report needs this one in any case, and it saves the last action a ramp of its own.
  std::vector<Trial> with_all;
  for (size_t site = 0; request.taken.empty() && site < world.sites.size(); ++site) {
    with_all.push_back({site, plan, {Reach::Kind::kServices}});
  }
  Adviser adviser(world, trials);
  adviser.AddPlan(plan, true, std::move(with_all));
  if (world.sites.size() > 1 && trials.AffordsEverywhere(kRampsOfAPlan)) {
    Moves routes = PlanMoves(world, {.nodes = false, .routes_first = true}, trials, room);
    std::erase_if(routes, [](const Move& move) { return move.kind != AdvisedKind::kRoute; });
    adviser.AddPlan(routes, false);
  }
  adviser.AddPlan(bought, false);
  adviser.AddPlan(ThrottlesAfter({}, world, trials), false);
  advice.actions = std::move(adviser).Take();
  Append(notes, std::move(room.notes));
  RETURN_IF_ERROR(MarkTaken(request.taken, advice));
  return advice;
}

}  // namespace gpuplan::serving
