#pragma once

#include <vector>

#include "analysis/status/relief.h"

namespace gpuplan::status {

// What a relief does, good and bad, to follow a finding about `lead`.
std::vector<Message> SequelsOf(const Relief& relief, const About& lead);

}  // namespace gpuplan::status
