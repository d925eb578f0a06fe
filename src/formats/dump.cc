#include "formats/dump.h"

#include "base/text.h"
#include "formats/capture/capture_file.h"
#include "formats/json/reader.h"
#include "formats/metrics/api_reply.h"
#include "formats/metrics/cadvisor.h"
#include "formats/metrics/engines.h"
#include "formats/metrics/exporters.h"
#include "formats/metrics/exposition.h"
#include "formats/metrics/kube_state.h"
#include "formats/objects/decode.h"
#include "formats/objects/fields.h"
#include "formats/skipped.h"
#include "formats/smi/smi.h"
#include "formats/snapshot/reader.h"
#include "formats/text/sniff.h"
#include "formats/text/text_source.h"

namespace gpuplan {
namespace {

// "PodList" holds Pods, which in the API server's own lists do not state their kind.
std::string ItemKind(std::string_view list_kind) {
  return ConsumeSuffix(list_kind, "List") ? std::string(list_kind) : "";
}

class DumpReader {
 public:
  DumpReader(const DumpName& name, Detail detail, Notes& notes)
      : name_(name.shown), machine_(name.machine), detail_(detail), notes_(notes) {}

  Status Read(Format format, ByteSource& text) {
    if (format == Format::kMetrics) {
      return ReadExposition(text, skipped_, [&](RawSeries series) { TakeSeries(std::move(series)); });
    }
    if (format == Format::kCapture) {
      ASSIGN_OR_RETURN(dump_.capture, ReadCapture(text));
      recognised_ = true;
      return Ok();
    }
    if (format != Format::kJson && format != Format::kYaml) return ReadSmi(format, text);
    const DocumentSink sink{
        .item = [&](JsonView item, std::string_view kind) { TakeItem(item, ItemKind(kind)); },
        .document = [&](JsonView document) { return TakeDocument(document); },
        .unread_keys = UnreadKeys(detail_)};
    return format == Format::kJson ? ReadJson(text, sink) : ReadYaml(text, sink);
  }

  tl::expected<Dump, DumpError> Finish() && {
    if (!recognised_) {
      const std::string first = skipped_.Count() > 0 ? ": " + skipped_.First() : "";
      const Failure nothing = BadInput("it holds no Kubernetes objects and no metrics" + first,
                                       "Create it with `kubectl get nodes,pods -A -o json`, for example.");
      return tl::unexpected(DumpError{nothing.value(), true});
    }
    skipped_.Report(name_, notes_);
    if (unnamed_series_ > 0) {
      notes_.Gap("note.unnamed-series", {{"input", name_}, {"count", unnamed_series_}});
    }
    if (saw_metrics_ && dump_.series.empty() && unnamed_series_ == 0) {
      notes_.Warn("note.no-gpu-metrics-in", {{"input", name_}});
    }
    return std::move(dump_);
  }

 private:
  Status ReadSmi(Format format, ByteSource& source) {
    ASSIGN_OR_RETURN(const std::string text, ReadAllText(source));
    const auto read =
        format == Format::kSmiXml ? ReadSmiXml : (format == Format::kSmiList ? ReadSmiList : ReadSmiTopology);
    ASSIGN_OR_RETURN(std::vector<RawSeries> all,
                     format == Format::kSmiCsv ? ReadSmiCsv(text, skipped_) : read(text));
    recognised_ = saw_metrics_ = true;
    for (RawSeries& series : all) {
      series.labels.Add("instance", std::string(machine_) + ":");
      TakeSeries(std::move(series));
    }
    notes_.Assume("note.smi-machine");
    return Ok();
  }

  // A bare map of labels, as `kubectl get node -o jsonpath={.metadata.labels}` prints it.
  void TakeLabelMap(JsonView map) {
    Node node{.meta = {.name = map["kubernetes.io/hostname"].Text(), .labels = DecodeLabels(map)}};
    if (node.meta.name.empty()) node.meta.name = std::string(machine_);
    node.meta.resource_version = -1;  // A real Node of that name says more.
    dump_.objects.nodes.push_back(std::move(node));
    dump_.objects.MarkListed("Node");
    recognised_ = true;
  }

  Status TakeSnapshot(JsonView document) {
    ASSIGN_OR_RETURN(aicr::Snapshot snapshot, aicr::DecodeSnapshot(document, name_, notes_));
    dump_.objects.newest = std::max(dump_.objects.newest, snapshot.taken);
    dump_.snapshots.push_back(std::make_shared<const aicr::Snapshot>(std::move(snapshot)));
    recognised_ = true;
    return Ok();
  }

  void TakeSeries(RawSeries series) {
    recognised_ = saw_metrics_ = true;
    if (series.name.empty()) ++unnamed_series_;
    const auto counters = RequestCounters();
    const bool is_counter = std::ranges::find(counters, series.name, &RequestCounter::name) != counters.end();
    const GpuMetric* metric = FindGpuMetric(series.name);
    if (!is_counter && metric == nullptr && !IsFactMetric(series.name) && !IsEngineMetric(series.name) &&
        !IsCpuMetric(series.name)) {
      return;
    }
    if (metric != nullptr) series.name = metric->name;
    // A file of history has the points of a series on consecutive lines.
    RawSeries* last = dump_.series.empty() ? nullptr : &dump_.series.back();
    if (last != nullptr && last->name == series.name && last->labels == series.labels) {
      Append(last->points, std::move(series.points));
    } else {
      dump_.series.push_back(std::move(series));
    }
  }

