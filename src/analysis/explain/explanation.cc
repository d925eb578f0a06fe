#include "analysis/explain/explanation.h"

namespace gpuplan {
namespace {

// A scheduler that works answers within seconds.
constexpr std::chrono::minutes kSuspectSilence{5};

int64_t DropAnonymous(std::vector<Rival>& list, const Scene& scene) {
  return static_cast<int64_t>(
      std::erase_if(list, [&](const Rival& each) { return scene.view.inputs.IsAnonymous(each.name.ns); }));
}

void CountStrangers(const ClusterInputs& inputs, Remedy& remedy) {
  const size_t others =
      std::erase_if(remedy.jobs, [&](const JobName& job) { return inputs.IsAnonymous(job.ns); }) +
      std::erase_if(remedy.pods, [&](const Pod* pod) { return inputs.IsAnonymous(pod->meta.ns); });
  if (others == 0) return;
  remedy.description = {
      remedy.kind == Remedy::Kind::kFreeIdle ? "remedy.free-strangers" : "remedy.move-strangers",
      {{"count", remedy.count.value_or(0)}, {"others", others}}};
}

std::vector<Remedy> FindRemedies(const Party& party, const Scene& scene, const Wish& wish, Notes& notes) {
  Trials trials(scene, party);
  std::vector<Remedy> remedies;
  bool was_cut_short = false;
  for (const auto find :
       {OtherPlaces, FewerGpus, FewerPods, FreeIdle, MovePods, HigherPriority, MoreQuota, AddNodes}) {
    trials.BeginKind();
    std::vector<Remedy> found = find(wish, trials);
    was_cut_short |= trials.IsSpent();
    if (!trials.IsSpent()) Append(remedies, std::move(found));
  }
  for (Remedy& remedy : remedies) CountStrangers(scene.view.inputs, remedy);
  if (was_cut_short) notes.Warn("note.remedies-cut-short");
  return remedies;
}

void AddFindings(Explanation& explanation) {
  const Standing& standing = explanation.standing;
  const std::string name = explanation.name.Text();
  if (explanation.alone.fits == false && !explanation.alone.in_part) {
    explanation.findings.push_back(FindingWithReason("job-never-starts", Severity::kRisk, name,
                                                     explanation.alone.reasons, {{"job", name}}));
  } else if (standing.starts == false) {
    explanation.findings.push_back(FindingWithReason(
        "job-blocked", Severity::kWatch, name, {{*standing.blocker, standing.summary}}, {{"job", name}}));
  }
}

}  // namespace

Explanation ExplainJob(const Party& party, const Scene& scene, Notes& notes) {
  Explanation explanation{scene.view.inputs.name, party.name, StandingOf(party, scene, Outlooks(scene))};
  const Standing& standing = explanation.standing;
  if (standing.state != Standing::State::kWaiting && standing.state != Standing::State::kNew) {
    explanation.alone.fits = true;
    return explanation;
  }
  explanation.caveats = scene.Caveats(party.in_twin);
  if (standing.disagree) explanation.caveats.push_back({Confidence::kMedium, {"caveat.disagree"}});
  if (standing.starts == true && standing.waited > kSuspectSilence) {
    explanation.caveats.push_back({Confidence::kMedium, {"caveat.silence", {{"time", *standing.waited}}}});
  }
  explanation.waits = RecentWaits(party, standing, scene);
  const std::optional<Submission> submission = SubmissionOf(party, scene);
  if (standing.starts == true) explanation.alone.fits = true;
  if (standing.starts == true || !submission) {
    AddFindings(explanation);
    return explanation;
  }

  explanation.alone = FitAlone(party, scene, *scene.EmptyTwin());
  // The twin does not know of what the cluster names, so that may stand in the way for good.
  if (standing.disagree && explanation.alone.fits == true) explanation.alone = {};
  explanation.line = FindPlaceInLine(party, standing, scene);
  explanation.others_ahead = DropAnonymous(explanation.line.ahead, scene);
  const Holders holders = FindHolders(party, standing, scene);
  explanation.in_the_way =
      DescribeHolders(holders.Behind(standing.blocker.value_or(Blocker::kUnknown)), scene);
  explanation.others_in_the_way = DropAnonymous(explanation.in_the_way, scene);

  Wish wish{*submission, standing.queue, PodsLacking(party, scene), standing.pods - standing.placed_pods,
            holders.of_quota};
  std::ranges::copy_if(holders.of_nodes, std::back_inserter(wish.in_the_way),
                       [&](size_t id) { return !Has(holders.of_quota, id); });
  if (standing.twin_knows && !wish.pods.empty()) {
    explanation.remedies = FindRemedies(party, scene, wish, notes);
    // The autoscaler is at it already.
    std::erase_if(explanation.remedies, [&](const Remedy& each) {
      return each.kind == Remedy::Kind::kAddNodes && standing.blocker == Blocker::kStartup;
    });
  }
  AddFindings(explanation);
  return explanation;
}

}  // namespace gpuplan
