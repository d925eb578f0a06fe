#pragma once

#include <cstdlib>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

// Property tests draw the same cases on every run, unless RC_PARAMS says otherwise.
inline const int kRapidCheckSeeded = setenv("RC_PARAMS", "seed=1 max_success=200", 0);
