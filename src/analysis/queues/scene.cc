#include "analysis/queues/scene.h"

#include "analysis/simulate/edit.h"
#include "analysis/simulate/fates.h"
#include "fleet/layout.h"

namespace gpuplan {
namespace {

Objects WholeSetup(const ClusterView& view, const Settings& settings, const Objects& applied) {
  Objects setup = SetupOf(view.inputs.objects);
  ApplyManifests({.node_pools = settings.PoolsOf(view.inputs.name)}, setup);
  ApplyManifests(applied, setup);
  return setup;
}

void SubmitAll(const std::vector<Submission>& submissions, Twin& twin) {
  for (const Submission& each : submissions) std::visit([&](const auto& job) { twin.Submit(job); }, each);
}

}  // namespace

Scene::Scene(const ClusterView& cluster, const Settings& given, std::optional<Time> now, Manifests manifests,
             Notes& notes)
    : view(cluster),
      live(cluster.inputs.objects),
      settings(given),
      clock(now),
      submissions(std::move(manifests.submissions)),
      parties(PartiesOf(live)),
      whole_setup_(WholeSetup(cluster, given, manifests.setup)),
      uses_(MeasureHolders(cluster, given, now, notes)) {
  setup = whole_setup_;
  if (Has(live.withheld, "Pod") || Has(live.withheld, "Node")) {
    setup.nodes.clear();
    setup.node_pools.clear();
    std::erase(setup.listed, "Node");
  }
  for (const Event& event : live.events) {
    events_[{event.meta.ns, event.regarding.KindAndName()}].push_back(&event);
  }
  as_it_is_ = std::make_unique<Twin>(setup, live, Twin::Start::kAsItIs, clock);
  const size_t first_of_manifests = SubmitMissing(*as_it_is_);
  SubmitAll(submissions, *as_it_is_);
  FindInTwin(first_of_manifests);
}

// Returns how many jobs the twin then has.
size_t Scene::SubmitMissing(Twin& twin) const {
  for (const Party& party : parties) {
    for (const Job& job : party.missing) twin.SubmitPods(job);
  }
  return twin.Jobs().size();
}

void Scene::FindInTwin(size_t first_of_manifests) {
  std::map<std::pair<std::string, std::string>, size_t> by_name;
  for (size_t i = 0; i < parties.size(); ++i) by_name[{parties[i].name.ns, parties[i].name.workload}] = i;
  for (size_t id = 0; id < first_of_manifests; ++id) {
    const JobName name = NameOfJob(as_it_is_->Jobs()[id]);
    const auto [found, is_new] = by_name.try_emplace({name.ns, name.workload}, parties.size());
    if (is_new) parties.push_back({name});
    party_of_job_.push_back(found->second);
  }
  if (!submissions.empty()) {
    const Job& job = JobIn(submissions.front());
    party_of_job_.resize(as_it_is_->Jobs().size(), parties.size());
    parties.push_back({.name = {job.meta.ns, job.kind + "/" + job.meta.name}, .is_manifest = true});
  }
  for (size_t id = 0; id < party_of_job_.size(); ++id) parties[party_of_job_[id]].in_twin.push_back(id);
}

std::unique_ptr<Twin> Scene::NewTwin(Objects with_setup) const {
  auto twin = std::make_unique<Twin>(std::move(with_setup), live, Twin::Start::kAsItIs, clock);
  SubmitMissing(*twin);
  SubmitAll(submissions, *twin);
  return twin;
}

std::unique_ptr<Twin> Scene::EmptyTwin() const {
  return std::make_unique<Twin>(InGoodOrder(whole_setup_), live, Twin::Start::kEmpty, clock);
}

bool Scene::SeesKueue() const {
  constexpr std::array kDeciding = {"ClusterQueue",   "Cohort",   "LocalQueue",
                                    "ResourceFlavor", "Topology", "Workload"};
  return live.Listed("ClusterQueue") &&
         std::ranges::none_of(kDeciding, [&](const char* kind) { return Has(live.withheld, kind); });
}

std::vector<Caveat> Scene::Caveats(const std::vector<size_t>& waiting) const {
  std::vector<Caveat> caveats = CaveatsOfInputs(live, setup, {.manifests = {.submissions = submissions}});
  // A note says what the account may not read, and nothing is assumed in its place.
  constexpr std::array kOfUnread = {"caveat.no-nodes", "caveat.no-pods", "caveat.no-workloads",
                                    "caveat.no-queues"};
  std::erase_if(
      caveats, [&](const Caveat& each) { return !live.withheld.empty() && Has(kOfUnread, each.message.id); });
  std::vector<SharedShape> pods;
  for (const size_t id : waiting) {
    const TwinJob& job = as_it_is_->Jobs()[id];
    for (const TwinJob::Lack& lack : job.lacks) pods.push_back(lack.waiting.shape);
    if (as_it_is_->StateOf(job) != TwinJob::State::kQueued) continue;
    for (const PodSet& set : job.workload->pod_sets) {
      pods.push_back(ShapeOfPod(job.ns, set.labels, set.spec, setup));
    }
  }
  if (as_it_is_->KnowsNodes()) Append(caveats, PlacementCaveats(setup, pods, setup.HasVolcano()));
  return caveats;
}

PodUse Scene::UseOfJob(size_t job) const {
  PodUse sum;
  for (const PodId pod : as_it_is_->Jobs()[job].pods) {
    const Pod* object = as_it_is_->Nodes().hosts.PodAt(pod).object;
    const PodUse* use = object != nullptr ? UseOf(*object) : nullptr;
    if (use == nullptr) continue;
    if (sum.held == 0) std::tie(sum.team, sum.contact) = std::tie(use->team, use->contact);
    sum.Add(*use);
    sum.is_kept |= use->is_kept;
  }
  return sum;
}

std::vector<const Event*> Scene::EventsOf(const std::string& ns, const OwnerRef& object) const {
  const auto* found = FindOrNull(events_, std::pair(ns, object.KindAndName()));
  return found != nullptr ? *found : std::vector<const Event*>();
}

std::optional<Duration> Scene::Since(std::optional<Time> time) const {
  if (!time || !clock) return std::nullopt;
  return std::chrono::floor<std::chrono::seconds>(Interval{*time, *clock}.Length());
}

Resources RequestsOf(const TwinJob& job, const Twin& twin) {
  Resources sum;
  const auto add = [&](Resources each, int64_t count) {
    for (auto& [name, amount] : each) amount = Times(amount, count);
    AddResources(sum, each);
  };
  if (twin.StateOf(job) == TwinJob::State::kQueued) {
    for (const PodSet& pods : job.workload->pod_sets) add(pods.spec->Requests(), pods.count);
  }
  if (job.group && job.is_podless) add(job.group->spec.min_resources.value_or(Resources()), 1);
  for (const PodId pod : job.pods) add(twin.Nodes().hosts.PodAt(pod).shape->requests, 1);
  for (const TwinJob::Lack& lack : job.lacks) {
    add(lack.waiting.shape->requests, lack.waiting.count + lack.uncreated);
  }
  return sum;
}

std::string GpuResourceIn(const Resources& requests) {
  std::string most;
  for (const auto& [name, amount] : requests) {
    if (IsGpuResource(name) && amount > Amount(requests, most)) most = name;
  }
  return most;
}

}  // namespace gpuplan
