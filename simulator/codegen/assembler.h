// Builds one kernel from C++ that reads like the loops it emits.
//
//   const TileOperand x = a.Ring({.name = "x", .dtype = dtype, .columns = 64});
//   a.For(a.core(), rows, cores, [&](Scalar row) {
//     a.Load(x, access, {.rows = 1, .columns = 64, .offset = row * 64});
//   });
#ifndef NPUKIT_SIMULATOR_CODEGEN_ASSEMBLER_H_
#define NPUKIT_SIMULATOR_CODEGEN_ASSEMBLER_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "simulator/isa/program.h"

namespace npukit::sim {

class Assembler;

// An integer in the kernel: a constant, or a register. Arithmetic emits an instruction, unless it
// can be folded.
class Scalar {
 public:
  Scalar() = default;
  Scalar(int64_t constant) : value_(constant) {}  // NOLINT(google-explicit-constructor)

  friend Scalar operator+(Scalar a, Scalar b) { return Apply(ScalarOp::kAdd, a, b); }
  friend Scalar operator-(Scalar a, Scalar b) { return Apply(ScalarOp::kSub, a, b); }
  friend Scalar operator*(Scalar a, Scalar b) { return Apply(ScalarOp::kMul, a, b); }
  friend Scalar operator/(Scalar a, Scalar b) { return Apply(ScalarOp::kDiv, a, b); }
  friend Scalar operator%(Scalar a, Scalar b) { return Apply(ScalarOp::kMod, a, b); }
  friend Scalar Min(Scalar a, Scalar b) { return Apply(ScalarOp::kMin, a, b); }

 private:
  friend class Assembler;

  Scalar(Assembler* owner, Register index) : owner_(owner), value_(index) {}
  static Scalar Apply(ScalarOp op, Scalar a, Scalar b);
  bool Is(int64_t constant) const { return owner_ == nullptr && value_ == constant; }

  Assembler* owner_ = nullptr;  // Null for a constant.
  int64_t value_ = 0;
};

// One of the tiles into which an axis is cut.
struct Piece {
  Scalar start;
  Scalar size;
};

// The `index`th piece of `length`. All but the last have `tile` elements.
Piece PieceOf(Scalar index, int64_t tile, int64_t length);

class Assembler {
 public:
  Assembler();
  Assembler(const Assembler&) = delete;
  Assembler& operator=(const Assembler&) = delete;

  Kernel& kernel() { return kernel_; }
  Scalar core() { return kernel_.cores == 1 ? Scalar(0) : Scalar(this, kCoreRegister); }
  Scalar chip() { return {this, kChipRegister}; }

  TileOperand Ring(const TileRing& ring);

  // A ring for tiles of `region`, or an absent operand if the region is absent.
  TileOperand RingFor(const Region& region, TileRing ring);

  // Runs `body` while its index is below `end`. It returns the next index.
  void While(Scalar begin, Scalar end, absl::FunctionRef<Scalar(Scalar)> body);
  void For(Scalar begin, Scalar end, int64_t step, absl::FunctionRef<void(Scalar)> body);

  // Runs `body` if a < b. A Scalar that it computes has no value outside it.
  void IfLess(Scalar a, Scalar b, absl::FunctionRef<void()> body);

  // Deals `count` items out to at most `cores` cores. A kernel does this once.
  void ForEachItem(int64_t count, int64_t cores, absl::FunctionRef<void(Scalar)> body);

  void Rotate(TileOperand tile);

  // Returns the command's index.
  int Issue(Command command, const Arguments<Scalar>& arguments);

  // Rotates the ring of the command's first tile, and issues it.
  int Produce(const Command& command, const Arguments<Scalar>& arguments);

  // Fills the ring's next slot. For an absent tile it does nothing and returns -1.
  int Load(TileOperand tile, const Access& access, const Arguments<Scalar>& arguments);
  void Store(TileOperand tile, const Access& access, const Arguments<Scalar>& arguments);

  // `op` is kNextKey or kEndKey, and `load` the command that loads the spans.
  Scalar ScanSpans(ScalarOp op, int load, Scalar from = 0);

  // An element of the row of i32 values that the command `load` last brought in.
  Scalar ReadIndex(int load, Scalar position) {
    return ScanSpans(ScalarOp::kReadIndex, load, position);
  }

  // How many of the rows of routes that the command `load` last brought in name an expert.
  Scalar CountRouted(int load) { return ScanSpans(ScalarOp::kCountRouted, load); }

 private:
  friend class Scalar;

  Register NewRegister(int64_t value = 0);
  Register RegisterOf(Scalar scalar);

  Kernel kernel_;
  std::map<int64_t, Register> constants_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_ASSEMBLER_H_
