#include "analysis/serving/planner.h"

#include <cmath>

#include "analysis/serving/replica.h"
#include "analysis/serving/trim.h"

namespace gpuplan::serving {
namespace {

using MoveKind = Move::Kind;
using PoolKey = std::pair<size_t, std::string>;  // Its site and name.

constexpr int kMostRounds = 12;
constexpr size_t kMostRoutesOfPool = 3;

// The ways of making room, in the order in which they are used up.
enum class Way { kLargestFirst, kSomeIdle, kAllIdle, kRoutes, kSomeRecuts, kAllRecuts, kNodes };

struct PoolProgress {
  Way way = Way::kLargestFirst;
  double lacked = kNever;  // Units, when nodes were last added.
  int64_t added = 0;
  int fruitless = 0;  // Additions in a row that did not help.
};

// Each round tries the plan, and adds to it what the services that are still unserved turn out to lack.
class Planner {
 public:
  Planner(const World& world, const Menu& menu, Trials& trials, RoomFinder& room)
      : world_(world), menu_(menu), trials_(trials), room_(room) {}

  Moves Plan() && {
    if (menu_.routes_first) RouteUnserved();
    Grow(true);
    // A route lightens what quotas were raised for.
    if (std::ranges::count(moves_, MoveKind::kRoute, &Move::kind) > 0 &&
        trials_.Affords(moves_.front().site, kMostRounds)) {
      std::erase_if(moves_, [](const Move& move) { return move.kind == MoveKind::kQuota; });
      Grow(false);
    }
    return Trimmed(std::move(moves_), world_, trials_);
  }

 private:
  void Grow(bool makes_room) {
    bool is_changed = true;
    for (int round = 0; is_changed; ++round) {
      Resize();
      std::ranges::stable_sort(moves_, {}, &Move::kind);
      if (round == kMostRounds) break;
      is_changed = false;
      const Moves tried = moves_;
      for (size_t site = 0; site < world_.sites.size(); ++site) {
        const Ramp& ramp = trials_.Try(site, tried);
        is_changed |= RaiseQuotas(site, ramp);
        if (makes_room) is_changed |= MakeRoom(site, ramp, DemandsAfter(tried, world_));
      }
    }
  }

  Move& MoveFor(MoveKind kind, const PoolKey& pool, const std::string& like = "") {
    const auto found = std::ranges::find_if(moves_, [&](const Move& move) {
      return move.kind == kind && move.site == pool.first && move.pool == pool.second && move.like == like;
    });
    return found != moves_.end() ? *found
                                 : moves_.emplace_back(Move{
                                       .kind = kind, .site = pool.first, .pool = pool.second, .like = like});
  }

  // These follow from the demand alone, so they are worked out afresh.
  void Resize() {
    std::erase_if(moves_, [](const Move& move) { return !move.resizes.empty(); });
    const std::vector<Demand> demands = DemandsAfter(moves_, world_);
    for (size_t id = 0; id < demands.size(); ++id) {
      const Service& service = world_.services[id];
      const Demand& demand = demands[id];
      const int64_t needed = std::min(demand.NeededAt(world_.goal), limits::kPodsPerSet);
      if (!service.is_chosen || !service.CanBeResized() || world_.sites[service.site].is_lost) continue;
      const PoolKey pool(service.site, service.pool);
      if (needed > demand.most) {
        MoveFor(service.Scales() ? MoveKind::kMaxReplicas : MoveKind::kReplicas, pool)
            .resizes.push_back({id, demand.most, needed});
      }
      if ((demand.is_late || ahead_.contains(id)) && service.Scales() && needed > demand.least) {
        MoveFor(MoveKind::kMinReplicas, pool)
            .resizes.push_back({id, service.autoscaler.min_replicas, needed});
      }
    }
  }

  bool RaiseQuotas(size_t site, const Ramp& ramp) {
    for (const auto& [pool, rises] : ramp.quota_rises) {
      for (const Move::QuotaRise& rise : rises) {
        if (!RaiseAgain(site, rise)) MoveFor(MoveKind::kQuota, {site, pool}).quotas.push_back(rise);
      }
    }
    return !ramp.quota_rises.empty();
  }

