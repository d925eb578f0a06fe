#include "sched/replay/run.h"

#include <unordered_map>

#include "sched/replay/gate.h"
#include "sched/replay/lobby.h"
#include "sched/replay/meter.h"

namespace gpuplan::replay {
namespace {

constexpr uint64_t kTieSeed = 42;

Area WithAllFlavors(const Objects& setup) {
  Area area;
  area.flavors.reserve(setup.flavors.size());
  for (const kueue::Flavor& flavor : setup.flavors) area.flavors.push_back(&flavor);
  return area;
}

class Player {
 public:
  Player(const Trace& trace, std::span<const TraceNode> nodes, const Regime& regime, Policy policy)
      : trace_(trace),
        regime_(regime),
        places_gangs_(PlacesGangs(policy) || regime.kind == Regime::Kind::kVolcano),
        rack_levels_(FabricLevelsOf(nodes)) {
    played_.fates.resize(trace.jobs.size());
    if (!nodes.empty()) {
      const bool is_volcano = regime.kind == Regime::Kind::kVolcano;
      floor_.emplace(trace, nodes, policy, kTieSeed,
                     is_volcano ? Floor::Filtering::kElsewhere : Floor::Filtering::kHere);
      empty_floor_.emplace(trace, nodes, Policy::kBestFit, kTieSeed);
      if (regime.kind == Regime::Kind::kKueue) {
        under_any_flavor_ = empty_floor_->AreaOf(WithAllFlavors(regime.setup));
      }
    }

    if (regime.kind == Regime::Kind::kKueue) {
      gate_ = KueueGate(trace, nodes, regime, floor_ ? &*floor_ : nullptr);
    } else if (regime.kind == Regime::Kind::kVolcano) {
      gate_ = VolcanoGate(trace, nodes, regime);
    } else {
      gate_ = StaticGate(trace, regime.quotas);
    }
  }

  // At one time, jobs end before others arrive.
  Played Run() && {
    for (size_t next = 0; next < trace_.jobs.size() || !ends_.empty();) {
      now_ = std::min(next < trace_.jobs.size() ? trace_.jobs[next].submit : Time::max(),
                      ends_.empty() ? Time::max() : ends_.begin()->first);
      meter_.AdvanceTo(now_, floor_ ? floor_->Fragmented() : 0);
      while (!ends_.empty() && ends_.begin()->first == now_) {
        Retire(ends_.begin()->second, JobFate::End::kFinished);
      }
      for (; next < trace_.jobs.size() && trace_.jobs[next].submit == now_; ++next) Submit(next);
      Schedule();
      while (ends_.empty() && !admitted_.empty()) BreakStandstill();
    }
    meter_.Close();
    return std::move(played_);
  }

 private:
  struct Admitted {
    std::vector<Part> parts;
    Time since;
    std::vector<Seat> seats;
    int64_t lacking = 0;  // Tickets.
    std::optional<Time> started;
  };

  [[nodiscard]] int64_t GpusOf(size_t job) const { return trace_.GpusOf(trace_.jobs[job]); }

  bool FitsEmptyFloor(const TraceJob& job) {
    if (!empty_floor_) return true;
    std::vector<Part> parts = PartsOf(job);
    for (Part& part : parts) {
      part.area = regime_.IsBypassedBy(trace_.origins[job.origin]) ? 0 : under_any_flavor_;
    }
    const auto [known, is_new] = fits_.try_emplace(std::move(parts));
    if (is_new) {
      std::vector<Seat> seats;
      known->second = empty_floor_->Place(known->first, seats);
      empty_floor_->Release(seats);
    }
    return known->second;
  }

  void Submit(size_t job) {
    if (!FitsEmptyFloor(trace_.jobs[job])) {
      played_.fates[job].end = JobFate::End::kNoRoom;
      return;
    }
    meter_.Want(GpusOf(job));
    gate_->Submit(job);
  }

  void Schedule() {
    for (Ruling& ruling : gate_->Settle()) {
      if (ruling.parts.empty()) {
        Evict(ruling.job);
      } else {
        Enter(ruling.job, admitted_[ruling.job] = {std::move(ruling.parts), now_});
      }
    }
    const auto place = [&](const Ticket& ticket, const std::vector<Part>& parts) {
      return Place(ticket.job, parts, 1);
    };
    while (lobby_.Serve(place) && floor_ && floor_->DoArrivalsOpenNodes()) lobby_.NoteRoomFreed();
  }

  void ForEachTicket(size_t job, const Admitted& admitted, const auto& visit) const {
    Ticket ticket{-trace_.jobs[job].priority, admitted.since, 0, job};
    if (places_gangs_) return visit(ticket, admitted.parts);
    for (const Part& part : admitted.parts) {
      const std::vector<Part> one = {{{part.pods.ask, 1}, part.area, part.node}};
      for (int64_t i = 0; i < part.pods.count; ++i, ++ticket.pod) visit(ticket, one);
    }
  }

