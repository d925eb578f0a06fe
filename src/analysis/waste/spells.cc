#include "analysis/waste/spells.h"

#include <algorithm>
#include <set>

#include "analysis/waste/cadence.h"
#include "analysis/waste/past_objects.h"
#include "analysis/waste/resolution.h"
#include "base/numbers.h"
#include "fleet/observed.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

// What a device's series say of one step, from one pod's point of view.
struct Sighting {
  struct Part {
    bool seen = false;
    double peak = 0;
    double share = 0;  // Of the step.
  };
  Part own;
  Part all;
  bool names_another = false;
};

struct DeviceSeries {
  const Series* series;
  const PodName* holder;
  double usual;
};

// Walks a spell back through time.
class Follower {
 public:
  Follower(Spell& spell, const Thresholds& thresholds) : spell_(&spell), thresholds_(&thresholds) {}

  [[nodiscard]] bool IsOpen() const { return open_; }
  [[nodiscard]] const Spell& Followed() const { return *spell_; }

  void Walk(const std::vector<DeviceSeries>& all, const Range& range) {
    for (const DeviceSeries& each : all) {
      if (!Has(spell_->metrics, each.series->subject.metric)) {
        spell_->metrics.push_back(each.series->subject.metric);
      }
    }
    double usual = 1;
    for (const DeviceSeries& each : all) usual = std::max(usual, each.usual);
    for (size_t i = range.Count(); i-- > 0 && open_;) {
      Take(See(all, range.EndOf(i)), range.EndOf(i), range.step, usual);
    }
  }

  // With no label to say since when the pod has had the device, only its start time can.
  void Finish(Time clock) {
    if (open_) spell_->or_longer = true;
    if (!named_ && !spell_->started) spell_->since = clock;
    if (!spell_->started || *spell_->started < spell_->since - thresholds_->longest_gap) return;
    spell_->since = std::clamp(*spell_->started, spell_->since, clock);
    spell_->or_longer = false;
  }

 private:
  [[nodiscard]] Sighting See(const std::vector<DeviceSeries>& all, Time end) const {
    Sighting sighting;
    NameMap<double> by_metric;
    for (const DeviceSeries& each : all) {
      const Step* step = StepAt(each.series->steps, end);
      if (step == nullptr) continue;
      const double share = static_cast<double>(step->samples) / each.usual;
      sighting.all = {true, std::max(sighting.all.peak, step->max),
                      std::max(sighting.all.share, by_metric[each.series->subject.metric] += share)};
      if (each.holder != nullptr && *each.holder == spell_->pod) {
        sighting.own = {true, std::max(sighting.own.peak, step->max), std::max(sighting.own.share, share)};
      } else {
        sighting.names_another |= each.holder != nullptr;
      }
    }
    return sighting;
  }

  void Close(bool or_longer) {
    open_ = false;
    spell_->or_longer = or_longer;
  }

  void Take(const Sighting& sighting, Time end, Duration step, double usual) {
    const bool is_fine = step == kSpellStep;
    if (spell_->since - end > thresholds_->longest_gap || spell_->started >= end) return Close(true);
    if (!sighting.all.seen) return;
    const bool by_label = spell_->exclusive || spell_->own_figures || !spell_->started;
    if (by_label && !sighting.own.seen && (named_ || (spell_->exclusive && sighting.names_another))) {
      return Close(false);
    }
    named_ |= sighting.own.seen;
    const Sighting::Part& part =
        sighting.own.seen && (spell_->exclusive || spell_->own_figures) ? sighting.own : sighting.all;
    if (part.peak >= thresholds_->idle_below - kTolerance) return Close(false);
    if (is_fine) {
      spell_->since = end;
      return;
    }
    // A long step shows a gap, or a change of holder, only by the samples that it lacks.
    const double lacking = 1 - part.share;
    if (lacking > kTolerance && step * (lacking + 1 / usual) > thresholds_->longest_gap + 1s) {
      return Close(sighting.all.share <= part.share);
    }
    spell_->since = end - step;
  }

  Spell* spell_;
  const Thresholds* thresholds_;
  bool open_ = true;
  bool named_ = false;
};

using GpuAndSlice = std::pair<std::string, std::optional<int>>;

// Any of a device's metrics carries its spell on, so the one that is sampled most often counts.
std::optional<Duration> UsualSpacing(const Period& period) {
  std::map<GpuAndSlice, Duration> closest;
  for (const auto& [signal, all] : period.signals) {
    for (const Series& series : all) {
      const int64_t count = std::ssize(series.steps);
      if (count < 2) continue;
      const Duration spacing = (series.steps.back().end - series.steps.front().end) / (count - 1);
      Duration& least =
          closest.try_emplace({GpuKey(series.subject), series.subject.slice_id}, spacing).first->second;
      least = std::min(least, spacing);
    }
  }
  std::vector<Duration> spacings;
  spacings.reserve(closest.size());
  for (const auto& [device, spacing] : closest) spacings.push_back(spacing);
  std::ranges::sort(spacings);
  return spacings.empty() ? std::nullopt : std::optional(spacings[spacings.size() / 2]);
}

