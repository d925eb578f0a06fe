#include "sched/replay/floor.h"

#include <array>
#include <cstring>
#include <numeric>

#include "fleet/node_match.h"
#include "sched/replay/as_objects.h"

namespace gpuplan::replay {
namespace {

constexpr size_t kMostScoresKept = 40'000'000;
// Scores are padded to a multiple of this, so that the compiler compares them many at a time.
constexpr size_t kScoresAtOnce = 32;

Distinct<std::string> ModelsOf(std::span<const TraceNode> nodes) {
  Distinct<std::string> models;
  for (const TraceNode& node : nodes) models.IdOf(node.model);
  return models;
}

size_t FirstHighest(const std::vector<uint8_t>& scores) {
  std::array<uint8_t, kScoresAtOnce> highest{};
  for (size_t from = 0; from < scores.size(); from += kScoresAtOnce) {
    for (size_t i = 0; i < kScoresAtOnce; ++i) highest[i] = std::max(highest[i], scores[from + i]);
  }
  const void* first = std::memchr(scores.data(), std::ranges::max(highest), scores.size());
  return static_cast<size_t>(static_cast<const uint8_t*>(first) - scores.data());
}

}  // namespace

Floor::Floor(const Trace& trace, std::span<const TraceNode> nodes, Policy policy, uint64_t seed,
             Filtering filtering)
    : trace_(trace),
      nodes_(nodes),
      policy_(policy),
      dice_(seed),
      models_(ModelsOf(nodes)),
      fragments_(trace, models_.All()),
      rater_(policy, nodes, fragments_),
      machines_(nodes.size()),
      machine_of_node_(nodes.size()),
      standings_(nodes.size()) {
  AreaOf({});
  if (filtering == Filtering::kHere && RulingCluster(trace, nodes) != nullptr) {
    usher_ = std::make_unique<Usher>(trace, nodes);
  }
  std::iota(machine_of_node_.begin(), machine_of_node_.end(), 0);
  dice_.Shuffle(machine_of_node_);
  for (size_t i = 0; i < nodes.size(); ++i) {
    const TraceNode& node = nodes[i];
    const size_t id = machine_of_node_[i];
    machines_[id] = {.cpu = node.cpu,
                     .memory_mib = node.memory_mib,
                     .whole = node.gpus,
                     .idle = node.gpus * kWholeGpu,
                     .model = models_.IdOf(node.model),
                     .node = &node};
    capacity_ += node.gpus * kWholeGpu;
    standings_[id].place = by_change_.insert(by_change_.begin(), id);
    NoteChange(id);
  }
  idle_ = capacity_;
}

void Floor::NoteChange(size_t machine) {
  Standing& standing = standings_[machine];
  fragmented_ -= standing.fragments;
  standing.fragments = fragments_.Of(machines_[machine]);
  fragmented_ += standing.fragments;
  standing.changed = ++changes_;
  by_change_.splice(by_change_.begin(), by_change_, standing.place);
}

Floor::Ranking Floor::NewRanking(const Part& part) {
  const Ask& ask = trace_.asks[part.pods.ask];
  const Labels& area = areas_[part.area].labels;
  if (usher_) usher_->Consider(part.pods.ask, areas_[part.area]);
  std::vector<bool> takes_model;
  takes_model.reserve(models_.All().size());
  for (const std::string& model : models_.All()) takes_model.push_back(ask.Takes(model));
  Ranking ranking{std::vector<uint8_t>((machines_.size() / kScoresAtOnce + 1) * kScoresAtOnce)};
  ranking.room.reserve(machines_.size());
  const bool is_everywhere = area == Labels();
  for (size_t id = 0; id < machines_.size(); ++id) {
    const Machine& machine = machines_[id];
    const bool may_go = takes_model[machine.model] &&
                        (is_everywhere || HasLabels(machine.node->labels, area)) &&
                        (!usher_ || usher_->MayEverUse(NodeAt(id)));
    ranking.room.push_back(may_go ? 0 : -1);
  }
  return ranking;
}

const Floor::Ranking& Floor::RankingFor(const Part& part) {
  const Ask& ask = trace_.asks[part.pods.ask];
  const uint64_t key = part.area << 32 | part.pods.ask;
  Ranking* ranking = FindOrNull(rankings_, key);
  if (ranking == nullptr) {
    if (rankings_.size() * machines_.size() > kMostScoresKept) rankings_.clear();
    ranking = &(rankings_[key] = NewRanking(part));
  }
  for (const size_t id : by_change_) {
    if (standings_[id].changed <= ranking->seen) break;
    if (ranking->room[id] < 0) continue;
    const auto room = static_cast<int32_t>(machines_[id].RoomFor(ask));
    ranking->all_room += room - std::exchange(ranking->room[id], room);
    ranking->scores[id] =
        room > 0 ? static_cast<uint8_t>(rater_.Rate(machines_[id], standings_[id].fragments, ask).score + 1)
                 : 0;
  }
  ranking->seen = changes_;
  return *ranking;
}

size_t Floor::AnyOf(const std::vector<uint8_t>& scores) {
  constexpr int kBlindDraws = 32;
  for (int draw = 0; draw < kBlindDraws; ++draw) {
    if (const size_t id = dice_.Below(machines_.size()); scores[id] > 0) return id;
  }
  std::vector<size_t> fitting;
  for (size_t id = 0; id < machines_.size(); ++id) {
    if (scores[id] > 0) fitting.push_back(id);
  }
  return fitting[dice_.Below(fitting.size())];
}

size_t Floor::BestOf(const std::vector<uint8_t>& scores) {
  return policy_ == Policy::kRandom ? AnyOf(scores) : FirstHighest(scores);
}

// The filters are slow beside the scores, so they are asked only about the best that is left.
std::optional<size_t> Floor::BestAllowed(std::vector<uint8_t> scores, std::span<const size_t> shunned) {
  for (const size_t id : shunned) scores[id] = 0;
  for (auto left = std::ssize(scores) - std::ranges::count(scores, 0); left > 0; --left) {
    const size_t id = BestOf(scores);
    if (usher_->MayUseNow(NodeAt(id))) return id;
    scores[id] = 0;
  }
  return std::nullopt;
}

std::optional<size_t> Floor::Choose(const Part& part, std::span<const size_t> shunned) {
  if (part.node) {
    const size_t id = machine_of_node_[*part.node];
    const bool fits = machines_[id].RoomFor(trace_.asks[part.pods.ask]) > 0;
    return fits && (!usher_ || usher_->MayUseNow(*part.node)) ? std::optional(id) : std::nullopt;
  }
  const Ranking& ranking = RankingFor(part);
  if (ranking.all_room == 0) return std::nullopt;
  return usher_ ? BestAllowed(ranking.scores, shunned) : BestOf(ranking.scores);
}

int Floor::GpuFor(const Ask& ask, size_t machine) {
  if (!ask.IsShare()) return kFreshGpu;
  const Machine& chosen = machines_[machine];
  if (policy_ != Policy::kRandom) return rater_.Rate(chosen, standings_[machine].fragments, ask).gpu;
  std::vector<int> fitting(static_cast<size_t>(chosen.whole), kFreshGpu);
  for (size_t i = 0; i < chosen.parts.size(); ++i) {
    if (HasRoomIn(chosen.parts[i], ask)) fitting.push_back(static_cast<int>(i));
  }
  return fitting[dice_.Below(fitting.size())];
}

// It stops at the first pod that has no node.
bool Floor::SeatAll(std::span<const Part> parts, std::span<const size_t> shunned, std::vector<Seat>& seats) {
  for (const Part& part : parts) {
    const Ask& ask = trace_.asks[part.pods.ask];
    if (usher_) usher_->Consider(part.pods.ask, areas_[part.area]);
    for (int64_t pod = 0; pod < part.pods.count; ++pod) {
      const std::optional<size_t> machine = Choose(part, shunned);
      if (!machine) return false;
      seats.push_back({part.pods.ask, *machine, machines_[*machine].Take(ask, GpuFor(ask, *machine)),
                       usher_ ? usher_->Bind(NodeAt(*machine)) : 0});
      idle_ -= ask.Milli();
      NoteChange(*machine);
    }
  }
  return true;
}

bool Floor::Place(std::span<const Part> parts, std::vector<Seat>& seats) {
  for (const Part& part : parts) {
    if (trace_.asks[part.pods.ask].Milli() * part.pods.count > idle_) return false;
    if (!part.node && RankingFor(part).all_room < part.pods.count) return false;
  }
  const size_t before = seats.size();
  std::vector<size_t> shunned;
  while (!SeatAll(parts, shunned, seats)) {
    const std::span<const Seat> taken = std::span(seats).subspan(before);
    Release(taken);
    for (size_t i = 0; usher_ && i < taken.size(); ++i) {
      usher_->ForgetLastPod();
      shunned.push_back(taken[i].machine);
    }
    // Pods that keep together may have begun in a domain that is too small, while another would hold them.
    const bool may_begin_elsewhere =
        usher_ && !taken.empty() && !parts.front().node && usher_->WantsCompany(taken.front().ask);
    seats.resize(before);
    if (!may_begin_elsewhere) return false;
  }
  return true;
}

void Floor::Release(std::span<const Seat> seats) {
  for (const Seat& seat : seats) {
    machines_[seat.machine].Give(trace_.asks[seat.ask], seat.gpu);
    if (usher_) usher_->Unbind(seat.pod);
    idle_ += trace_.asks[seat.ask].Milli();
    NoteChange(seat.machine);
  }
}

}  // namespace gpuplan::replay
