#include "analysis/waste/bookkeeper.h"

#include <algorithm>
#include <tuple>

#include "analysis/waste/cadence.h"
#include "base/numbers.h"
#include "base/text.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

constexpr double kNegligibleShare = 0.01;

Duration PartOf(Duration step, double share) { return std::chrono::round<Duration>(step * share); }

template <typename AnySeries>
void MarkSteps(const std::vector<AnySeries>& all, const Range& range, std::vector<bool>& marked) {
  for (const AnySeries& series : all) {
    for (const Step& step : series.steps) marked[range.IndexOf(step.end)] = true;
  }
}

Arguments NamesListed(const std::set<std::string>& names) {
  return {{"count", names.size()}, {"names", JoinSome({names.begin(), names.end()})}};
}

}  // namespace

Bookkeeper::Bookkeeper(const ClusterView& view, const WasteRequest& request)
    : request_(request),
      present_(view.inputs.objects, view.cluster),
      coverage_{.cluster = view.cluster.name},
      timeline_(request.cuts.size() - 1),
      exporter_names_pods_(present_.exporter_names_pods) {}

void Bookkeeper::NoteCoverage(const Period& period) {
  const Range& range = period.range;
  std::vector<bool> measured(range.Count());
  std::vector<bool> listed(range.Count());
  for (const Signal signal : kActivitySignals) MarkSteps(period.Of(signal), range, measured);
  MarkSteps(period.Of(Fact::kNodeAllocatable), range, listed);
  for (size_t i = 0; i < range.Count(); ++i) {
    const Interval step = Interval{range.EndOf(i) - range.step, range.EndOf(i)}.Within(period.counted);
    if (step.Length() == 0ms || (!measured[i] && !listed[i])) continue;
    coverage_.finest = coverage_.finest == 0ms ? range.step : std::min(coverage_.finest, range.step);
    coverage_.coarsest = std::max(coverage_.coarsest, range.step);
    if (measured[i]) coverage_.with_activity += step.Length();
    if (!listed[i]) continue;
    coverage_.with_objects += step.Length();
    // The steps at the edges of an outage are recorded only in part.
    if ((i > 0 && !listed[i - 1]) || (i + 1 < listed.size() && !listed[i + 1])) continue;
    if (listed_.empty() || listed_.back().end != step.start) listed_.push_back(step);
    listed_.back().end = step.end;
  }
  coverage_.knows_stranded |= !period.Of(Fact::kNodeRequested).empty();
  requests_unread_ = FirstOf(requests_unread_, period.requests_unread);
}

void Bookkeeper::Book(const Period& period, const PastObjects& objects) {
  if (period.range.start >= period.range.end) return;
  NoteCoverage(period);
  const PastNodes sorted = SortByNode(period, objects, present_);
  unmatched_.insert(sorted.unmatched.begin(), sorted.unmatched.end());
  exporter_names_pods_ |= sorted.exporter_names_pods;
  pods_recorded_ |= !period.Of(Fact::kPodRequests).empty() || !period.Of(Fact::kNodeRequested).empty();
  const NodeReplay::Setting setting{period,
                                    objects,
                                    sorted.usual_samples,
                                    request_.settings.thresholds.idle_below,
                                    exporter_names_pods_,
                                    pods_recorded_};
  for (const auto& [name, past] : sorted.nodes) {
    if (request_.filter.PassesNode(name)) BookNode(name, past, setting);
  }
}

// Cloud nodes are named after their address, which comes round again.
const PresentNode* Bookkeeper::SameNodeToday(const std::string& name, Time time) const {
  const PresentNode* node = FindOrNull(present_.nodes, name);
  return node != nullptr && (node->object == nullptr || node->object->created <= time) ? node : nullptr;
}

void Bookkeeper::Remember(const std::string& name, const NodeReplay& replay, const PastObjects& objects,
                          Time end, NodeRecord& record) {
  record.gpus = replay.Shape().gpus;
  record.gpus_seen = replay.GpusSeen();
  if (!replay.Shape().model.empty()) record.model = replay.Shape().model;
  if (replay.Shape().counted_by_units) counted_by_units_.insert(name);
  const Labels* past = objects.NodeLabels(name, end);
  const PresentNode* today = FindOrNull(present_.nodes, name);
  Labels labels;
  for (const std::string& key : request_.settings.prices.LabelsThatMatter(coverage_.cluster, record.model)) {
    std::string_view value = past != nullptr ? LabelOf(*past, key) : "";
    const bool is_recorded = !value.empty() || (past != nullptr && objects.RecordsNodeLabel(key));
    if (is_recorded) recorded_labels_.insert(key);
    if (!is_recorded && today != nullptr && today->object != nullptr) {
      value = today->object->meta.labels[key];
      used_todays_labels_ = true;
    } else if (!is_recorded) {
      value = record.labels[key];
      if (value.empty()) unlabelled_[key].insert(name);
    }
    labels.Add(key, value);
  }
  record.labels = std::move(labels);
}

