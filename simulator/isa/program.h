// The tile ISA.
//
// A program is a list of kernels. Each core's sequencer runs a kernel's scalar instructions, with
// the core's number in a register, and issues commands to the core's queues. A queue starts its
// commands in order and queues run side by side, held back only by the waits that the program
// states. Commands work on tiles in the core's scratchpad, and DMA alone reaches other memory.
#ifndef NPUKIT_SIMULATOR_ISA_PROGRAM_H_
#define NPUKIT_SIMULATOR_ISA_PROGRAM_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/ir/ops.h"
#include "sdk/ir/window.h"
#include "sdk/quant/quantized_type.h"
#include "sdk/tensor/dtype.h"

namespace npukit::sim {

constexpr int64_t CeilDiv(int64_t value, int64_t step) { return (value + step - 1) / step; }
constexpr int64_t RoundUp(int64_t value, int64_t step) { return CeilDiv(value, step) * step; }

// Of tiles and of values in memory, in bytes.
inline constexpr int64_t kAlignment = 64;

// Weights have a DMA queue of their own, so that they stream while activations are awaited.
enum Queue : uint8_t { kPrefetch, kLoad, kStore, kMatrix, kVector, kLink };
inline constexpr int kQueues = 6;
std::string_view NameOf(Queue queue);

// ---- Memory outside the core ----

enum class Space : uint8_t {
  kNone,
  kBuffer,  // A parameter or an output, in DRAM.
  kArena,   // Intermediate values in DRAM.
  kShared,  // On the chip.
};

// Where one value lies.
struct Region {
  Space space = Space::kNone;
  int32_t buffer = 0;  // Parameters count first, then outputs.
  int64_t offset = 0;
  int64_t bytes = 0;
  DType dtype = DType::kF32;
  bool constant = false;

  // Whether it holds an op's unfinished f32 values, which a chip's numerics do not round.
  bool scratch = false;

  bool present() const { return space != Space::kNone; }
};

// Makes a load unfold an image. Tile row r is the window at place first_row + r, counting across,
// down and then through the batch. Tile column c is element origin + c of that window: its taps in
// the same order, each with `channels` elements from `offset`. Pixels lie `row_stride` apart.
struct Patches {
  struct Axis {
    WindowAxis window;
    int64_t places = 1;

    // The stride is a fraction with this denominator.
    int64_t divisor = 1;

    int64_t Pixel(int64_t place, int64_t tap) const { return window.Pixel(place, tap) / divisor; }
  };

  Axis down;
  Axis across;
  int64_t channels = 0;

  // Whether padding repeats the nearest pixel. Otherwise it is zeros.
  bool clamps = false;

  bool present() const { return channels > 0; }
};

// Maps the rows of a tile onto memory. Strides count elements. Tile row r is memory row
// i = first_row + r, or with a table, i = table[table_offset + i / run % wrap] * run + i % run.
// Row i starts at offset + i / block_rows * block_stride + i % block_rows * row_stride.
struct Access {
  Region region;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
  int64_t block_rows = kMaxElements;
  int64_t block_stride = 0;

  // A row outside 0 <= i < row_limit loads as zeros and is not stored.
  Region table;
  int64_t run = 1;
  int64_t wrap = kMaxElements;
  int64_t row_limit = 0;

  Patches patches;
};

// ---- Tiles ----

// A ring of equal slots in the scratchpad. Commands name the ring and mean its current slot.
struct TileRing {
  std::string_view name;
  DType dtype = DType::kF32;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t slots = 2;
  int64_t offset = 0;  // From the kernel's base.

  int64_t slot_bytes() const { return RoundUp(rows * columns * SizeOf(dtype), kAlignment); }
};

struct TileOperand {
  int16_t ring = -1;

  // Whether the command waits on the slot's semaphores: for its last writer, and if it writes the
  // slot, also for its readers.
  bool wait = true;

  bool present() const { return ring >= 0; }
};

// ---- Commands ----

// t0 to t5 are a command's tiles, and those in brackets may be absent. Computed tiles are f32.
enum class Opcode : uint8_t {
  kLoad,      // t0 = memory
  kStore,     // memory = t0, rounded to the memory's type
  kStage,     // target = memory, as `columns` elements that bypass the core
  kLinkLoad,  // t0 = the memory of the chip whose number is `origin` more than this one's

  // t0 = the sum of that memory over all chips. This chip's part has `depth` rows that are not
  // zeros [as the routes t1 tell].
  kLinkReduce,

