#pragma once

#include <optional>

#include "model/message.h"
#include "model/objects.h"
#include "sources/kubernetes/client.h"
#include "sources/options.h"

namespace gpuplan {

struct LiveObjects {
  Objects objects;
  std::optional<Error> nodes_forbidden;  // Fatal unless telemetry can stand in for them.
};

// Lists Nodes, Pods, DRA objects, the owners of GPU pods and Namespaces, and with `demand` also HPAs and
// ResourceQuotas; with `scheduling`, all that the twin reads. It fails if Nodes or Pods cannot be read for
// any reason but a missing right; all else becomes a note. With a `home`, what is forbidden across the
// cluster is read in that namespace.
Result<LiveObjects> ListObjects(KubeClient& client, const Needs& needs, Notes& notes);

}  // namespace gpuplan
