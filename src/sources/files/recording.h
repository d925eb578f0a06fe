#pragma once

#include <optional>
#include <vector>

#include "sources/history/sample_store.h"

namespace gpuplan {

// The series that a cluster's files hold.
class Recording : public SampleStore {
 public:
  // Files are seldom saved in the same minute. So unless the user set the clock, each file's own last
  // minutes count as the present.
  Recording(std::vector<std::vector<RawSeries>> files, bool clock_is_set);

  [[nodiscard]] std::string Name() const override { return "the files"; }

  // When the first and the last of the files end. Empty if no sample has a time.
  [[nodiscard]] std::optional<Time> EarliestEnd() const;
  [[nodiscard]] std::optional<Time> LatestEnd() const;

 protected:
  void ForEachSeries(std::string_view metric, Time from, Time to, const Visit& visit) const override;

 private:
  struct File {
    std::vector<RawSeries> series;
    std::optional<Time> end;
  };

  std::vector<File> files_;
  bool clock_is_set_;
};

}  // namespace gpuplan