  // t0 = t1 x t2, plus t0 if `accumulate`. The terms are those from `origin` on the summed axis.
  // With scales t3 [and zero points t4], t2 holds codes, from row `first_row` of a block. With
  // spans t5, a row sums only over its span.
  kMatmul,

  // The command's routine, on each row of its tiles.
  kVector,
};

// How often each kind of vector instruction runs for one element.
struct InstructionMix {
  int arithmetic = 0;
  int transcendental = 0;
  int reduce = 0;
  int moment = 0;
  int shuffle = 0;
};

// The types of fewer than 16 bits that the operands of a product hold.
struct NarrowTypes {
  enum class Type : uint8_t { kNone, kInt8, kFp8, kFp4 };

  Type first = Type::kNone;
  Type second = Type::kNone;
};

// Time that a command takes beyond the work that it does. It changes no value.
struct Padding {
  // The command is timed as if its sizes were rounded up to multiples of these.
  int32_t rows = 1;
  int32_t columns = 1;
  int32_t depth = 1;

  // If not 0, each run of this much of a matmul's depth is padded to the array's rows.
  int32_t tap = 0;

  float cycles = 0;
};

// What one phase of a collective asks of a chip's links.
struct LinkUse {
  // For each byte of the tile: the bytes that the chip sends, and the cycles that this takes.
  double bytes = 0;
  double cycles = 0;

  double latency = 0;
};

struct Command;
class VectorRow;

// A short program for the vector unit, such as a softmax: its cost and its values together. Each is
// defined in simulator/codegen/ops, beside the ops that use it.
struct VectorRoutine {
  struct Tiles {
    // The first this many are written.
    int written = 1;

    // The tile that has the command's rows and columns.
    int extent = 0;

    // Whether all rows add to one row, so that one host thread must take them all.
    bool sums_rows = false;
  };

  // There is no default cost, so a routine without one does not compile.
  consteval VectorRoutine(std::string_view name, InstructionMix (&cost)(const Command&),
                          void (&run)(const VectorRow&), Tiles tiles = {1, 0, false})
      : name(name), cost(cost), run(run), tiles(tiles) {}

  std::string_view name;
  InstructionMix (&cost)(const Command&);
  void (&run)(const VectorRow&);
  Tiles tiles;
};

// The cost of a routine that does not depend on its command.
template <InstructionMix kMix>
InstructionMix Fixed(const Command& command) {
  return kMix;
}

// The fields of a command that come from registers.
template <typename T>
struct Arguments {
  T rows = {};
  T columns = {};
  T depth = {};
  T offset = {};
  T first_row = {};
  T table_offset = {};
  T origin = {};
  T accumulate = {};

  template <typename Function>
  auto Map(Function f) const -> Arguments<decltype(f(rows))> {
    return {f(rows),      f(columns),      f(depth),  f(offset),
            f(first_row), f(table_offset), f(origin), f(accumulate)};
  }
};

using Register = uint16_t;
inline constexpr Register kZeroRegister = 0;
inline constexpr Register kCoreRegister = 1;  // Counts from the kernel's first core.
inline constexpr Register kChipRegister = 2;

inline constexpr int kMaxTiles = 6;
inline constexpr int kSpansTile = 5;

struct Command {
  Opcode opcode = Opcode::kVector;
  const VectorRoutine* routine = nullptr;
  std::array<TileOperand, kMaxTiles> tiles = {};
  Access memory;
  Region target;

  Activation activation = Activation::kNone;
  std::optional<UnaryFunction> function;
  float scale = 1;
  float shift = 0;
  float softcap = 0;

  bool transposed = false;                 // Whether t2 of a matmul is [columns, depth].
  DType precision = DType::kF32;           // The type at whose rate the array multiplies.
  NarrowTypes narrow;                      // If the chip has their rate, it applies instead.
  const ElementFormat* element = nullptr;  // Of the codes, if t2 of a matmul holds codes.
  int64_t whole_depth = 0;                 // Of the sum that a matmul is one step of.
  int64_t block_rows = 1;                  // Rows of codes to a row of scales.
  int64_t group = 1;  // Codes to a scale, rows to a span, or elements to a head or run.

  Padding padding;

  // Of a load. Cores that issue it at the same point of the kernel, with the same arguments, wait
  // for each other and share one read of memory.
  bool multicast = false;

  // Of a transfer on the link queue: its tile goes to the chips that add it up, and comes back.
  LinkUse scatter;
  LinkUse gather;

