// A quick subset of measure_rates: each device meets only the cases that concern it.
#include <algorithm>

#include "conformance/certification/certify.h"
#include "conformance/judge/departure.h"
#include "conformance/reference/testing.h"
#include "conformance/test_devices/device_of.h"
#include "conformance/test_devices/variant.h"
#include "sdk/base/testing.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {
namespace {

// The first case that fails; one that was not run if none does.
CaseResult FirstFailure(const Variant& variant, const std::string& filter) {
  const absl::StatusOr<Results> results =
      Certify(DeviceOf(variant), Reference(), MakeScratchDirectory(),
              {.filter = filter, .stop_at_failure = true});
  EXPECT_OK(results);
  const auto found = std::ranges::find(results->cases, Outcome::kFail, &CaseResult::outcome);
  return found == results->cases.end() ? CaseResult() : *found;
}

TEST(TestDevicesTest, EveryFaultFails) {
  for (const Variant& variant : SmallFaults()) {
    SCOPED_TRACE(variant.name);
    // certify_test waits out the hang.
    if (variant.misconduct == Misconduct::kHangs) continue;
    const std::string filter =
        variant.op ? absl::StrCat("op/", NameOf(*variant.op))
                   : "abi/*zeros,abi/*option,op/softmax,op/all_reduce,state/determinism";
    EXPECT_EQ(FirstFailure(variant, filter).outcome, Outcome::kFail);
  }
}

TEST(TestDevicesTest, TheSearchNamesTheFaultyOp) {
  const std::pair<std::string_view, const char*> examples[] = {
      {"stale_kv_in_reused_slot", "state/slot_reuse"},
      {"window_off_by_one", "model/decoder/mistral"},
      {"position_skipped_at_chunk_edge", "model/decoder/llama"},
      {"causal_image_tokens", "model/gemma3"},
      {"swapped_nibbles", "model/decoder/llama_w4a16"},
      {"wrong_adapter", "model/decoder/llama_lora"},
      {"all_reduce_misses_a_chip", "model/decoder/llama_two_chips"},
      {"ignored_attention_bias", "model/seq2seq/t5"},
  };
  for (const auto& [name, filter] : examples) {
    const Variant variant = *VariantNamed(name);
    EXPECT_EQ(FirstFailure(variant, filter).diagnosis.value_or(Diagnosis{}).op, NameOf(*variant.op))
        << name;
  }
}

TEST(TestDevicesTest, TheSearchBlamesNoOpOfALegalDevice) {
  const Variant& legal = *std::ranges::find(LegalVariants(), "inner_rounding", &Variant::name);
  ASSERT_OK_AND_ASSIGN(const Plugin device, DeviceOf(legal).load());
  ASSERT_OK_AND_ASSIGN(const auto models, FindSuite(kNewestSuite)
                                              .value()
                                              ->List(std::vector<std::string>{"fp16"},
                                                     "*/t5,*/whisper,*/gemma3,*/llama_w4a16"));
  for (const SuiteEntry& entry : models) {
    const Workload workload = [&](const Plugin& on) {
      return entry.test->run(on, entry.TrialFor(0));
    };
    ASSERT_OK_AND_ASSIGN(const auto departure, FindDeparture(device, Reference(), workload));
    EXPECT_EQ(departure.value_or(Departure{}).failure, "") << entry.name;
  }
}

TEST(TestDevicesTest, NoLegalDeviceFails) {
  for (const Variant& variant : LegalVariants()) {
    const CaseResult failure =
        FirstFailure(variant, "op/*/deep*,op/*/long,op/*/w4*,op/*/flash*,state/chunking,*/qwen3");
    EXPECT_EQ(failure.judgement.failure, "") << variant.name << ", " << failure.name;
  }
}

}  // namespace

}  // namespace npukit::conformance
