// The devices that measure the suite: legal ones that must pass, and faulty ones that must fail.
// All are one library, and its setting `variant` chooses among them.
#ifndef NPUKIT_CONFORMANCE_TEST_DEVICES_VARIANT_H_
#define NPUKIT_CONFORMANCE_TEST_DEVICES_VARIANT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sdk/device/npukit_device.h"
#include "sdk/ir/graph.h"
#include "sdk/tensor/tensor.h"

namespace npukit::conformance {

enum class SumOrder : uint8_t {
  kForward,
  kBackward,
  kPairwise,
  kSplitK,      // Sixteen interleaved partial sums.
  kTruncating,  // The fp32 accumulator rounds towards zero, as some matrix units do.
  kSixteenBit,  // Not legal.
};

// How the kernels compute. The defaults are legal.
struct Arithmetic {
  SumOrder order = SumOrder::kForward;

  // Keeps intermediate values in fp32.
  bool fused = false;

  // Attention takes this many keys at a time, with a running softmax. 0 takes them all.
  int64_t key_tile = 0;

  // Rounds probabilities and dequantized weights, as docs/ops.md allows.
  bool inner_rounding = false;

  // The rest are faults that lie inside a kernel.
  bool skips_rescaling = false;
  bool multiplies_by_mask = false;
  bool divides_by_empty_sum = false;
  bool clamps_ring = false;
  bool wraps_lines = false;
  bool samples_centres = false;
};

// A node as it runs on one chip.
struct Step {
  Node node;

  // Private copies, with floats as f32. An absent operand has no elements. A collective has one
  // operand for each chip.
  std::vector<Tensor> in;

  // The declared type of the first operand.
  DType first_type = DType::kF32;

  Arithmetic arithmetic;

  // Not yet rounded.
  Tensor out;

  // The graph that the node is part of, for a fault that depends on its neighbours.
  const Graph* graph = nullptr;

  // How many executions came before this one: of the executable, and on the whole device.
  int64_t execution = 0;
  int64_t device_execution = 0;

  // Whether the executable came from `load`.
  bool reloaded = false;

  // Empty at first. What a fault leaves here is there for the node's next execution, or for the
  // next node of any executable of the device.
  std::vector<Tensor>* kept = nullptr;
  std::vector<Tensor>* kept_on_device = nullptr;
};

enum class Misconduct : uint8_t {
  kNone,
  kOverrunsOutput,
  kChangesInput,
  kLeavesBuffersDirty,
  kAcceptsUnknownOptions,
  kLacksClaimedFeature,
  kDependsOnThreads,
  kCrashes,
  kExits,
  kHangs,
};

// What it takes for a fault to show.
enum class Needs : uint8_t { kNothing, kSize, kTime, kReload, kFp16 };

struct Variant {
  std::string_view name;

  // For a numerical fault: the op that has it, and what it does before and after the kernel.
  std::optional<Op> op;
  void (*before)(Step& step) = nullptr;
  void (*after)(Step& step) = nullptr;

  Misconduct misconduct = Misconduct::kNone;
  Arithmetic arithmetic;

  Needs needs = Needs::kNothing;

  // Whether the fault is one of rounding, which a coarse enough declaration would excuse.
  bool is_rounding = false;

  // Changes a graph as it is compiled or loaded, though not its parameters' or outputs' types.
  // `earlier` has the device's earlier graphs, the last one last.
  void (*on_compile)(Graph& graph, std::span<const Graph> earlier) = nullptr;
  void (*on_load)(Graph& graph) = nullptr;

  // Replaces functions of the ABI. They may call those of SoundApi().
  void (*patch)(NpukitDeviceApi& api) = nullptr;

  // What the device declares.
  std::string_view limits;
  std::string_view numerics;
};

// The table of the test devices, without any patch.
const NpukitDeviceApi& SoundApi();

std::span<const Variant> LegalVariants();

// Faults that suite 1 shows.
std::span<const Variant> SmallFaults();

// Faults that need size, time or a reload, and faults of declarations and of the optional ABI.
std::span<const Variant> DeploymentFaults();

// Sets of faults that were written from the public documents alone, without the cases in view.
std::span<const Variant> FirstBlindFaults();
std::span<const Variant> SecondBlindFaults();
std::span<const Variant> ThirdBlindFaults();

// All of those.
std::vector<Variant> FaultyVariants();

std::optional<Variant> VariantNamed(std::string_view name);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_TEST_DEVICES_VARIANT_H_
