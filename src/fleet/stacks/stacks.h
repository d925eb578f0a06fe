#pragma once

#include <optional>

#include "fleet/layout.h"

// One function per way of offering GPUs. Each returns nothing for a node that is not its own.
namespace gpuplan {

std::optional<NodeLayout> DescribeTotalledNode(const Node& node);
std::optional<NodeLayout> DescribeRegisteredNode(const Node& node);
std::optional<NodeLayout> DescribeAmdNode(const Node& node);
std::optional<NodeLayout> DescribeIntelNode(const Node& node);
std::optional<NodeLayout> DescribeAscendNode(const Node& node);
std::optional<NodeLayout> DescribeGkeNode(const Node& node);
std::optional<NodeLayout> DescribeNvidiaNode(const Node& node);

}  // namespace gpuplan
