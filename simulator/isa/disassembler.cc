#include "simulator/isa/disassembler.h"

#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace npukit::sim {
namespace {

std::string Describe(const Region& region) {
  if (region.space == Space::kBuffer) return absl::StrCat("buffer", region.buffer);
  return absl::StrCat(region.space == Space::kArena ? "arena@" : "shared@", region.offset);
}

class KernelPrinter {
 public:
  explicit KernelPrinter(const Kernel& kernel)
      : kernel_(kernel), variable_(kernel.registers.size()) {
    for (const Instruction& instruction : kernel.code) {
      const bool writes = instruction.op <= ScalarOp::kMin || instruction.op >= ScalarOp::kNextKey;
      if (writes) variable_[instruction.result] = true;
    }
  }

  std::string Print(const Instruction& instruction) const {
    static constexpr std::array kSymbols = {" + ", " - ", " * ", " / ", " % ", " min "};
    const auto [op, result, a, b] = instruction;
    switch (op) {
      case ScalarOp::kJumpUnlessLess:
        if (a == b) return absl::StrCat("goto ", result);
        return absl::StrCat("if ", Name(a), " >= ", Name(b), " goto ", result);
      case ScalarOp::kRotate:
        return absl::StrCat("rotate ", RingName(a));
      case ScalarOp::kIssue:
        return Print(kernel_.commands[a]);
      case ScalarOp::kNextKey:
        return absl::StrCat(Name(result), " = first key in the spans from ", Name(a));
      case ScalarOp::kEndKey:
        return absl::StrCat(Name(result), " = end of the spans");
      case ScalarOp::kCountRouted:
        return absl::StrCat(Name(result), " = rows with a route");
      case ScalarOp::kReadIndex:
        return absl::StrCat(Name(result), " = ", RingName(kernel_.commands[b].tiles[0].ring), "[",
                            Name(a), "]");
      default:
        return absl::StrCat(Name(result), " = ", Name(a), kSymbols[static_cast<int>(op)], Name(b));
    }
  }

  std::string RingName(int ring) const { return absl::StrCat(kernel_.rings[ring].name, ring); }

 private:
  std::string Name(Register index) const {
    if (index == kCoreRegister) return "core";
    if (index == kChipRegister) return "chip";
    return variable_[index] ? absl::StrCat("r", index) : absl::StrCat(kernel_.registers[index]);
  }

  std::string Print(const Command& command) const {
    std::string text = absl::StrCat(NameOf(command.queue), ": ", NameOf(command));
    for (const TileOperand tile : command.tiles) {
      if (tile.present()) absl::StrAppend(&text, " ", RingName(tile.ring), tile.wait ? "" : "!");
    }
    const Arguments<Register>& arguments = command.arguments;
    absl::StrAppend(&text, " [", Name(arguments.rows), " x ", Name(arguments.columns), "]");
    const auto add = [&](std::string_view name, Register index) {
      if (index != kZeroRegister) absl::StrAppend(&text, " ", name, "=", Name(index));
    };
    if (const Access& memory = command.memory; memory.region.present()) {
      absl::StrAppend(&text, " ", Describe(memory.region), " strides=", memory.row_stride, ",",
                      memory.column_stride);
      if (memory.block_rows != kMaxElements) {
        absl::StrAppend(&text, " blocks=", memory.block_rows, ",", memory.block_stride);
      }
      if (memory.table.present()) absl::StrAppend(&text, " table=", Describe(memory.table));
      if (const Patches& patches = memory.patches; patches.present()) {
        absl::StrAppend(&text, " patches=", patches.down.window.taps, "x",
                        patches.across.window.taps, "x", patches.channels);
      }
    }
    if (command.target.present()) absl::StrAppend(&text, " to ", Describe(command.target));
    add("depth", arguments.depth);
    add("offset", arguments.offset);
    add("first_row", arguments.first_row);
    add("table_offset", arguments.table_offset);
    add("origin", arguments.origin);
    add("accumulate", arguments.accumulate);
    if (command.multicast) absl::StrAppend(&text, " multicast");
    if (command.activation != Activation::kNone) {
      absl::StrAppend(&text, " ", NameOf(command.activation));
    }
    if (command.function) absl::StrAppend(&text, " ", NameOf(*command.function));
    return text;
  }

  const Kernel& kernel_;
  std::vector<bool> variable_;
};

}  // namespace

std::string Disassemble(const Program& program) {
  std::string text =
      absl::StrFormat("program \"%s\": %d chips, arena %d B, shared memory %d B\n", program.name,
                      program.chips, program.arena_bytes, program.shared_bytes);
  for (size_t index = 0; index < program.kernels.size(); ++index) {
    const Kernel& kernel = program.kernels[index];
    const KernelPrinter printer(kernel);
    absl::StrAppendFormat(&text, "\nkernel %d: %s \"%s\" on %d cores from %d\n", index, kernel.op,
                          kernel.label, kernel.cores, kernel.first_core);
    for (int i = 0; i < std::ssize(kernel.rings); ++i) {
      const TileRing& ring = kernel.rings[i];
      absl::StrAppendFormat(&text, "  tile %s: %d x %s[%d,%d] at %d\n", printer.RingName(i),
                            ring.slots, NameOf(ring.dtype), ring.rows, ring.columns,
                            kernel.scratchpad_base + ring.offset);
    }
    for (int queue = 0; queue < kQueues; ++queue) {
      if (kernel.await[queue] == 0) continue;
      absl::StrAppend(&text, "  sync: ", NameOf(static_cast<Queue>(queue)), " awaits kernel ",
                      kernel.await[queue] - 1, "\n");
    }
    for (size_t i = 0; i < kernel.code.size(); ++i) {
      absl::StrAppendFormat(&text, "  %3d  %s\n", i, printer.Print(kernel.code[i]));
    }
  }
  return text;
}

}  // namespace npukit::sim