  void Enter(size_t job, Admitted& admitted) {
    admitted.lacking = 0;
    ForEachTicket(job, admitted, [&](const Ticket& ticket, const std::vector<Part>& parts) {
      lobby_.Join(ticket, parts);
      ++admitted.lacking;
    });
  }

  bool Place(size_t job, const std::vector<Part>& parts, int64_t tickets) {
    // Most are refused, so the job is looked up only once they are not.
    if (floor_ && !floor_->Place(parts, taken_)) return false;
    Admitted& admitted = admitted_.at(job);
    for (const Part& part : parts) {
      for (int64_t i = 0; !floor_ && i < part.pods.count; ++i) taken_.push_back({part.pods.ask});
      meter_.Hold(trace_.jobs[job], trace_.asks[part.pods.ask].Milli() * part.pods.count);
    }
    admitted.seats.insert(admitted.seats.end(), taken_.begin(), taken_.end());
    taken_.clear();
    admitted.lacking -= tickets;
    if (admitted.lacking > 0) return true;
    admitted.started = now_;
    ends_.emplace(now_ + trace_.jobs[job].duration, job);
    meter_.Run(GpusOf(job));
    return true;
  }

  // It gives up its nodes and its place in the lobby.
  void Vacate(size_t job, Admitted& admitted) {
    if (admitted.started) {
      ends_.erase({*admitted.started + trace_.jobs[job].duration, job});
      meter_.Run(-GpusOf(job));
    } else {
      ForEachTicket(job, admitted, [&](const Ticket& ticket, const std::vector<Part>& parts) {
        lobby_.Leave(ticket, parts);
      });
    }
    for (const Seat& seat : admitted.seats) meter_.Hold(trace_.jobs[job], -trace_.asks[seat.ask].Milli());
    if (floor_) floor_->Release(admitted.seats);
    admitted.seats.clear();
    lobby_.NoteRoomFreed();
  }

  void Evict(size_t job) {
    Admitted& admitted = admitted_.at(job);
    if (admitted.started) {
      ++played_.fates[job].preemptions;
      played_.fates[job].lost += now_ - *admitted.started;
    }
    Vacate(job, admitted);
    admitted_.erase(job);
  }

  [[nodiscard]] int32_t RacksOf(const std::vector<Seat>& seats) const {
    if (!floor_ || rack_levels_.empty() || seats.size() < 2) return 0;
    std::set<std::string> racks;
    std::set<size_t> machines;
    for (const Seat& seat : seats) {
      std::string path;  // A rack's name may repeat in another block.
      for (const std::string& level : rack_levels_) {
        path.append(floor_->NodeOf(seat).labels[level]).append("/");
      }
      racks.insert(path);
      machines.insert(seat.machine);
    }
    return machines.size() > 1 ? static_cast<int32_t>(racks.size()) : 0;
  }

  void Retire(size_t job, JobFate::End end) {
    Admitted& admitted = admitted_.at(job);
    JobFate& fate = played_.fates[job];
    fate.end = end;
    fate.wait = now_ - trace_.jobs[job].submit - trace_.jobs[job].duration;
    fate.racks = RacksOf(admitted.seats);
    Vacate(job, admitted);
    admitted_.erase(job);
    meter_.Want(-GpusOf(job));
    gate_->Finish(job);
  }

  // Nothing runs, and the jobs that were let in still lack nodes. As someone would by hand, it clears their
  // pods away and starts the oldest alone.
  void BreakStandstill() {
    std::vector<size_t> stuck = Keys(admitted_);
    std::ranges::sort(stuck);
    const size_t oldest = stuck.front();
    std::erase_if(stuck, [&](size_t job) { return job != oldest && admitted_.at(job).seats.empty(); });
    for (const size_t job : stuck) Vacate(job, admitted_.at(job));
    Admitted& first = admitted_.at(oldest);
    if (Place(oldest, first.parts, first.lacking)) {
      played_.deadlocks += stuck.size() > 1 ? 1 : 0;
    } else {
      Retire(oldest, JobFate::End::kNoRoom);
    }
    for (const size_t job : std::span(stuck).subspan(1)) Enter(job, admitted_.at(job));
    Schedule();
  }

  const Trace& trace_;
  const Regime& regime_;
  const bool places_gangs_;
  Played played_;
  Meter meter_{trace_, played_};
  std::optional<Floor> floor_;
  std::optional<Floor> empty_floor_;
  size_t under_any_flavor_ = 0;  // The area in which a job has all the tolerations that Kueue could lend it.
  std::map<std::vector<Part>, bool> fits_;
  const std::vector<std::string> rack_levels_;
  std::unique_ptr<Gate> gate_;
  Lobby lobby_;
  std::unordered_map<size_t, Admitted> admitted_;
  std::set<std::pair<Time, size_t>> ends_;  // Of the jobs that run.
  std::vector<Seat> taken_;
  Time now_;
};

}  // namespace

Played Play(const Trace& trace, std::span<const TraceNode> nodes, const Regime& regime, Policy policy) {
  return Player(trace, nodes, regime, policy).Run();
}

}  // namespace gpuplan::replay
