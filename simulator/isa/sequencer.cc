#include "simulator/isa/sequencer.h"

#include <algorithm>

namespace npukit::sim {

void Sequencer::Start(const Kernel& kernel, const AddressMap& memory, int chip, int core) {
  kernel_ = &kernel;
  memory_ = &memory;
  next_ = 0;
  registers_ = kernel.registers;
  registers_[kCoreRegister] = core;
  registers_[kChipRegister] = chip;
  rings_.clear();
  slot_count_ = 0;
  for (const TileRing& ring : kernel.rings) {
    // The first rotation brings slot 0.
    rings_.push_back(
        {slot_count_, static_cast<int>(ring.slots) - 1, ring.offset, ring.slot_bytes()});
    slot_count_ += ring.slots;
  }
}

const Command* Sequencer::Next() {
  int64_t* const r = registers_.data();
  while (next_ < kernel_->code.size()) {
    const Instruction& instruction = kernel_->code[next_++];
    const auto [op, result, a, b] = instruction;
    switch (op) {
      case ScalarOp::kJumpUnlessLess:
        if (r[a] >= r[b]) next_ = result;
        break;
      case ScalarOp::kRotate:
        if (++rings_[a].current == kernel_->rings[a].slots) rings_[a].current = 0;
        break;
      case ScalarOp::kIssue:
        arguments_ = kernel_->commands[a].arguments.Map([r](Register index) { return r[index]; });
        return &kernel_->commands[a];
      case ScalarOp::kNextKey:
      case ScalarOp::kEndKey:
        r[result] = ScanSpans(instruction);
        break;
      case ScalarOp::kReadIndex: {
        const Command& load = kernel_->commands[b];
        r[result] = ReadIndex(memory_->Resolve(load.memory.region, r[kChipRegister]),
                              r[load.arguments.offset] + r[a]);
        break;
      }
      case ScalarOp::kCountRouted:
        r[result] = CountRouted(kernel_->commands[b]);
        break;
      default:
        r[result] = Evaluate(op, r[a], r[b]);
    }
  }
  return nullptr;
}

int64_t Sequencer::ScanSpans(const Instruction& instruction) const {
  const Command& load = kernel_->commands[instruction.b];
  const std::byte* spans = memory_->Resolve(load.memory.region, registers_[kChipRegister]);
  const int64_t from = registers_[instruction.a];
  int64_t first = kMaxElements;
  int64_t end = 0;
  for (int64_t row = 0; row < registers_[load.arguments.rows]; ++row) {
    const int64_t at = registers_[load.arguments.offset] + row * load.memory.row_stride;
    const KeySpan span = kernel_->span_limits.Clamp(ReadIndex(spans, at), ReadIndex(spans, at + 1));
    if (std::max(span.begin, from) >= span.end) continue;
    first = std::min(first, std::max(span.begin, from));
    end = std::max(end, span.end);
  }
  return instruction.op == ScalarOp::kNextKey ? first : end;
}

int64_t Sequencer::CountRouted(const Command& load) const {
  const std::byte* routes = memory_->Resolve(load.memory.region, registers_[kChipRegister]);
  int64_t count = 0;
  for (int64_t row = 0; row < registers_[load.arguments.rows]; ++row) {
    const int64_t first = registers_[load.arguments.offset] + row * load.memory.row_stride;
    bool routed = false;
    for (int64_t choice = 0; choice < registers_[load.arguments.columns]; ++choice)
      routed |= ReadIndex(routes, first + choice) >= 0;
    count += routed ? 1 : 0;
  }
  return count;
}

}  // namespace npukit::sim
