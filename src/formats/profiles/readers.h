#pragma once

#include <string_view>

#include "formats/json/view.h"
#include "formats/profiles/builder.h"

// A reader for each format. Those of protobufs throw protozero::exception at malformed bytes.
namespace gpuplan::cpu {

Status ReadPprof(std::string_view bytes, ProfileBuilder& builder);

bool IsOtlp(std::string_view bytes);
Status ReadOtlp(std::string_view bytes, ProfileBuilder& builder);
Status ReadOtlp(JsonView root, ProfileBuilder& builder);

bool IsPerfHeader(std::string_view line);
Status ReadPerfScript(ByteSource& text, ProfileBuilder& builder);

bool IsFoldedLine(std::string_view line);
Status ReadFolded(ByteSource& text, ProfileBuilder& builder);

Status ReadSpeedscope(JsonView root, ProfileBuilder& builder);
Status ReadV8(JsonView root, ProfileBuilder& builder);

// py-spy and async-profiler put the process or thread at the root of a stack.
bool IsThreadLabel(std::string_view name);

}  // namespace gpuplan::cpu
