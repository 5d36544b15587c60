#include "simulator/codegen/assembler.h"

#include <algorithm>

#include "absl/log/check.h"

namespace npukit::sim {
namespace {

Queue QueueOf(const Command& command) {
  switch (command.opcode) {
    case Opcode::kLoad:
    case Opcode::kStage:
      return command.memory.region.constant && !command.memory.table.present() ? kPrefetch : kLoad;
    case Opcode::kStore:
      return kStore;
    case Opcode::kLinkLoad:
    case Opcode::kLinkReduce:
      return kLink;
    case Opcode::kMatmul:
      return kMatrix;
    case Opcode::kVector:
      break;
  }
  CHECK(command.routine != nullptr);
  return kVector;
}

}  // namespace

Scalar Scalar::Apply(ScalarOp op, Scalar a, Scalar b) {
  using enum ScalarOp;
  Assembler* const owner = a.owner_ != nullptr ? a.owner_ : b.owner_;
  if (owner == nullptr) return Evaluate(op, a.value_, b.value_);
  if ((op == kMul && (a.Is(0) || b.Is(0))) || (op == kMod && b.Is(1))) return 0;
  if (((op == kAdd || op == kSub) && b.Is(0)) || ((op == kMul || op == kDiv) && b.Is(1))) return a;
  if (op == kAdd && a.Is(0)) return b;
  const Register result = owner->NewRegister();
  owner->kernel_.code.push_back({op, result, owner->RegisterOf(a), owner->RegisterOf(b)});
  return {owner, result};
}

Piece PieceOf(Scalar index, int64_t tile, int64_t length) {
  if (tile >= length) return {0, length};
  const Scalar start = index * tile;
  return {start, length % tile == 0 ? tile : Min(tile, length - start)};
}

Assembler::Assembler() : constants_{{0, kZeroRegister}} {
  kernel_.registers.resize(kChipRegister + 1);
}

TileOperand Assembler::Ring(const TileRing& ring) {
  kernel_.rings.push_back(ring);
  return {.ring = static_cast<int16_t>(kernel_.rings.size() - 1)};
}

TileOperand Assembler::RingFor(const Region& region, TileRing ring) {
  ring.dtype = region.dtype;
  return region.present() ? Ring(ring) : TileOperand{};
}

void Assembler::While(Scalar begin, Scalar end, absl::FunctionRef<Scalar(Scalar)> body) {
  std::vector<Instruction>& code = kernel_.code;
  const Register index = NewRegister();
  code.push_back({ScalarOp::kAdd, index, RegisterOf(begin), kZeroRegister});
  const auto top = static_cast<uint16_t>(code.size());
  code.push_back({ScalarOp::kJumpUnlessLess, 0, index, RegisterOf(end)});
  const Register next = RegisterOf(body({this, index}));
  code.push_back({ScalarOp::kAdd, index, next, kZeroRegister});
  code.push_back({ScalarOp::kJumpUnlessLess, top, kZeroRegister, kZeroRegister});
  code[top].result = code.size();
}

void Assembler::For(Scalar begin, Scalar end, int64_t step, absl::FunctionRef<void(Scalar)> body) {
  if (begin.Is(0) && end.Is(step)) return body(0);
  While(begin, end, [&](Scalar index) {
    body(index);
    return index + step;
  });
}

void Assembler::IfLess(Scalar a, Scalar b, absl::FunctionRef<void()> body) {
  const size_t jump = kernel_.code.size();
  kernel_.code.push_back({ScalarOp::kJumpUnlessLess, 0, RegisterOf(a), RegisterOf(b)});
  body();
  kernel_.code[jump].result = kernel_.code.size();
}

void Assembler::ForEachItem(int64_t count, int64_t cores, absl::FunctionRef<void(Scalar)> body) {
  kernel_.cores = std::min(count, cores);
  if (count == kernel_.cores) return body(core());
  For(core(), count, kernel_.cores, body);
}

void Assembler::Rotate(TileOperand tile) {
  kernel_.code.push_back({.op = ScalarOp::kRotate, .a = static_cast<uint16_t>(tile.ring)});
}

int Assembler::Issue(Command command, const Arguments<Scalar>& arguments) {
  command.queue = QueueOf(command);
  command.arguments = arguments.Map([this](Scalar scalar) { return RegisterOf(scalar); });
  const auto index = static_cast<uint16_t>(kernel_.commands.size());
  kernel_.commands.push_back(command);
  kernel_.code.push_back({.op = ScalarOp::kIssue, .a = index});
  return index;
}

int Assembler::Produce(const Command& command, const Arguments<Scalar>& arguments) {
  Rotate(command.tiles[0]);
  return Issue(command, arguments);
}

int Assembler::Load(TileOperand tile, const Access& access, const Arguments<Scalar>& arguments) {
  if (!tile.present()) return -1;
  return Produce({.opcode = Opcode::kLoad, .tiles = {tile}, .memory = access}, arguments);
}

void Assembler::Store(TileOperand tile, const Access& access, const Arguments<Scalar>& arguments) {
  Issue({.opcode = Opcode::kStore, .tiles = {tile}, .memory = access}, arguments);
}

Scalar Assembler::ScanSpans(ScalarOp op, int load, Scalar from) {
  const Register result = NewRegister();
  kernel_.code.push_back({op, result, RegisterOf(from), static_cast<uint16_t>(load)});
  return {this, result};
}

Register Assembler::NewRegister(int64_t value) {
  kernel_.registers.push_back(value);
  return kernel_.registers.size() - 1;
}

Register Assembler::RegisterOf(Scalar scalar) {
  if (scalar.owner_ != nullptr) return scalar.value_;
  const auto [entry, added] = constants_.try_emplace(scalar.value_);
  if (added) entry->second = NewRegister(scalar.value_);
  return entry->second;
}

}  // namespace npukit::sim
