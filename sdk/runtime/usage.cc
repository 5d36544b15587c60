#include "sdk/runtime/usage.h"

namespace npukit {

Usage& Usage::operator+=(const Usage& other) {
  host_seconds += other.host_seconds;
  for (const auto& [name, value] : other.device) device[name] += value;
  return *this;
}

GenerationUsage& GenerationUsage::operator+=(const GenerationUsage& other) {
  prefill += other.prefill;
  decode += other.decode;
  decode_steps += other.decode_steps;
  prompts += other.prompts;
  decoded_tokens += other.decoded_tokens;
  return *this;
}

double Usage::counter(std::string_view name) const {
  const auto found = device.find(name);
  return found == device.end() ? 0 : found->second;
}

UsageMeter::UsageMeter(const Device& device, Usage& total)
    : device_(device),
      total_(total),
      before_(device.ReadCounters()),
      start_(std::chrono::steady_clock::now()) {}

UsageMeter::~UsageMeter() {
  total_.host_seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  for (const auto& [name, value] : device_.ReadCounters())
    total_.device[name] += value - before_[name];
}

}  // namespace npukit
