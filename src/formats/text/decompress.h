#pragma once

#include <memory>
#include <string_view>

#include "formats/text/byte_source.h"

namespace gpuplan {

// A stream of what `source` holds, if `head`, its start, is that of gzip or zstd. Otherwise null.
std::unique_ptr<ByteSource> OpenCompressed(std::string_view head, ByteSource& source);

}  // namespace gpuplan
