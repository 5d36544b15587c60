// For a model that serves one request at a time.
#ifndef NPUKIT_TOOLS_SERVER_TURN_TAKING_H_
#define NPUKIT_TOOLS_SERVER_TURN_TAKING_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/status.h"
#include "tools/server/http.h"
#include "tools/server/service.h"

namespace npukit::server {

// `answer` also sets the seconds that the device took.
inline Service ServeInTurn(
    const std::string& path, bool pace,
    std::function<absl::StatusOr<HttpResponse>(const HttpRequest&, double& seconds)> answer) {
  struct State {
    std::mutex turn;
    std::atomic<double> requests = 0;
    std::atomic<double> seconds = 0;
  };
  const auto state = std::make_shared<State>();
  const Handler handler = [state, pace, answer = std::move(answer)](
                              const HttpRequest& request) -> absl::StatusOr<HttpResponse> {
    const std::scoped_lock lock(state->turn);
    if (request.has_hung_up()) return absl::CancelledError("the client hung up");
    const auto start = std::chrono::steady_clock::now();
    double seconds = 0;
    NPUKIT_ASSIGN_OR_RETURN(HttpResponse response, answer(request, seconds));
    if (pace) std::this_thread::sleep_until(start + std::chrono::duration<double>(seconds));
    state->requests += 1;
    state->seconds += seconds;
    return response;
  };
  return {.posts = {{path, handler}}, .metrics = [state] {
            return std::vector<Metric>{
                {"requests_total", "Requests that were answered.", state->requests},
                {"device_seconds_total", "The device's own clock.", state->seconds}};
          }};
}

// A JSON reply, with the simulated time if the device reports one.
inline HttpResponse WithSimulatedTime(Json json, double seconds) {
  if (seconds > 0) json.Set("simulated", Json::Object({{"e2el_ms", seconds * 1e3}}));
  return HttpResponse::Of(json);
}

}  // namespace npukit::server

#endif  // NPUKIT_TOOLS_SERVER_TURN_TAKING_H_
