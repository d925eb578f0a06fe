#pragma once

#include <string>

#include "sources/http/transport.h"

namespace gpuplan {

struct DceOptions {
  std::string host;
  std::string token_file;
  std::string certificate_authority;
  bool insecure_skip_tls_verify = false;
};

struct DceLogin {
  std::string host;  // As `dce auth login --hostname` takes it.
  Connection connection;
  Credential credential;
};

// The token is the file's, else $DCE_TOKEN, else the one that `dce auth login` saved for the host.
Result<DceLogin> FindDceLogin(const DceOptions& options, Duration timeout);

std::string DceLoginRemedy(const std::string& host);

}  // namespace gpuplan