Bookkeeper::Posting Bookkeeper::Open(Account account, const NodeRecord& record) {
  if (!request_.filter.PassesModel(account.model)) return {};
  account.cluster = coverage_.cluster;
  if (const Price* price = request_.settings.prices.Find(account.cluster, account.model, record.labels)) {
    account.price_name = price->name;
    account.price_per_hour = price->per_hour;
    coverage_.assumed_prices |= price->assumed;
  }
  const bool on_timeline = request_.filter.PassesHolder(account.ns, account.team);
  return {&lines_[std::move(account)], on_timeline};
}

void Bookkeeper::Post(const Posting& posting, Use use, double gpus, const Interval& during) {
  if (posting.hours == nullptr) return;
  (*posting.hours)[use] += gpus * ToHours(during.Length());
  coverage_.hours[use] += gpus * ToHours(during.Length());
  const std::vector<Time>& cuts = request_.cuts;
  for (auto cut = std::ranges::upper_bound(cuts, during.start);
       posting.on_timeline && cut != cuts.end() && cut[-1] < during.end; ++cut) {
    timeline_[static_cast<size_t>(cut - cuts.begin() - 1)][use] +=
        gpus * ToHours(during.Within({cut[-1], *cut}).Length());
  }
}

// Between two sightings the node is taken to have been there, unless kube-state-metrics says that it was not.
void Bookkeeper::BookGap(const NodeRecord& record, const Interval& gap) {
  Interval rest = gap.Within(request_.window);
  if (rest.Length() == 0ms || record.gpus == 0) return;
  const auto book = [&](const Interval& part) {
    if (part.Length() == 0ms) return;
    Post(Open({.party = Bearer::kUnattributed, .model = record.model}, record), Use::kUnknown,
         static_cast<double>(record.gpus), part);
  };
  for (const Interval& listed : listed_) {
    if (listed.Within(rest).Length() == 0ms) continue;
    // What is left at the edge of the list is the step in which the node came or went.
    if (listed.start - rest.start > 2 * coverage_.coarsest) book({rest.start, listed.start});
    rest.start = listed.end;
  }
  if (rest.start <= gap.start || rest.Length() > 2 * coverage_.coarsest) book(rest);
}

void Bookkeeper::BookNode(const std::string& name, const PastNode& past, const NodeReplay::Setting& setting) {
  const Period& period = setting.period;
  const Range& range = period.range;
  const NodeRecord* known = FindOrNull(records_, name);
  const bool goes_on = known != nullptr && known->booked_until >= period.counted.start - range.step;
  NodeReplay replay(name, past, SameNodeToday(name, range.end), goes_on ? known->gpus_seen : 0, setting);

  std::map<std::tuple<Bearer, const PodName*, std::string>, Posting> postings;
  Time hour;
  for (size_t i = 0; i < range.Count(); ++i) {
    const Interval step{range.EndOf(i) - range.step, range.EndOf(i)};
    const Interval counted = step.Within(period.counted);
    if (replay.Existence(i) == 0 || counted.Length() == 0ms) continue;
    NodeStep state = replay.At(i);
    const bool is_new = !records_.contains(name);
    NodeRecord& record = records_[name];
    if (std::exchange(hour, FloorTo(step.start, 1h)) != hour || record.gpus != replay.Shape().gpus) {
      const Labels before = record.labels;
      Remember(name, replay, setting.objects, step.end, record);
      if (before != record.labels) postings.clear();
    }
    // Part of a step is its beginning if the node was already there, and otherwise its end.
    const Duration part = PartOf(counted.Length(), replay.Existence(i));
    const bool was_there = !is_new && record.booked_until >= counted.start;
    if (!was_there) BookGap(record, {is_new ? KnownSince(name) : record.booked_until, counted.end - part});
    record.booked_until = was_there ? counted.start + part : counted.end;

    for (const Allotment& each : Allot(std::move(state))) {
      Posting& posting = postings[{each.party, each.pod, std::string(each.model)}];
      if (posting.until < step.end) posting = OpenFor(each, setting.objects, record, step.end);
      Post(posting, each.use, each.gpus, counted);
      pooled_ |= each.pooled;
    }
  }
}