class SpellFinder {
 public:
  SpellFinder(std::vector<Spell>& spells, const ClusterView& view, const WasteRequest& request)
      : view_(view), request_(request) {
    for (Spell& spell : spells) {
      spell.since = request.clock;
      followers_.emplace_back(spell, request.settings.thresholds);
    }
  }

  Result<SpellEvidence> Run() && {
    const Resolution resolution(view_.cluster);
    const Time fine_from = FloorTo(request_.clock - resolution.FineSpan(), 1h);
    const Time oldest = CeilTo(request_.clock - kLongestSpell, 1h);
    // Pieces begin on round times, so that a server can keep them. Most spells are short, so the first is
    // too.
    Time end = FloorTo(request_.clock, kSpellStep);
    for (bool is_first = true; end > oldest && std::ranges::any_of(followers_, &Follower::IsOpen);
         is_first = false) {
      const Duration step = end > fine_from ? Duration(kSpellStep) : resolution.LedgerStep(kLongestSpell);
      const Duration piece = resolution.Piece(step);
      const Time start = is_first
                             ? FloorTo(end - std::min<Duration>(piece, 2h), std::min<Duration>(piece, 1h))
                             : FloorTo(end - 1ms, piece);
      const Range range{std::max(start, end > fine_from ? fine_from : oldest), end, step};
      RETURN_IF_ERROR(WalkBack(range));
      end = range.start;
    }
    for (Follower& follower : followers_) follower.Finish(request_.clock);
    return std::move(evidence_);
  }

 private:
  Result<Period> ReadOpen(const Range& range) {
    std::set<std::string> gpus;
    for (const Follower& follower : followers_) {
      if (follower.IsOpen()) gpus.insert(follower.Followed().gpu);
    }
    const Wanted wanted{
        .mean = false, .samples = range.step != kSpellStep, .gpus = {gpus.begin(), gpus.end()}};
    Period period{.range = range};
    for (const Signal signal : kActivitySignals) {
      ASSIGN_OR_RETURN(period.signals[signal], view_.history->Read(signal, range, wanted));
      std::erase_if(period.signals[signal],
                    [&](const Series& series) { return !gpus.contains(GpuKey(series.subject)); });
    }
    return period;
  }

  void NoteActivity(const Series& series) {
    const double threshold = request_.settings.thresholds.idle_below - kTolerance;
    Time& last = evidence_.last_active[GpuKey(series.subject)];
    for (const Step& step : series.steps) last = step.max >= threshold ? std::max(last, step.end) : last;
  }

  Status WalkBack(const Range& range) {
    ASSIGN_OR_RETURN(const Period period, ReadOpen(range));
    if (const std::optional<Duration> spacing = UsualSpacing(period); spacing && !evidence_.has_history) {
      evidence_.has_history = true;
      if (*spacing > request_.settings.thresholds.longest_gap + kSpellStep / 2) evidence_.sparse = spacing;
    }
    const PastObjects objects(period, view_.inputs.objects, "");
    std::map<GpuAndSlice, std::vector<DeviceSeries>> devices;
    for (const auto& [signal, all] : period.signals) {
      for (const Series& series : all) {
        NoteActivity(series);
        // On a slice the plain figure can be a constant 0, which says nothing.
        const auto is_zero = [](const Step& step) { return step.max == 0; };
        if (series.subject.slice_id && signal == Signal::kUtilization &&
            std::ranges::all_of(series.steps, is_zero)) {
          continue;
        }
        Cadence cadence;
        cadence.Observe(series.steps, range.step);
        devices[{GpuKey(series.subject), series.subject.slice_id}].push_back(
            {&series, objects.HolderIn(series.subject), cadence.UsualOrMost()});
      }
    }
    for (Follower& follower : followers_) {
      if (follower.IsOpen()) {
        follower.Walk(devices[{follower.Followed().gpu, follower.Followed().slice}], range);
      }
    }
    return Ok();
  }

  const ClusterView& view_;
  const WasteRequest& request_;
  std::vector<Follower> followers_;
  SpellEvidence evidence_;
};

}  // namespace

Result<SpellEvidence> FollowSpells(std::vector<Spell>& spells, const ClusterView& view,
                                   const WasteRequest& request) {
  return SpellFinder(spells, view, request).Run();
}

}  // namespace gpuplan
