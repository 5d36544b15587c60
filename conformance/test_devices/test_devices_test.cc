// A quick subset of measure_rates: each device meets only the cases that concern it.
#include <algorithm>
#include <tuple>

#include "conformance/certification/certify.h"
#include "conformance/certification/diagnosis.h"
#include "conformance/judge/departure.h"
#include "conformance/reference/testing.h"
#include "conformance/test_devices/device_of.h"
#include "conformance/test_devices/variant.h"
#include "sdk/base/testing.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {
namespace {

// The first case that fails; one that was not run if none does.
CaseResult FirstFailure(const Variant& variant, const std::string& filter,
                        const std::string& numerics = "") {
  const absl::StatusOr<Results> results =
      Certify(DeviceOf(variant, numerics), Reference(), MakeScratchDirectory(),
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

TEST(TestDevicesTest, FaultsOfDeploymentFail) {
  const std::pair<std::string_view, const char*> examples[] = {
      {"weights_dropped_past_a_limit", "huge/linear"},
      {"span_cut_to_128k_keys", "size/paged_attention/keys/past_131072*"},
      {"head_cut_at_512", "size/attention/depth/576"},
      {"slots_in_18_bits", "size/kv_write/spare_blocks/131072"},
      {"products_saturate_as_fp16", "values/matmul"},
      {"binding_table_holds_1024_parameters", "size/graph"},
      {"executables_never_freed", "soak/executables"},
      {"recycled_buffers_keep_a_list_link", "soak/buffers/small"},
      {"block_generation_wraps", "soak/executions/required"},
      {"runs_past_its_limit", "size/attention/depth/256"},
      {"refuses_an_undeclared_limit", "size/attention/depth/256"},
      {"refusal_names_no_limit", "size/attention/depth/256"},
      {"coarser_than_declared", "op/linear"},
      {"submissions_reordered", "abi/events"},
      {"read_overtakes_submission", "abi/events"},
      {"write_overtakes_submission", "abi/events"},
      {"execute_replays_into_the_outputs_it_recorded", "abi/reuse/bindings"},
      {"destroy_unmaps_code_that_another_load_shares", "abi/reuse/twins"},
      {"rope_table_drifts_by_recurrence", "abi/reuse/positions"},
      {"all_gather_joins_a_second_board_in_ring_order", "size/all_gather/chips"},
      {"planner_frees_values_with_distant_readers", "size/graph"},
      {"transposes_compose_backwards", "drawn/graph"},
      {"never_lost", "abi/device_loss"},
      {"no_memory_in_use", "abi/memory_in_use"},
  };
  for (const auto& [name, filter] : examples) {
    EXPECT_EQ(FirstFailure(VariantNamed(name).value_or(Variant()), filter).outcome, Outcome::kFail)
        << name;
  }
}

TEST(TestDevicesTest, TheCoarsestNumericsExcuseNoFaultOfLogic) {
  const std::pair<std::string_view, const char*> examples[] = {
      {"paged_mask_leaks_one_token", "pairs/paged_attention"},
      {"position_skipped_at_chunk_edge", "op/rope_table"},
      {"ignored_block_table", "pairs/paged_attention"},
      {"split_k_drops_its_remainder", "size/linear/depth"},
      {"head_cut_at_512", "size/attention/depth"},
      {"span_cut_to_128k_keys", "size/paged_attention/keys/past_131072*"},
  };
  for (const auto& [name, filter] : examples) {
    EXPECT_EQ(
        FirstFailure(VariantNamed(name).value_or(Variant()), filter, Numerics::Coarsest()).outcome,
        Outcome::kFail)
        << name;
  }
}

TEST(TestDevicesTest, RunningAgainTellsTheCause) {
  const std::tuple<std::string_view, const char*, std::string_view> examples[] = {
      {"softmax_glitches", "op/softmax/ragged", kTransient},
      {"epsilon_serialized_in_four_decimals", "op/rms_norm/small_activations", kSerializer},
      {"first_spans_are_kept", "op/attention/grouped,pairs/attention", kStaleState},
      {"linear_sums_in_16_bits", "op/linear/deep", kPrecision},
      {"dropped_tail_of_k", "op/linear/deep", kLogic},
      {"scale_lost_in_fusion", "drawn/graph/matrix*", kFusion},
      {"stale_kv_in_reused_slot", "state/slot_reuse", kLogic},
  };
  for (const auto& [name, filter, cause] : examples) {
    EXPECT_EQ(FirstFailure(VariantNamed(name).value_or(Variant()), filter)
                  .diagnosis.value_or(Diagnosis{})
                  .cause,
              cause)
        << name;
  }
}

TEST(TestDevicesTest, ADeviceThatKeepsItsLimitsPasses) {
  ASSERT_OK_AND_ASSIGN(
      const Results results,
      Certify(
          DeviceOf(VariantNamed("deferred_and_limited").value_or(Variant())), Reference(),
          MakeScratchDirectory(),
          {.filter = "abi,size/attention/depth,size/gather/table_rows,*/buffer,huge/kv_write"}));
  EXPECT_EQ(results.Count(Outcome::kFail), 0);
  const Json summary = results.Summary();
  EXPECT_EQ(summary["sizes"]["head_size"], Json(64));
  EXPECT_EQ(summary["sizes"]["table_rows"], Json(4095));
  EXPECT_EQ(summary["sizes"]["buffer_bytes"], Json(1 << 24));
  EXPECT_GT(summary["refusals"]["head_size"].as_int(), 0);
}

// The sums of a convolution, truncated in fp32, are legal, and err all one way.
TEST(TestDevicesTest, ATruncatingDeviceFailsVisionOnlyInSuite1) {
  for (const int64_t suite : {1, 2}) {
    ASSERT_OK_AND_ASSIGN(const Results results,
                         Certify(DeviceOf(VariantNamed("truncating_sums").value_or(Variant())),
                                 Reference(), MakeScratchDirectory(),
                                 {.suite = suite,
                                  .precisions = {"fp32"},
                                  .filter = "*/resnet*",
                                  .stop_at_failure = true}));
    EXPECT_EQ(results.Count(Outcome::kFail), suite == 1);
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
    const Variant variant = VariantNamed(name).value_or(Variant());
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
      return entry.test->run_plainly(on, entry.TrialFor(0));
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
