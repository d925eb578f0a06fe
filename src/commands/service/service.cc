#include "commands/service/service.h"

#include "commands/presentation.h"
#include "commands/service/digest.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

constexpr size_t kMostViewerScopes = 16;
constexpr size_t kMostFleets = 32;
constexpr size_t kMostOutcomes = 128;
constexpr size_t kRepeatedPerCommand = 3;
constexpr std::chrono::minutes kRepeatedFor{15};

Needs NeedsOfService() {
  Needs needs = EveryNeed(std::chrono::days(62));
  needs.survey = true;
  return needs;
}

std::string KeyOfNeeds(const Needs& needs) {
  std::string key =
      fmt::format("{}{}{}{}{}{}{}{}{}{} {}", needs.job_runs, needs.home.has_value(), needs.telemetry,
                  needs.scheduling, needs.serving, needs.statements, needs.autoscalers, needs.demand,
                  needs.survey, needs.label_schemes, Join(needs.clusters, "\n"));
  if (needs.setup) key += " setup";
  for (const PastNeed& need : needs.past) {
    key += fmt::format(" {}:{}:{}:{}:{}", NameOf(need.signal), need.window.count(), need.steps,
                       need.only_if != nullptr, need.samples);
  }
  return key;
}

// Why the new reading of a cluster should not replace the old.
std::optional<Error> WhatWasLost(const ClusterInputs& before, const ClusterInputs& now) {
  if (now.access.store_error && !before.access.stores.empty() && !before.access.store_error) {
    return now.access.store_error;
  }
  for (const char* kind : {"Node", "Pod"}) {
    if (!before.objects.Listed(kind) || now.objects.Listed(kind)) continue;
    return Unavailable(fmt::format("{}s can no longer be listed", kind),
                       "Run `gpuplan doctor` with the same flags.")
        .value();
  }
  return std::nullopt;
}

// What could not be read again is carried over from the last snapshot.
Result<Snapshot> KeepLastGood(Result<Snapshot> fresh, const Result<Snapshot>& last) {
  if (!last) return fresh;
  if (!fresh) {
    Snapshot same = *last;
    for (Snapshot::Part& part : same.parts) part.stale = fresh.error();
    return same;
  }
  for (size_t i = 0; i < last->parts.size(); ++i) {
    Snapshot::Part old = last->parts[i];
    const std::string& name = old.loaded->inputs.name;
    const auto part = std::ranges::find_if(
        fresh->parts, [&](const Snapshot::Part& each) { return each.loaded->inputs.name == name; });
    if (part != fresh->parts.end()) {
      old.stale = WhatWasLost(old.loaded->inputs, part->loaded->inputs);
      if (old.stale) *part = old;
    } else if (const auto unread = std::ranges::find(fresh->unread, name, &UnreadCluster::name);
               unread != fresh->unread.end()) {
      old.stale = unread->error;
      fresh->parts.insert(fresh->parts.begin() + static_cast<ptrdiff_t>(std::min(i, fresh->parts.size())),
                          old);
      fresh->unread.erase(unread);
      std::erase_if(fresh->notes, [&](const Note& note) { return note.cluster == name; });
    }
  }
  return fresh;
}

// A store can go down between the reading of a cluster and that of its history.
Snapshot UnlessStoreFailed(Snapshot snapshot, const Result<Snapshot>& last) {
  for (Snapshot::Part& part : snapshot.parts) {
    if (part.stale || !last) continue;
    const auto old = std::ranges::find_if(last->parts, [&](const Snapshot::Part& each) {
      return each.loaded->inputs.name == part.loaded->inputs.name;
    });
    const auto reply = part.history->Latest(Signal::kUtilization, part.loaded->clock.value_or(Time()));
    if (!reply && old != last->parts.end()) part = {old->loaded, old->history, reply.error()};
  }
  return snapshot;
}

