#include "sched/replay/floor.h"

#include <array>
#include <cstring>
#include <numeric>

#include "fleet/node_match.h"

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

Floor::Floor(const Trace& trace, std::span<const TraceNode> nodes, Policy policy, uint64_t seed)
    : trace_(trace),
      policy_(policy),
      dice_(seed),
      models_(ModelsOf(nodes)),
      fragments_(trace, models_.All()),
      rater_(policy, nodes, fragments_),
      machines_(nodes.size()),
      machine_of_node_(nodes.size()),
      standings_(nodes.size()) {
  AreaOf({});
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

Floor::Ranking Floor::NewRanking(const Ask& ask, const Labels& area) const {
  std::vector<bool> takes_model;
  takes_model.reserve(models_.All().size());
  for (const std::string& model : models_.All()) takes_model.push_back(ask.Takes(model));
  Ranking ranking{std::vector<uint8_t>((machines_.size() / kScoresAtOnce + 1) * kScoresAtOnce)};
  ranking.room.reserve(machines_.size());
  const bool is_everywhere = area == Labels();
  for (const Machine& machine : machines_) {
    const bool may_go =
        takes_model[machine.model] && (is_everywhere || HasLabels(machine.node->labels, area));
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
    ranking = &(rankings_[key] = NewRanking(ask, areas_[part.area]));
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

size_t Floor::AnyOf(const Ranking& ranking) {
  constexpr int kBlindDraws = 32;
  for (int draw = 0; draw < kBlindDraws; ++draw) {
    if (const size_t id = dice_.Below(machines_.size()); ranking.scores[id] > 0) return id;
  }
  std::vector<size_t> fitting;
  for (size_t id = 0; id < machines_.size(); ++id) {
    if (ranking.scores[id] > 0) fitting.push_back(id);
  }
  return fitting[dice_.Below(fitting.size())];
}

std::optional<size_t> Floor::Choose(const Part& part) {
  if (part.node) {
    const size_t id = machine_of_node_[*part.node];
    return machines_[id].RoomFor(trace_.asks[part.pods.ask]) > 0 ? std::optional(id) : std::nullopt;
  }
  const Ranking& ranking = RankingFor(part);
  if (ranking.all_room == 0) return std::nullopt;
  return policy_ == Policy::kRandom ? AnyOf(ranking) : FirstHighest(ranking.scores);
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

bool Floor::Place(std::span<const Part> parts, std::vector<Seat>& seats) {
  for (const Part& part : parts) {
    if (trace_.asks[part.pods.ask].Milli() * part.pods.count > idle_) return false;
    if (!part.node && RankingFor(part).all_room < part.pods.count) return false;
  }
  const size_t before = seats.size();
  for (const Part& part : parts) {
    const Ask& ask = trace_.asks[part.pods.ask];
    for (int64_t pod = 0; pod < part.pods.count; ++pod) {
      const std::optional<size_t> machine = Choose(part);
      if (!machine) {
        Release(std::span(seats).subspan(before));
        seats.resize(before);
        return false;
      }
      seats.push_back({part.pods.ask, *machine, machines_[*machine].Take(ask, GpuFor(ask, *machine))});
      idle_ -= ask.Milli();
      NoteChange(*machine);
    }
  }
  return true;
}

void Floor::Release(std::span<const Seat> seats) {
  for (const Seat& seat : seats) {
    machines_[seat.machine].Give(trace_.asks[seat.ask], seat.gpu);
    idle_ += trace_.asks[seat.ask].Milli();
    NoteChange(seat.machine);
  }
}

}  // namespace gpuplan::replay