  bool RaiseAgain(size_t site, const Move::QuotaRise& rise) {
    for (Move& move : moves_) {
      for (Move::QuotaRise& earlier : move.quotas) {
        if (move.site != site || earlier.figure.Address() != rise.figure.Address()) continue;
        earlier.figure = rise.figure;
        return true;
      }
    }
    return false;
  }

  bool MakeRoom(size_t site, const Ramp& ramp, const std::vector<Demand>& demands) {
    NameMap<std::vector<Lack>> unserved;
    NameMap<std::vector<Lack>> rivals;  // They are served, and would take new room all the same.
    for (const size_t id : world_.IdsIn(site)) {
      const Service& service = world_.services[id];
      const Fate& fate = ramp.Of(id);
      const bool holds = fate.Holds(world_.goal);
      const bool shares_full_gpus = !holds && fate.breaks && fate.breaks->stop == Stop::kSharedGpus;
      if ((fate.refused != Stop::kNoRoom && !shares_full_gpus) || !service.replica || !service.is_chosen) {
        continue;
      }
      const int64_t replicas = std::max(demands[id].WantedAt(world_.goal), demands[id].NeededAt(world_.goal));
      (holds ? rivals : unserved)[service.pool].push_back(
          {id, std::max<int64_t>(1, replicas - fate.placed),
           GpuPodOf(*service.replica, world_.sites[site].setup)});
    }
    bool is_changed = false;
    for (auto& [pool, lacks] : unserved) {
      std::ranges::stable_sort(lacks, std::greater(), [&](const Lack& lack) { return UnitsOf(lack); });
      is_changed |= MakeRoomIn({site, pool}, lacks, rivals[pool], ramp);
    }
    return is_changed;
  }

  [[nodiscard]] double UnitsOf(const Lack& lack) const {
    return static_cast<double>(lack.replicas) * world_.services[lack.service].units_per_replica;
  }

  // Takes from one way until that looks enough. A way that gave too little gives all it has the next time.
  bool MakeRoomIn(const PoolKey& pool, const std::vector<Lack>& lacks, const std::vector<Lack>& rivals,
                  const Ramp& ramp) {
    double units = 0;
    for (const Lack& lack : lacks) units += UnitsOf(lack);
    PoolProgress& progress = progress_[pool];
    if (progress.way == Way::kLargestFirst) {
      progress.way = Way::kSomeIdle;
      if (ScaleLargestAhead(pool)) return true;
    }
    double gained = 0;
    for (Way& way = progress.way; menu_.spare_room && way != Way::kNodes && gained < units;
         way = static_cast<Way>(static_cast<int>(way) + 1)) {
      const double wanted = way == Way::kSomeIdle || way == Way::kSomeRecuts ? units - gained : kNever;
      if (way == Way::kRoutes) {
        gained += RouteLacks(lacks, ramp);
      } else {
        gained +=
            way < Way::kRoutes ? FreeIdle(pool, lacks.front(), wanted) : Recut(pool, lacks.front(), wanted);
      }
    }
    if (gained > 0 || !menu_.nodes) return gained > 0;
    std::vector<Lack> all = lacks;
    Append(all, rivals);
    return AddNodes(pool, all, units, progress);
  }

  // The scheduler spreads small replicas over empty nodes, until none holds a large one. Starting the large
  // ones beforehand costs nothing, and may save nodes.
  bool ScaleLargestAhead(const PoolKey& pool) {
    std::vector<size_t> growing;
    double smallest = kNever;
    for (const size_t id : world_.IdsIn(pool.first)) {
      const Service& service = world_.services[id];
      const Demand& demand = world_.demands[id];
      if (service.pool != pool.second || !service.CanBeResized() ||
          std::max(demand.WantedAt(world_.goal), demand.NeededAt(world_.goal)) <= demand.replicas) {
        continue;
      }
      smallest = std::min(smallest, service.UnitsPerPod());
      if (service.Scales() && demand.NeededAt(world_.goal) > demand.least) growing.push_back(id);
    }
    std::erase_if(growing, [&](size_t id) { return world_.services[id].UnitsPerPod() <= smallest; });
    ahead_.insert(growing.begin(), growing.end());
    return !growing.empty();
  }