// The one place where a viewer's limits are applied.
Snapshot Anonymous(const Snapshot& snapshot, const std::vector<std::string>& visible,
                   const Settings& settings) {
  Snapshot hidden{.notes = HiddenNotes(snapshot.notes), .is_demo = snapshot.is_demo};
  for (const UnreadCluster& unread : snapshot.unread) {
    hidden.unread.push_back({unread.name, HiddenError(unread.error), HiddenAccess(unread.access)});
  }
  for (const Snapshot::Part& part : snapshot.parts) {
    // The digest holds on to the cluster that the anonymizer reads.
    const auto anonymizer = std::make_shared<const Anonymizer>(
        part.loaded->inputs, visible,
        [keep = part.loaded](const std::string& name) { return SecretDigest(name); });
    std::vector<Note> notes = HiddenNotes(part.loaded->read_notes);
    notes.push_back({Note::Kind::kAssumption, "", {"note.others-anonymous"}, Note::Topic::kScheduling});
    hidden.parts.push_back(
        {JoinLoaded(anonymizer->HiddenInputs(), std::move(notes), settings, part.loaded->clock),
         AnonymousHistory(part.history, anonymizer),
         part.stale ? std::optional(HiddenError(*part.stale)) : std::nullopt});
  }
  return hidden;
}

}  // namespace

// One refresh, and all that has been worked out from it.
struct Service::Generation {
  explicit Generation(Result<Snapshot> read) : snapshot(std::move(read)) {}

  const Result<Snapshot> snapshot;
  OnceCache<Snapshot> anonymous{kMostViewerScopes};
  OnceCache<Result<std::shared_ptr<const Fleet>>> fleets{kMostFleets};
  OnceCache<Result<std::shared_ptr<const Outcome>>> outcomes{kMostOutcomes};
};

Service::Service(ServiceOptions options)
    : options_(std::move(options)),
      history_(options_.cache_bytes),
      current_(std::make_shared<Generation>(
          Unavailable("the clusters are still being read", "Try again in a few seconds."))) {}

std::shared_ptr<Service::Generation> Service::Current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

void Service::Refresh() {
  const std::scoped_lock one_at_a_time(refreshing_);
  const Time began = Now();
  Result<Snapshot> fresh = LoadSnapshot(options_.sources, options_.settings, NeedsOfService());
  for (size_t i = 0; fresh && i < fresh->parts.size(); ++i) {
    Snapshot::Part& part = fresh->parts[i];
    part.history = history_.InFrontOf(part.history, *part.loaded, options_.sources.files.empty());
  }
  ServiceStatus status = LastStatus();
  status.trouble = fresh ? std::nullopt : std::optional(fresh.error());
  status.clusters_up.clear();
  status.oldest_read.reset();
  const std::shared_ptr<Generation> last = Current();
  auto next = std::make_shared<Generation>(KeepLastGood(std::move(fresh), last->snapshot));
  if (next->snapshot && !RepeatQuestions(*next)) {
    Snapshot checked = UnlessStoreFailed(*next->snapshot, last->snapshot);
    if (!std::ranges::equal(checked.parts, next->snapshot->parts, {}, &Snapshot::Part::loaded,
                            &Snapshot::Part::loaded)) {
      next = std::make_shared<Generation>(std::move(checked));
    }
  }
  const Snapshot snapshot = next->snapshot.value_or(Snapshot());
  for (const UnreadCluster& unread : snapshot.unread) {
    status.clusters_up[unread.name] = false;
    status.trouble =
        FirstOf(status.trouble, std::optional(unread.error.In(fmt::format("cluster \"{}\"", unread.name))));
  }
  for (const Snapshot::Part& part : snapshot.parts) {
    const std::string& name = part.loaded->inputs.name;
    status.clusters_up[name] = !part.stale;
    if (!part.stale) read_at_[name] = began;
    if (part.stale && !status.trouble) status.trouble = part.stale->In(fmt::format("cluster \"{}\"", name));
    status.oldest_read = std::min(status.oldest_read.value_or(began), read_at_[name]);
  }
  ++status.generation;
  status.failures += status.trouble ? 1 : 0;
  status.has_data = !snapshot.parts.empty();
  status.last_refresh_took = Now() - began;

  const std::scoped_lock lock(mutex_);
  current_ = std::move(next);  // `last` frees the old one, after the lock.
  status_ = std::move(status);
  refreshed_at_ = Now();
}

void Service::RefreshIfDue() {
  std::unique_lock lock(mutex_);
  const bool is_due =
      !status_.has_data || (options_.refresh > Duration::zero() && Now() - refreshed_at_ >= options_.refresh);
  lock.unlock();
  if (is_due) Refresh();
}