Bookkeeper::Posting Bookkeeper::OpenFor(const Allotment& allotment, const PastObjects& objects,
                                        const NodeRecord& record, Time time) {
  Account account{.party = allotment.party, .model = std::string(allotment.model)};
  if (allotment.pod != nullptr) {
    Payer payer = objects.PayerOf(*allotment.pod, time);
    used_todays_labels_ |= payer.by_todays_label;
    account.team = std::move(payer.team);
    account.ns = allotment.pod->ns;
    account.workload = std::move(payer.workload);
  }
  Posting posting = Open(std::move(account), record);
  posting.until = allotment.pod != nullptr ? objects.SamePayerUntil(*allotment.pod, time) : Time::max();
  return posting;
}

// A node that exists now has existed since it was created. If that is not known, it is assumed only of a
// window that reaches the present.
Time Bookkeeper::KnownSince(const std::string& name) const {
  const PresentNode* today = FindOrNull(present_.nodes, name);
  if (today == nullptr) return Time::max();
  const std::optional<Time> created = today->object != nullptr ? today->object->created : std::nullopt;
  return created.value_or(request_.clock - request_.window.end <= 1h ? request_.window.start : Time::max());
}

void Bookkeeper::BookUnseenNodes() {
  for (const auto& [name, today] : present_.nodes) {
    if (!request_.filter.PassesNode(name)) continue;
    const NodeRecord unseen{.booked_until = KnownSince(name),
                            .gpus = today.gpus,
                            .model = today.model,
                            .labels = today.object != nullptr ? today.object->meta.labels : Labels()};
    const NodeRecord* seen = FindOrNull(records_, name);
    const NodeRecord& record = seen != nullptr ? *seen : unseen;
    // A node that was created after the window, and is not the one that was seen in it, has nothing to add.
    const bool came_later =
        unseen.booked_until != Time::max() && unseen.booked_until > record.booked_until + 24h;
    BookGap(record, {came_later ? unseen.booked_until : record.booked_until, request_.window.end});
  }
}

// A label that was recorded at another time was most likely absent, and not left off the allowlist.
void Bookkeeper::ReportLabels(Notes& notes) const {
  for (const auto& [key, nodes] : unlabelled_) {
    Arguments arguments = NamesListed(nodes);
    arguments.emplace_back("label", key);
    if (recorded_labels_.contains(key)) {
      notes.Assume("note.price-label-absent", std::move(arguments));
    } else {
      notes.Gap("note.price-labels-unknown", std::move(arguments));
    }
  }
}

void Bookkeeper::Report(Notes& notes) const {
  const Duration window = request_.window.Length();
  const double unknown = ShareOf(coverage_.hours[Use::kUnknown], coverage_.hours.Total()).value_or(0);
  const Duration read = std::max(coverage_.with_activity, coverage_.with_objects);
  if (read > 0ms && ToHours(read) < (1 - kNegligibleShare) * ToHours(window)) {
    notes.Gap("note.history-partial", {{"read", read}, {"window", window}});
  } else if (unknown > kNegligibleShare && read > 0ms) {
    notes.Gap("note.hours-unknown", {{"share", Ratio{unknown}}});
  }
  if (read > 0ms && coverage_.with_objects == 0ms) notes.Assume("note.no-object-history");
  if (coverage_.with_objects > 0ms && coverage_.with_objects + coverage_.coarsest < coverage_.with_activity) {
    notes.Warn("note.object-history-partial", {{"read", coverage_.with_objects}, {"window", window}});
  }
  if (requests_unread_) {
    notes.Gap(requests_unread_->In("reading CPU and memory requests, to find stranded GPUs"));
  }
  if (!unmatched_.empty()) notes.Gap("note.past-unmatched", NamesListed(unmatched_));
  ReportLabels(notes);
  if (!counted_by_units_.empty()) notes.Assume("note.past-units", NamesListed(counted_by_units_));
  if (used_todays_labels_) notes.Assume("note.todays-labels");
  if (pooled_) notes.Assume("note.hours-pooled");
}

Ledger Bookkeeper::Close(Notes& notes) && {
  BookUnseenNodes();
  Report(notes);
  Ledger ledger{.timeline = std::move(timeline_), .coverage = coverage_};
  ledger.lines.reserve(lines_.size());
  while (!lines_.empty()) {
    auto line = lines_.extract(lines_.begin());
    if (line.mapped().Total() > kTolerance) ledger.lines.push_back({std::move(line.key()), line.mapped()});
  }
  return ledger;
}

}  // namespace gpuplan