  Queue queue = kVector;
  Arguments<Register> arguments;

  bool is_transfer() const { return queue != kMatrix && queue != kVector; }

  // Written tiles come first.
  int written_tiles() const {
    if (opcode == Opcode::kStore || opcode == Opcode::kStage) return 0;
    return opcode == Opcode::kVector ? routine->tiles.written : 1;
  }

  // As a factor of a cost: 1 if the tile is present, and otherwise 0.
  int has(int tile) const { return tiles[tile].present() ? 1 : 0; }
};

// The name of its opcode, or of its routine.
std::string_view NameOf(const Command& command);

// ---- Scalar instructions ----

enum class ScalarOp : uint8_t {
  kAdd,  // result = a + b, and likewise the next five
  kSub,
  kMul,
  kDiv,
  kMod,
  kMin,
  kJumpUnlessLess,  // Go to instruction `result` unless a < b.
  kRotate,          // Ring `a` moves to its next slot.
  kIssue,           // Issue command `a`.

  // These read the spans that command `b` loads.
  kNextKey,  // result = the first key from a on that some span holds, or kMaxElements
  kEndKey,   // result = the end of the last span

  kReadIndex,    // result = element a of the row of i32 values that command `b` loads
  kCountRouted,  // result = how many rows that command `b` loads hold a value that is not negative
};

struct Instruction {
  ScalarOp op;
  uint16_t result = 0;
  uint16_t a = 0;
  uint16_t b = 0;
};

constexpr int64_t Evaluate(ScalarOp op, int64_t a, int64_t b) {
  switch (op) {
    case ScalarOp::kAdd:
      return a + b;
    case ScalarOp::kSub:
      return a - b;
    case ScalarOp::kMul:
      return a * b;
    case ScalarOp::kDiv:
      return a / b;
    case ScalarOp::kMod:
      return a % b;
    default:
      return std::min(a, b);
  }
}

// The keys with begin <= j < end.
struct KeySpan {
  int64_t begin = 0;
  int64_t end = 0;

  bool operator==(const KeySpan& other) const = default;
};

// Keeps any span inside its buffers.
struct SpanLimits {
  int64_t end = kMaxElements;
  int64_t length = kMaxElements;

  KeySpan Clamp(int64_t first, int64_t last) const {
    first = std::max<int64_t>(first, 0);
    return {first, std::min({last, end, first + length})};
  }
};

// ---- Kernels ----

struct Kernel {
  std::string label;    // The node's.
  std::string_view op;  // The node's, or "stage" or "output" for a copy that the compiler added.

  // It runs on `cores` cores from `first_core` on, wrapping around.
  int cores = 1;
  int first_core = 0;

  // Sync: a queue starts on this kernel once that many kernels have retired on every core.
  std::array<int32_t, kQueues> await = {};

  int64_t scratchpad_base = 0;
  int64_t scratchpad_bytes = 0;
  std::vector<TileRing> rings;

  std::vector<int64_t> registers;  // Their first values. One that is never written is a constant.
  std::vector<Instruction> code;
  std::vector<Command> commands;
  SpanLimits span_limits;

  // Whether it computes i32 values from nothing but other such values. Loop bounds may depend on
  // these, so they are computed even where only the time is wanted.
  bool computes_indices = false;

  // Whether it only moves elements, so that no numerics change their bits.
  bool keeps_bits = false;

  // Whether it sorts a router's choices by chip or by expert. Loop bounds depend on that too.
  bool groups_tokens = false;

  // If its work differs from chip to chip, which of the program's routings decides it.
  int routing = -1;
};

// The choices of one router, which decide the weights that move.
struct Routing {
  std::string label;
  Region experts;  // i32[tokens,choices]
  Region live;     // i32[tokens], or absent.
  int64_t tokens = 0;
  int64_t choices = 0;
  int64_t expert_count = 0;

  // If so, a device that computes no floats draws them instead.
  bool from_floats = false;

  // With expert parallelism, each chip's own numbers for `experts`, and -1 for another chip's.
  Region local;
};

struct Program {
  std::string name;
  int chips = 1;
  std::vector<Kernel> kernels;
  std::vector<Routing> routings;

  // What each chip needs.
  int64_t arena_bytes = 0;
  int64_t shared_bytes = 0;

  // Whether some i32 value, and so perhaps an address or a loop, is known only once the values have
  // run.
  bool floats_steer = false;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_ISA_PROGRAM_H_