ServiceStatus Service::LastStatus() const {
  const size_t bytes = history_.Bytes();
  const std::scoped_lock lock(mutex_);
  ServiceStatus status = status_;
  status.cache_bytes = bytes;
  return status;
}

Result<std::shared_ptr<const Fleet>> Service::FleetIn(Generation& generation, const Viewer& viewer,
                                                      const std::vector<std::string>& clusters,
                                                      const Needs& needs) const {
  if (!generation.snapshot) {
    const Error& error = generation.snapshot.error();
    const bool is_loading = LastStatus().generation == 0;
    return Failure(viewer.namespaces && !is_loading
                       ? HiddenError({Error::Kind::kUnavailable})
                       : Error{Error::Kind::kUnavailable, error.message, error.remedy});
  }
  const std::string key =
      fmt::format("{}\n{}\n{}", viewer.Key(), KeyOfNeeds(needs), ToJsonText(Json::ArrayOf(clusters), 0));
  return generation.fleets.Get(key, [&] {
    const auto hide = [&] {
      return Anonymous(*generation.snapshot, viewer.namespaces.value_or(std::vector<std::string>()),
                       options_.settings);
    };
    return Fleet::Of(viewer.namespaces ? generation.anonymous.Get(viewer.Key(), hide) : *generation.snapshot,
                     clusters, needs, [](auto&, auto&) {});
  });
}

Result<std::shared_ptr<const Fleet>> Service::FleetFor(const Viewer& viewer,
                                                       const std::vector<std::string>& clusters,
                                                       const Needs& needs) {
  return FleetIn(*Current(), viewer, clusters, needs);
}

Result<std::shared_ptr<const Outcome>> Service::AskIn(Generation& generation,
                                                      const Question& question) const {
  return generation.outcomes.Get(question.key, [&]() -> Result<std::shared_ptr<const Outcome>> {
    const Values values(question.command->parameters, question.flags);
    const auto load = [&](const Needs& needs) {
      return FleetIn(generation, question.viewer, values.All("cluster"), needs);
    };
    const std::string source_flags = question.viewer.namespaces ? "" : options_.source_flags;
    ASSIGN_OR_RETURN(Outcome outcome, Outcome::Of(*question.command, {.values = values,
                                                                      .settings = options_.settings,
                                                                      .load = load,
                                                                      .source_flags = source_flags,
                                                                      .served = &options_.sources}));
    return std::make_shared<const Outcome>(std::move(outcome));
  });
}

void Service::Remember(Question question) {
  const std::scoped_lock lock(mutex_);
  std::vector<Question>& recent = questions_[question.command];
  std::erase_if(recent, [&](const Question& other) { return other.key == question.key; });
  if (recent.size() == kRepeatedPerCommand) recent.erase(recent.begin());
  recent.push_back(std::move(question));
}

// So an open page never waits for history, and has it still when the store goes down. Returns whether every
// answer is complete.
bool Service::RepeatQuestions(Generation& generation) {
  std::unique_lock lock(mutex_);
  const auto questions = options_.repeats_questions ? questions_ : decltype(questions_)();
  lock.unlock();
  bool complete = true;
  for (const auto& [command, recent] : questions) {
    for (const Question& question : recent) {
      if (Now() - question.asked > kRepeatedFor) continue;
      const auto outcome = AskIn(generation, question);
      complete &= outcome && (*outcome)->complete;
    }
  }
  return complete;
}

Result<std::shared_ptr<const Outcome>> Service::Ask(const Command& command, const Given& flags,
                                                    const Viewer& viewer) {
  // All the pages and formats of a result come from one outcome.
  Question question{.command = &command, .viewer = viewer, .asked = Now()};
  Json::Array key = {viewer.Key(), command.name};
  for (const Parameter& parameter : command.parameters) {
    const std::vector<std::string>* values = parameter.remote ? FindOrNull(flags, parameter.name) : nullptr;
    if (values == nullptr) continue;
    question.flags[parameter.name] = *values;
    Append(key, {parameter.name, Json::ArrayOf(*values)});
  }
  question.key = Digest(ToJsonText(key, 0));
  auto outcome = AskIn(*Current(), question);
  if (outcome && command.is_answered_ahead) Remember(std::move(question));
  return outcome;
}

}  // namespace gpuplan
