#include "analysis/serving/trim.h"

namespace gpuplan::serving {
namespace {

class Trimmer {
 public:
  Trimmer(Moves moves, Trials& trials)
      : moves_(std::move(moves)), trials_(trials), unserved_(trials.Unserved(moves_)) {}

  Moves Trim() && {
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
    return std::move(moves_);
  }

 private:
  // `changed` is the move in which it differs.
  bool Adopt(size_t changed, Moves lesser) {
    if (!trials_.Affords(moves_[changed].site, 1) ||
        !std::ranges::includes(unserved_, trials_.Unserved(lesser))) {
      return false;
    }
    moves_ = std::move(lesser);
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
  Trials& trials_;
  const std::vector<size_t> unserved_;
};

}  // namespace

Moves Trimmed(Moves moves, Trials& trials) { return Trimmer(std::move(moves), trials).Trim(); }

}  // namespace gpuplan::serving