  Status TryItem(JsonView item, std::string_view list_item_kind) {
    if (IsApiSeries(item)) {
      ASSIGN_OR_RETURN(RawSeries series, DecodeApiSeries(item));
      TakeSeries(std::move(series));
      return Ok();
    }
    const std::string kind = item["kind"] ? item["kind"].Text() : std::string(list_item_kind);
    if (item["items"].IsArray() || IsApiReply(item)) {
      for (const JsonView inner : item["items"].Elements()) TakeItem(inner, ItemKind(kind));
      for (const JsonView inner : item["data"]["result"].Elements()) TakeItem(inner, "");
      return TakeDocument(item);
    }
    if (kind.empty() && item["metadata"].IsObject()) {
      awaiting_kind_.push_back(item.Serialize());
      return Ok();
    }
    if (kind.empty()) return BadInput("it is not an object with a kind");
    if (aicr::HoldsSnapshot(item) && !item["data"]["snapshot.txt"]) return TakeSnapshot(item);
    RETURN_IF_ERROR(DecodeObject(kind, item, detail_, dump_.objects));
    recognised_ = true;
    return Ok();
  }

  void TakeItem(JsonView item, std::string_view list_item_kind) {
    const size_t number = ++items_;
    if (!item) return;
    if (const Status taken = TryItem(item, list_item_kind); !taken) {
      skipped_.Add(taken.error().In(fmt::format("item {}", number)));
    }
  }

  // Tools that sort keys put a list's `kind` after its items.
  void TakeAwaiting(std::string_view kind) {
    for (const std::string& text : std::exchange(awaiting_kind_, {})) {
      const Result<JsonDocument> item = ParseDocument(text);
      if (item && !kind.empty()) {
        TakeItem(item->Root(), kind);
      } else {
        skipped_.Add({.message = "an object has no kind"});
      }
    }
  }

  void TakeList(JsonView list, std::string_view kind) {
    recognised_ |= !kind.empty();
    if (!ItemKind(kind).empty()) dump_.objects.MarkListed(ItemKind(kind));
    if (!list["metadata"]["continue"].Text().empty()) notes_.Gap("note.one-page", {{"input", name_}});
    // kubectl writes `kind` after the items, and YAML that is cut at a line's end is still valid.
    if (kind.empty() && list["apiVersion"]) notes_.Gap("note.list-cut-short", {{"input", name_}});
  }

  Status TakeDocument(JsonView document) {
    const std::string kind = document["kind"].Text();
    if (aicr::HoldsSnapshot(document)) return TakeSnapshot(document);
    if (kind == "Status") {
      return BadInput(
          fmt::format("this is an error from the API server: {}", Excerpt(document["message"].Text(), 200)),
          "Fix that and create the file again.");
    }
    if (kind == "Table") return BadInput("this is a kubectl table", "Run kubectl again with -o json.");
    if (IsApiReply(document)) {
      ASSIGN_OR_RETURN(const std::vector<std::string> warnings, CheckApiReply(document));
      for (const std::string& warning : warnings) {
        notes_.Gap("note.store-warning", {{"input", name_}, {"warning", warning}});
      }
      recognised_ = saw_metrics_ = true;
    } else if (document.Has("items") || kind.ends_with("List")) {
      if (document["items"] && !document["items"].IsArray()) {
        return BadInput("`items` is not a list", "Create the file again.");
      }
      TakeList(document, kind);
    } else if (document["nvidia.com/gpu.product"] || document["kubernetes.io/hostname"]) {
      TakeLabelMap(document);
    } else if (!document.IsArray()) {
      TakeItem(document, "");
    }
    TakeAwaiting(ItemKind(kind));
    return Ok();
  }

  std::string_view name_;
  std::string_view machine_;
  Detail detail_;
  Notes& notes_;
  Dump dump_;
  SkippedRecords skipped_;
  std::vector<std::string> awaiting_kind_;
  size_t items_ = 0;
  size_t unnamed_series_ = 0;
  bool recognised_ = false;
  bool saw_metrics_ = false;
};

}  // namespace

tl::expected<Dump, DumpError> ReadDump(ByteSource& bytes, const DumpName& name, Detail detail, Notes& notes) {
  Result<TextSource> text = TextSource::Open(bytes);
  if (!text) return tl::unexpected(DumpError{text.error()});
  const Result<Sniffed> sniffed = Sniff(text->Head());
  if (!sniffed) return tl::unexpected(DumpError{sniffed.error(), true});
  if (sniffed->title_lines > 0) {
    notes.Assume("note.title-skipped", {{"input", name.shown}, {"count", sniffed->title_lines}});
  }
  DumpReader reader(name, detail, notes);
  if (const Status read = reader.Read(sniffed->format, *text); !read) {
    return tl::unexpected(DumpError{read.error()});
  }
  return std::move(reader).Finish();
}

}  // namespace gpuplan
