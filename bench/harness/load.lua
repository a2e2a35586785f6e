-- For wrk: sends the bytes in the file named by the first argument, and prints the totals as JSON.
-- The second is how many milliseconds a connection waits before each request.
local bytes

function init(args)
  bytes = io.open(args[1], "rb"):read("*a")
  local pause = tonumber(args[2] or 0)
  if pause > 0 then
    delay = function() return pause end
  end
end

function request()
  return bytes
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('{"requests":%d,"bytes":%d,"micros":%d,"errors":%d,"p99Micros":%d}\n',
    summary.requests, summary.bytes, summary.duration,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout, latency:percentile(99)))
end
