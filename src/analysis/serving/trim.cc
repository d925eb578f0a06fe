#include "analysis/serving/trim.h"

namespace gpuplan::serving {
namespace {

// How far each service gets, up to just past the goal.
std::vector<double> Reaches(const Moves& moves, const World& world, Trials& trials) {
  std::vector<double> reaches;
  reaches.reserve(world.services.size());
  for (size_t site = 0; site < world.sites.size(); ++site) {
    for (const Fate& fate : trials.Try(site, moves).fates) {
      reaches.push_back(fate.breaks && !fate.Holds(world.goal) ? fate.breaks->growth : kNever);
    }
  }
  return reaches;
}

class Trimmer {
 public:
  Trimmer(Moves moves, const World& world, Trials& trials)
      : moves_(std::move(moves)), world_(world), trials_(trials), reaches_(Reaches(moves_, world, trials)) {}

  // What goes may change how the rest is packed, so it goes round until nothing does.
  Moves Trim() && {
    while (std::exchange(has_changed_, false)) TrimEach();
    return std::move(moves_);
  }

 private:
  void TrimEach() {
    for (size_t at = moves_.size(); at-- > 0;) {
      Moves without = moves_;
      without.erase(without.begin() + static_cast<ptrdiff_t>(at));
      if (Adopt(at, std::move(without))) continue;
      LowerCount(at);
      DropEach(at, &Move::idlers);
      DropEach(at, &Move::recuts);
      DropEach(at, &Move::quotas);
      DropEach(at, &Move::resizes);
    }
  }

  // `changed` is the move in which it differs.
  bool Adopt(size_t changed, Moves lesser) {
    const auto is_as_far = [](double now, double before) { return now >= before - kTolerance; };
    if (!trials_.Affords(moves_[changed].site, 1) ||
        !std::ranges::equal(Reaches(lesser, world_, trials_), reaches_, is_as_far)) {
      return false;
    }
    moves_ = std::move(lesser);
    has_changed_ = true;
    return true;
  }

  void LowerCount(size_t at) {
    for (int64_t too_few = 0; moves_[at].count - too_few > 1;) {
      Moves lesser = moves_;
      const int64_t count = lesser[at].count = (too_few + moves_[at].count) / 2;
      if (!Adopt(at, std::move(lesser))) too_few = count;
    }
  }

  template <typename Item>
  void DropEach(size_t at, std::vector<Item> Move::* list) {
    for (size_t item = (moves_[at].*list).size();
         item-- > 0 && (moves_[at].*list).size() > 1 && trials_.Affords(moves_[at].site, 1);) {
      Moves lesser = moves_;
      (lesser[at].*list).erase((lesser[at].*list).begin() + static_cast<ptrdiff_t>(item));
      Adopt(at, std::move(lesser));
    }
  }

  Moves moves_;
  const World& world_;
  Trials& trials_;
  const std::vector<double> reaches_;
  bool has_changed_ = true;
};

}  // namespace

Moves Trimmed(Moves moves, const World& world, Trials& trials) {
  return Trimmer(std::move(moves), world, trials).Trim();
}

}  // namespace gpuplan::serving
