// The time that generation took. Public API.
#ifndef NPUKIT_SDK_RUNTIME_USAGE_H_
#define NPUKIT_SDK_RUNTIME_USAGE_H_

#include <chrono>
#include <cstdint>

#include "sdk/device/device.h"

namespace npukit {

struct Usage {
  Usage& operator+=(const Usage& other);

  // Missing counters read as 0.
  double counter(std::string_view name) const;

  double host_seconds = 0;

  // By how much each of the device's counters rose.
  Counters device;
};

struct GenerationUsage {
  GenerationUsage& operator+=(const GenerationUsage& other);

  // Running encoders, vision towers and prompts.
  Usage prefill;
  Usage decode;
  int64_t decode_steps = 0;

  // The prompts that were prefilled, and the tokens that decode steps gave all their requests.
  int64_t prompts = 0;
  int64_t decoded_tokens = 0;
};

// Adds to `total` the host time that passes, and the rise in the device's counters, between its
// construction and its destruction.
class UsageMeter {
 public:
  UsageMeter(const Device& device, Usage& total);
  UsageMeter(const UsageMeter&) = delete;
  UsageMeter& operator=(const UsageMeter&) = delete;
  ~UsageMeter();

 private:
  const Device& device_;
  Usage& total_;
  Counters before_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_USAGE_H_
