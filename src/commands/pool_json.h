#pragma once

#include "analysis/pool_census.h"
#include "formats/json/json.h"

namespace gpuplan {

// The fields with which a pool begins in every result.
inline Json::Object PoolFields(const PoolCensus& census) {
  return {{"cluster", census.cluster},
          {"name", census.pool.name},
          {"model", Json::OrNull(census.pool.model)},
          {"mode", NameOf(census.pool.mode)},
          {"unit", NameOf(UnitOf(census.pool.mode))},
          {"total", census.units}};
}

}  // namespace gpuplan
