#include "fleet/join.h"
#include "formats/dump.h"
#include "formats/metrics/subject.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "sources/files/recording.h"

namespace gpuplan::fuzz {

// Scrapes, Prometheus's replies and nvidia-smi's outputs, and then what their labels say.
void FuzzMetrics(std::string_view input) {
  StringSource source(input);
  Notes notes;
  auto dump = ReadDump(source, {"input", "machine"}, Detail::kHoldings, notes);
  if (!dump) RequireCause(dump.error().error);
  if (!dump || dump->series.empty()) return;
  Recording recording({std::move(dump->series)}, false);
  const Time clock = recording.LatestEnd().value_or(Time());
  if (const auto labels = recording.GpuLabels(clock); Succeeded(labels)) DescribeLabels(*labels);
  ClusterInputs inputs{.latest = ReadEverything(recording, clock)};
  JoinCluster(inputs, Settings(), clock, notes);
}

}  // namespace gpuplan::fuzz