  double FreeIdle(const PoolKey& pool, const Lack& lack, double wanted) {
    double gained = 0;
    std::vector<Move::Idler> idlers = room_.Idlers(lack);
    std::erase_if(idlers, [&](const Move::Idler& each) { return freed_.contains(each.service); });
    while (gained < wanted && !idlers.empty()) {
      // The smallest that is enough, else the largest.
      auto next = std::ranges::partition_point(
          idlers, [&](const Move::Idler& each) { return gained + each.units >= wanted; });
      if (next != idlers.begin()) --next;
      MoveFor(MoveKind::kFreeIdle, pool).idlers.push_back(*next);
      freed_.insert(next->service);
      gained += next->units;
      idlers.erase(next);
    }
    return gained;
  }

  // A GPU is not taken from a pool whose own services need it.
  double Recut(const PoolKey& pool, const Lack& lack, double wanted) {
    const Moves before = moves_;
    double gained = 0;
    for (const Move::Recut& recut : room_.Recuts(lack)) {
      if (gained >= wanted || !recut_.insert(recut.gpu).second) continue;
      MoveFor(MoveKind::kMigLayout, pool).recuts.push_back(recut);
      gained += static_cast<double>(recut.devices);
    }
    for (; gained > 0 && Harms(pool.first, before, moves_); gained -= static_cast<double>(DropRecuts(pool))) {
    }
    return gained;
  }

  // Half of those that it has. Returns the devices that go with them.
  int64_t DropRecuts(const PoolKey& pool) {
    std::vector<Move::Recut>& recuts = MoveFor(MoveKind::kMigLayout, pool).recuts;
    const size_t kept = recuts.size() / 2;
    const int64_t devices = recuts.front().devices * static_cast<int64_t>(recuts.size() - kept);
    recuts.resize(kept);
    std::erase_if(moves_,
                  [](const Move& move) { return move.kind == MoveKind::kMigLayout && move.recuts.empty(); });
    return devices;
  }

  bool Harms(size_t site, const Moves& before, const Moves& after) {
    return !std::ranges::includes(trials_.Unserved(site, before), trials_.Unserved(site, after));
  }

  void RouteUnserved() {
    std::map<PoolKey, size_t> routes;
    for (const size_t id : trials_.Unserved({})) {
      const Service& service = world_.services[id];
      size_t& count = routes[{service.site, service.pool}];
      if (service.is_chosen && count < kMostRoutesOfPool && Route(id, trials_.Base(service.site)) > 0) {
        ++count;
      }
    }
  }

  double RouteLacks(const std::vector<Lack>& lacks, const Ramp& ramp) {
    double gained = 0;
    size_t routes = 0;
    for (const Lack& lack : lacks) {
      const double relieved = routes < kMostRoutesOfPool ? Route(lack.service, ramp) : 0;
      routes += relieved > 0 ? 1 : 0;
      gained += std::ceil(relieved) * world_.services[lack.service].units_per_replica;
    }
    return gained;
  }

  [[nodiscard]] std::vector<size_t> TargetsOfRoute(const Service& source) const {
    std::vector<size_t> targets;
    for (size_t site = 0; site < world_.sites.size(); ++site) {
      if (site == source.site || world_.sites[site].is_lost) continue;
      for (const size_t id : world_.IdsIn(site)) {
        if (WeightOfRoute(source, world_.services[id])) targets.push_back(id);
      }
    }
    return targets;
  }

  // Sends away what its placed replicas cannot serve, as far as others take it. Returns the load that went.
  double Route(size_t from, const Ramp& ramp) {
    const Service& source = world_.services[from];
    const std::vector<size_t> targets = TargetsOfRoute(source);
    if (targets.empty()) return 0;
    const double whole = world_.demands[from].LoadAt(world_.goal);
    const double excess = DemandsAfter(moves_, world_)[from].LoadAt(world_.goal) -
                          static_cast<double>(std::max<int64_t>(0, ramp.Of(from).placed - source.broken));
    if (whole <= 0 || excess < -kTolerance || world_.sites[source.site].is_lost) return 0;
    const int64_t needed =
        std::min<int64_t>(100, static_cast<int64_t>(100 * excess / whole + kTolerance) + 1);
    int64_t left = needed;
    for (const size_t to : targets) {
      if (left <= 0 || !PoolHolds(world_.services[to])) continue;
      Move route{.kind = MoveKind::kRoute, .site = source.site, .pool = source.pool, .from = from, .to = to};
      route.count = ShareThatFits(route, left);
      left -= route.count;
      if (route.count > 0) moves_.push_back(std::move(route));
    }
    return whole * static_cast<double>(needed - left) / 100;
  }

