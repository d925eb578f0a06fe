#pragma once

#include <string>

#include "analysis/explain/explanation.h"
#include "commands/command.h"

namespace gpuplan {

struct ExplainResult {
  Explanation explanation;
  Confidence confidence = Confidence::kHigh;
  std::string simulate;  // The start of a command that simulates on the same sources.

  // Empty if no command shows more of it.
  [[nodiscard]] std::string CommandFor(const Remedy& remedy) const;
};

// What the cluster said, in its own words where they were kept.
std::string SayStatement(const Said& said);
// With whom it would evict, and what was not checked.
std::string SayRemedy(const Remedy& remedy);

Json::Object ExplainJson(const ExplainResult& result);
std::string ExplainOutline();
DataTable ExplainTable(const ExplainResult& result);
Document ExplainDocument(const ExplainResult& result, const View& view);

}  // namespace gpuplan
