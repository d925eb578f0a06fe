#pragma once

#include "formats/json/view.h"
#include "formats/skipped.h"
#include "model/snapshot.h"

// The encodings of NodeTopology.label and NodeTopology.taint.
namespace gpuplan::aicr {

Marks UnfoldLabels(const Entries& entries, SkippedRecords& skipped);
Marks UnfoldTaints(const Entries& entries, SkippedRecords& skipped);

// Newer files list each key and value again, which leaves no doubt where a key ends.
Marks MarksOfItems(JsonView items, const Entries& entries, SkippedRecords& skipped);

}  // namespace gpuplan::aicr
