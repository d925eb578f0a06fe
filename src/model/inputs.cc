#include "model/inputs.h"

#include "base/text.h"

namespace gpuplan {

void NoteStoreWarnings(const ClusterInputs& inputs, Notes& notes) {
  for (const std::string& warning : inputs.history->TakeWarnings()) {
    notes.Gap("note.store-warning", {{"input", Join(inputs.access.stores, ", ")}, {"warning", warning}});
  }
}

}  // namespace gpuplan
