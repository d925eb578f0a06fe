#pragma once

#include <curl/curl.h>

#include "base/result.h"

namespace gpuplan {

// libcurl is opened when it is first needed. With the thirty libraries under it, that takes longer than most
// commands on files do.
struct Libcurl {
  decltype(&curl_easy_cleanup) easy_cleanup = nullptr;
  decltype(&curl_easy_getinfo) easy_getinfo = nullptr;
  decltype(&curl_easy_init) easy_init = nullptr;
  decltype(&curl_easy_perform) easy_perform = nullptr;
  decltype(&curl_easy_reset) easy_reset = nullptr;
  decltype(&curl_easy_setopt) easy_setopt = nullptr;
  decltype(&curl_easy_strerror) easy_strerror = nullptr;
  decltype(&curl_free) free = nullptr;
  decltype(&curl_slist_append) slist_append = nullptr;
  decltype(&curl_slist_free_all) slist_free_all = nullptr;
  decltype(&curl_url) url = nullptr;
  decltype(&curl_url_cleanup) url_cleanup = nullptr;
  decltype(&curl_url_get) url_get = nullptr;
  decltype(&curl_url_set) url_set = nullptr;
};

// An error if it is not installed. Any thread may call it, any number of times.
Status OpenLibcurl();
// Only after OpenLibcurl has succeeded.
const Libcurl& Curl();

}  // namespace gpuplan
