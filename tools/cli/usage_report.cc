#include "tools/cli/usage_report.h"

#include <algorithm>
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

double PerPrompt(const GenerationUsage& usage, double seconds) {
  return seconds / static_cast<double>(std::max<int64_t>(usage.prompts, 1));
}

std::string Times(const GenerationUsage& usage, double prefill_seconds, double decode_seconds) {
  const bool batch = usage.prompts > 1 && usage.decoded_tokens != usage.decode_steps;
  std::string text =
      absl::StrFormat("time to first token %.2f ms%s", PerPrompt(usage, prefill_seconds) * 1e3,
                      usage.prompts > 1 ? " for one prompt alone" : "");
  if (decode_seconds == 0) return text;
  absl::StrAppendFormat(&text, ", %.1f tokens/s", usage.decode_steps / decode_seconds);
  if (batch) {
    absl::StrAppendFormat(&text, " for each sequence and %.1f for all, %.3g at a time",
                          usage.decoded_tokens / decode_seconds,
                          PerStep(usage, usage.decoded_tokens));
  }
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
       {"prompts", usage.prompts},
       {"prefill_seconds_per_prompt", PerPrompt(usage, usage.prefill.counter("seconds"))},
       {"tokens_per_second_per_sequence",
        Ratio(usage.decode_steps, usage.decode.counter("seconds"))},
       {"tokens_per_second_total", Ratio(usage.decoded_tokens, usage.decode.counter("seconds"))},
       {"sequences_per_decode_step", PerStep(usage, usage.decoded_tokens)},
       {"dram_bytes_per_decode_step", PerStep(usage, usage.decode.counter("dram_bytes"))},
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
      Times(usage, usage.prefill.counter("seconds"), usage.decode.counter("seconds")),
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
  return absl::StrFormat("on this host: %s\n",
                         Times(usage, usage.prefill.host_seconds, usage.decode.host_seconds));
}

}  // namespace npukit
