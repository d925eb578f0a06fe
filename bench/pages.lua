-- For wrk: pages of 100 GPUs, at random offsets, under a mix of filters and orders.
-- Each filter comes with a number of pages that it fills.
local filters = {
  { "state=idle", 30 }, { "state=running", 250 }, { "state=free", 70 }, { "gpuModel=H100", 130 },
  { "gpuModel=A100&state=running", 90 }, { "type=FULL&gpuModel=L40S", 130 }, { "team=team-7", 1 },
  { "namespace=team-12", 1 }, { "search=node-42", 8 }, { "search=service-1", 35 },
}
local orders = { "", "&sort=-utilization", "&sort=workload", "&sort=node" }

-- With the argument "unique", each request is a search that the server no longer remembers, as when many people type.
local unique = false
local count = 0

function init(args)
  unique = args[1] == "unique"
  math.randomseed(1)
end

function request()
  count = count + 1
  local filter = filters[math.random(#filters)]
  local query = filter[1] .. orders[math.random(#orders)] .. "&offset=" .. 100 * math.random(0, filter[2] - 1)
  if unique then
    query = "search=node-" .. count % 499 + 1
  end
  return wrk.format("GET", "/api/v1/inventory?limit=100&" .. query, { ["Accept-Encoding"] = "gzip" })
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  io.write(string.format("RESULT %f %d %d\n", latency:percentile(99) / 1000, summary.requests, failed))
end
