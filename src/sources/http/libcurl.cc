#include "sources/http/libcurl.h"

#include <dlfcn.h>

#include <fmt/core.h>

namespace gpuplan {
namespace {

#ifdef __APPLE__
constexpr const char* kLibcurlFile = "libcurl.4.dylib";
#else
constexpr const char* kLibcurlFile = "libcurl.so.4";
#endif

Failure NoLibcurl(std::string_view cause) {
  return Unavailable(fmt::format("libcurl cannot be loaded: {}", cause),
                     "Install libcurl 7.77 or later (on Debian, libcurl4), or give saved files with -f.");
}

// It is never closed.
Result<Libcurl> LoadLibcurl() {
  void* library = dlopen(kLibcurlFile, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return NoLibcurl(dlerror());
  const char* missing = nullptr;
  const auto bind = [&]<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr) missing = name;
  };
  Libcurl curl;
  decltype(&curl_global_init) global_init = nullptr;
  bind(global_init, "curl_global_init");
  bind(curl.easy_cleanup, "curl_easy_cleanup");
  bind(curl.easy_getinfo, "curl_easy_getinfo");
  bind(curl.easy_init, "curl_easy_init");
  bind(curl.easy_perform, "curl_easy_perform");
  bind(curl.easy_reset, "curl_easy_reset");
  bind(curl.easy_setopt, "curl_easy_setopt");
  bind(curl.easy_strerror, "curl_easy_strerror");
  bind(curl.free, "curl_free");
  bind(curl.slist_append, "curl_slist_append");
  bind(curl.slist_free_all, "curl_slist_free_all");
  bind(curl.url, "curl_url");
  bind(curl.url_cleanup, "curl_url_cleanup");
  bind(curl.url_get, "curl_url_get");
  bind(curl.url_set, "curl_url_set");
  if (missing != nullptr) return NoLibcurl(fmt::format("{} lacks {}", kLibcurlFile, missing));
  if (const CURLcode code = global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK) {
    return NoLibcurl(curl.easy_strerror(code));
  }
  return curl;
}

const Result<Libcurl>& LoadedLibcurl() {
  static const Result<Libcurl> kLoaded = LoadLibcurl();
  return kLoaded;
}

}  // namespace

Status OpenLibcurl() { return LoadedLibcurl() ? Ok() : Status(Failure(LoadedLibcurl().error())); }

const Libcurl& Curl() { return LoadedLibcurl().value(); }

}  // namespace gpuplan