  bool PoolHolds(const Service& service) {
    return std::ranges::none_of(trials_.Unserved(service.site, {}),
                                [&](size_t id) { return world_.services[id].pool == service.pool; });
  }

  int64_t ShareThatFits(Move route, int64_t most) {
    const size_t site = world_.services[route.to].site;
    int64_t fits = 0;
    int64_t too_much = most + 1;
    for (int tries = 0; too_much - fits > 1 && (tries < 2 || trials_.Affords(site, 1)); ++tries) {
      route.count = tries == 0 ? most : (fits + too_much) / 2;
      Moves with_it = moves_;
      with_it.push_back(route);
      (Harms(site, moves_, with_it) ? too_much : fits) = route.count;
    }
    return fits;
  }

  // A node may help less than its size says: replicas may keep apart, and jobs that wait may take it first.
  // So an addition also goes by what the last one gained.
  bool AddNodes(const PoolKey& pool, const std::vector<Lack>& lacks, double units, PoolProgress& progress) {
    constexpr int kMostFruitless = 6;
    constexpr double kMostTimesAgain = 8;
    const double gained = std::exchange(progress.lacked, units) - units;
    progress.fruitless = gained > 0 ? 0 : progress.fruitless + 1;
    const std::optional<Move> more = room_.Nodes(lacks.front(), lacks);
    if (!more || progress.fruitless > kMostFruitless) return false;
    Move& move = MoveFor(more->kind, pool, more->like);
    move.node_pool = more->node_pool;
    const int64_t going_by_last =
        gained > 0 ? RoundUp(static_cast<double>(progress.added) * std::min(kMostTimesAgain, units / gained))
                   : move.count;
    progress.added = std::max(more->count, going_by_last);
    move.count = std::min<int64_t>(move.count + progress.added, limits::kTwinNodes);
    return true;
  }

  const World& world_;
  const Menu& menu_;
  Trials& trials_;
  RoomFinder& room_;
  Moves moves_;
  std::map<PoolKey, PoolProgress> progress_;
  std::set<size_t> ahead_;
  std::set<size_t> freed_;
  std::set<const Gpu*> recut_;
};

}  // namespace

Moves PlanMoves(const World& world, const Menu& menu, Trials& trials, RoomFinder& room) {
  return trials.Unserved({}).empty() ? Moves() : Planner(world, menu, trials, room).Plan();
}

Moves ThrottlesAfter(const Moves& moves, const World& world, Trials& trials) {
  const std::vector<Demand> demands = DemandsAfter(moves, world);
  std::map<PoolKey, std::vector<Move::Cap>> caps;
  for (size_t site = 0; site < world.sites.size(); ++site) {
    const Ramp& ramp = trials.Try(site, moves);
    for (const size_t id : trials.Unserved(site, moves)) {
      const Service& service = world.services[id];
      const std::optional<Break>& breaks = ramp.Of(id).breaks;
      if (!breaks || breaks->stop == Stop::kLost || !service.is_chosen) continue;
      const auto served = static_cast<double>(std::max<int64_t>(0, breaks->replicas - service.broken));
      caps[{site, service.pool}].push_back(
          {id, breaks->stop == Stop::kSharedGpus ? demands[id].LoadAt(breaks->growth) : served});
    }
  }
  Moves throttles;
  for (auto& [pool, each] : caps) {
    throttles.push_back(
        {.kind = MoveKind::kThrottle, .site = pool.first, .pool = pool.second, .caps = std::move(each)});
  }
  return throttles;
}

}  // namespace gpuplan::serving
