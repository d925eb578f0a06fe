#include "sources/demo_source.h"

#include "demo/cpu.h"
#include "demo/engines.h"
#include "demo/kube_state.h"
#include "demo/manifests.h"
#include "demo/snapshot.h"
#include "demo/telemetry.h"
#include "formats/dump.h"
#include "formats/metrics/engines.h"
#include "sources/history/sample_store.h"

namespace gpuplan {
namespace {

class DemoStore : public SampleStore {
 public:
  explicit DemoStore(demo::ClusterPlan plan) : cluster_(std::move(plan)) {}

  [[nodiscard]] std::string Name() const override { return "the sample data"; }
  [[nodiscard]] const demo::SampleCluster& Cluster() const { return cluster_; }
  Result<std::vector<CpuUse>> ReadCpuUse(const Range& /*range*/) override { return demo::CpuUses(cluster_); }

 protected:
  void ForEachSeries(std::string_view metric, Time from, Time to, const Visit& visit) const override {
    auto* scrape = metric.starts_with("kube_") ? demo::ScrapeObjects : demo::Scrape;
    if (IsEngineMetric(metric)) scrape = demo::ScrapeEngines;
    for (const RawSeries& series : scrape(cluster_, metric, from, to)) visit(series, to - kLookBack);
  }

 private:
  demo::SampleCluster cluster_;
};

}  // namespace

Result<std::vector<ClusterSource>> OpenDemo() {
  std::vector<ClusterSource> sources;
  for (demo::ClusterPlan& plan : demo::SampleFleet()) {
    ClusterSource& source = sources.emplace_back(plan.name);
    auto store = std::make_unique<DemoStore>(std::move(plan));
    std::string text;
    demo::ForEachObject(store->Cluster(), [&](const Json& object) { text += ToJsonText(object, 0) + "\n"; });
    StringSource bytes(text);
    tl::expected<Dump, DumpError> dump = ReadDump(bytes, {store->Name()}, Detail::kScheduling, source.notes);
    if (!dump) return Failure(dump.error().error);
    source.inputs.objects = std::move(dump->objects);
    source.inputs.objects.Normalize();
    for (const char* kind : {"HorizontalPodAutoscaler", "ResourceQuota", "ClusterQueue"}) {
      source.inputs.objects.MarkListed(kind);
    }
    source.inputs.snapshots.push_back(std::make_shared<const aicr::Snapshot>(
        demo::SampleSnapshot(source.inputs.name, source.inputs.objects)));
    source.newest = demo::kNow;
    source.is_demo = true;
    source.stores.push_back(std::move(store));
  }
  return sources;
}

}  // namespace gpuplan
