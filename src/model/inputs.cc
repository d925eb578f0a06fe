#include "model/inputs.h"

#include "base/text.h"

namespace gpuplan {

void NoteStoreWarnings(History& history, const ClusterInputs& inputs, Notes& notes) {
  for (const std::string& warning : history.TakeWarnings()) {
    notes.Gap("note.store-warning", {{"input", Join(inputs.access.stores, ", ")}, {"warning", warning}});
  }
}

}  // namespace gpuplan
