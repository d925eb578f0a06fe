#pragma once

#include <string_view>

// Each gives any bytes to one family of readers, and aborts if a promise of theirs is broken.
namespace gpuplan::fuzz {

void FuzzCaptures(std::string_view input);
void FuzzDocuments(std::string_view input);
void FuzzLocal(std::string_view input);
void FuzzMetrics(std::string_view input);
void FuzzObjects(std::string_view input);
void FuzzProfiles(std::string_view input);
void FuzzRequests(std::string_view input);
void FuzzScalars(std::string_view input);
void FuzzSnapshots(std::string_view input);
void FuzzTables(std::string_view input);
void FuzzWritten(std::string_view input);

}  // namespace gpuplan::fuzz
