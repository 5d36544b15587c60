#include "tools/cli/usage_report.h"

#include <cmath>

#include "absl/strings/str_format.h"

namespace npukit {
namespace {

double Ratio(double amount, double total) { return total > 0 ? amount / total : 0; }

double PerStep(const GenerationUsage& usage, double seconds) {
  return Ratio(seconds, static_cast<double>(usage.decode_steps));
}

double Utilization(const Usage& usage, const std::string& counter) {
  return Ratio(usage.counter(counter), usage.counter("peak_" + counter));
}

Json UtilizationJson(const Usage& usage) {
  return Json::Object(
      {{"matrix", Utilization(usage, "matrix_flops")}, {"dram", Utilization(usage, "dram_bytes")}});
}

std::string Times(double prefill_seconds, double step_seconds) {
  std::string text = absl::StrFormat("time to first token %.2f ms", prefill_seconds * 1e3);
  if (step_seconds > 0) absl::StrAppendFormat(&text, ", %.1f tokens/s", 1 / step_seconds);
  return text;
}

std::string UtilizationText(const char* phase, const Usage& usage) {
  return absl::StrFormat("%s matrix %.1f%%, DRAM %.1f%%", phase,
                         100 * Utilization(usage, "matrix_flops"),
                         100 * Utilization(usage, "dram_bytes"));
}

}  // namespace

Json SimulatedJson(const GenerationUsage& usage) {
  Usage total = usage.prefill;
  total += usage.decode;
  return Json::Object(
      {{"cycles", std::llround(total.counter("cycles"))},
       {"seconds", total.counter("seconds")},
       {"prefill_seconds", usage.prefill.counter("seconds")},
       {"decode_seconds_per_token", PerStep(usage, usage.decode.counter("seconds"))},
       {"prefill_utilization", UtilizationJson(usage.prefill)},
       {"decode_utilization", UtilizationJson(usage.decode)}});
}

Json HostJson(const GenerationUsage& usage) {
  return Json::Object({{"prefill_seconds", usage.prefill.host_seconds},
                       {"decode_seconds_per_token", PerStep(usage, usage.decode.host_seconds)}});
}

std::string SimulatedSummary(const GenerationUsage& usage, const std::string& device) {
  if (usage.prefill.counter("seconds") == 0) return "";
  return absl::StrFormat(
      "simulated on %s: %s\nutilisation: %s%s\n", device,
      Times(usage.prefill.counter("seconds"), PerStep(usage, usage.decode.counter("seconds"))),
      UtilizationText("prefill", usage.prefill),
      usage.decode_steps > 0 ? UtilizationText("; decode", usage.decode) : "");
}

std::string ForwardSummary(const Usage& usage, const std::string& device) {
  if (usage.counter("seconds") == 0) return "";
  return absl::StrFormat(
      "simulated on %s: %.0f cycles, %.3f us\nutilisation: matrix %.1f%%, DRAM %.1f%%\n", device,
      usage.counter("cycles"), usage.counter("seconds") * 1e6,
      100 * Utilization(usage, "matrix_flops"), 100 * Utilization(usage, "dram_bytes"));
}

std::string HostSummary(const GenerationUsage& usage) {
  return absl::StrFormat("on this host: %s\n", Times(usage.prefill.host_seconds,
                                                     PerStep(usage, usage.decode.host_seconds)));
}

}  // namespace npukit
