#include <algorithm>
#include <cmath>

#include "formats/table/load_test.h"
#include "formats/table/series.h"
#include "formats/trace/read.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"

namespace gpuplan::fuzz {

void FuzzTables(std::string_view input) {
  SkippedRecords skipped;
  Notes notes;
  Succeeded(ReadLoadTest(input, skipped));
  const auto load = ReadLoadSeries(input, std::vector<std::string>(input.size() % 2, "*"), skipped, notes);
  if (Succeeded(load)) {
    Require(std::ranges::adjacent_find(load->samples, std::greater_equal(), &LoadSample::time) ==
                load->samples.end(),
            "samples are in order, one for each time");
    for (const LoadSample& sample : load->samples) Require(std::isfinite(sample.value), "a load is finite");
  }

  const Result<replay::Sheet> sheet = replay::Sheet::Read(input);
  if (!Succeeded(sheet)) return;
  replay::KindOfSheet(*sheet);
  for (const replay::Timing timing : {replay::Timing::kNeeded, replay::Timing::kIgnored}) {
    Succeeded(replay::ReadJobs(*sheet, timing, skipped, notes));
  }
  Succeeded(replay::ReadNodes(*sheet, skipped));
  Succeeded(replay::ReadStaticQuotas(*sheet, 8, notes));
  Succeeded(replay::ReadShares(*sheet));
  Succeeded(replay::ReadUsage(*sheet, std::nullopt, skipped, notes));
}

}  // namespace gpuplan::fuzz
