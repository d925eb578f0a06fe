#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/waste/ledger.h"
#include "analysis/waste/node_replay.h"
#include "analysis/waste/request.h"

namespace gpuplan {

// Makes a cluster's ledger from its periods, oldest first.
class Bookkeeper {
 public:
  Bookkeeper(const ClusterView& view, const WasteRequest& request);

  void Book(const Period& period, const PastObjects& objects);
  Ledger Close(Notes& notes) &&;

 private:
  // What is remembered of a node between periods.
  struct NodeRecord {
    Time booked_until;
    int64_t gpus = 0;
    int64_t gpus_seen = 0;
    std::string model;
    Labels labels;  // For its price.
  };
  // Where one pod's hours on one model go, for as long as that holds.
  struct Posting {
    Hours* hours = nullptr;  // Null if the model is filtered out.
    bool on_timeline = false;
    Time until;
  };

  void NoteCoverage(const Period& period);
  void BookNode(const std::string& name, const PastNode& past, const NodeReplay::Setting& setting);
  void Remember(const std::string& name, const NodeReplay& replay, const PastObjects& objects, Time end,
                NodeRecord& record);
  [[nodiscard]] const PresentNode* SameNodeToday(const std::string& name, Time time) const;
  [[nodiscard]] Time KnownSince(const std::string& name) const;
  Posting OpenFor(const Allotment& allotment, const PastObjects& objects, const NodeRecord& record,
                  Time time);
  Posting Open(Account account, const NodeRecord& record);
  void Post(const Posting& posting, Use use, double gpus, const Interval& during);
  void BookGap(const NodeRecord& record, const Interval& gap);
  void BookUnseenNodes();
  void Report(Notes& notes) const;
  void ReportLabels(Notes& notes) const;

  const WasteRequest& request_;
  Present present_;
  Coverage coverage_;
  std::map<Account, Hours> lines_;
  std::vector<Hours> timeline_;
  NameMap<NodeRecord> records_;
  std::vector<Interval> listed_;  // When kube-state-metrics said which nodes there were.
  bool exporter_names_pods_;
  bool pods_recorded_ = false;

  // What the notes will report.
  std::set<std::string> unmatched_;
  std::set<std::string> counted_by_units_;
  NameMap<std::set<std::string>> unlabelled_;  // Nodes, by the key that they lack.
  std::set<std::string> recorded_labels_;
  std::optional<Error> requests_unread_;
  bool used_todays_labels_ = false;
  bool pooled_ = false;
};

}  // namespace gpuplan
