#pragma once

#include "model/inputs.h"
#include "sources/options.h"

namespace gpuplan {

// Reads every cluster, side by side. One that cannot be read becomes a note, unless none can.
Result<Inputs> LoadInputs(const SourceOptions& options, const Settings& settings, const Needs& needs);

}  // namespace gpuplan
