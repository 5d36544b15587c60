#include "conformance/test_devices/deferred.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "conformance/test_devices/variant.h"

namespace npukit::conformance {

namespace {

struct Work {
  NpukitExecutable* executable;
  std::vector<NpukitBuffer*> parameters;
  std::vector<NpukitBuffer*> outputs;
};

struct Queue {
  std::mutex mutex;
  std::vector<Work> waiting;
};

Queue& TheQueue() {
  static auto* const queue = new Queue;
  return *queue;
}

template <bool kReversed>
void Drain() {
  const std::scoped_lock lock(TheQueue().mutex);
  std::vector<Work> waiting = std::exchange(TheQueue().waiting, {});
  if (kReversed) std::ranges::reverse(waiting);
  for (const auto& [executable, parameters, outputs] : waiting) {
    const NpukitExecuteArgs args{sizeof(args), parameters.data(), parameters.size(), outputs.data(),
                                 outputs.size()};
    NpukitError error{sizeof(error)};
    SoundApi().execute(executable, &args, &error);
  }
}

template <bool kReversed, auto kFunction>
void DrainBeforeOne(NpukitDeviceApi& api) {
  api.*kFunction = [](auto... args) {
    Drain<kReversed>();
    return (SoundApi().*kFunction)(args...);
  };
}

template <bool kReversed, auto... kFunctions>
void DrainBefore(NpukitDeviceApi& api) {
  (DrainBeforeOne<kReversed, kFunctions>(api), ...);
}

template <bool kReversed>
void Defer(NpukitDeviceApi& api) {
  using Api = NpukitDeviceApi;
  DrainBefore<kReversed, &Api::buffer_write, &Api::buffer_read, &Api::buffer_copy,
              &Api::buffer_destroy, &Api::executable_destroy, &Api::execute>(api);
  api.submit = [](NpukitExecutable* executable, const NpukitExecuteArgs* args, NpukitEvent** event,
                  NpukitError* error) -> NpukitStatus {
    // The suite's only wrong arguments are too few.
    if (args->num_parameters == 0) return SoundApi().execute(executable, args, error);
    const std::scoped_lock lock(TheQueue().mutex);
    TheQueue().waiting.push_back({executable,
                                  {args->parameters, args->parameters + args->num_parameters},
                                  {args->outputs, args->outputs + args->num_outputs}});
    *event = reinterpret_cast<NpukitEvent*>(&TheQueue());
    return NPUKIT_OK;
  };
  // The work goes on only when it is asked about, and the first answer is that it has not ended.
  api.event_done = [](NpukitEvent*) -> int32_t {
    const bool done = TheQueue().waiting.empty();
    Drain<kReversed>();
    return done;
  };
  api.event_wait = [](NpukitEvent*, NpukitError*) -> NpukitStatus {
    Drain<kReversed>();
    return NPUKIT_OK;
  };
  api.event_destroy = [](NpukitEvent*) {};
}

}  // namespace

void DeferSubmissions(NpukitDeviceApi& api) { Defer<false>(api); }
void DeferAndReorder(NpukitDeviceApi& api) { Defer<true>(api); }

}  // namespace npukit::conformance
