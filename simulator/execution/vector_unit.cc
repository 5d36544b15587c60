#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "simulator/execution/units.h"
#include "simulator/kernels/prefetch.h"
#include "simulator/kernels/rows.h"

namespace npukit::sim {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Adding it changes nothing, not even the sign of a zero.
constexpr float kNoShift = -0.f;

// One row of a command.
class RowOperation {
 public:
  RowOperation(const Operation& operation, int64_t row, float* spare)
      : operation_(operation),
        command_(operation.command),
        row_(row),
        count_(operation.arguments.columns),
        out_(operation.tiles[0].Floats(row)),
        spare_(spare) {}

  void Run() {
    switch (command_.opcode) {
      case Opcode::kZero:
        std::memset(out_, 0, count_ * SizeOf(operation_.tiles[0].dtype));
        return;
      case Opcode::kAffine:
        return ScaleShift(Input(), command_.scale, command_.shift, out_, count_);
      case Opcode::kActivate:
        return RunActivate();
      case Opcode::kUnary:
        return RunUnary();
      case Opcode::kCenter:
        Apply(Arithmetic::kSub, Input(), 2, 0);
        Apply(Arithmetic::kMul, out_, 3, 0);
        Apply(Arithmetic::kAdd, out_, 4, 0);
        return;
      case Opcode::kSumGroups:
        return RunSumGroups();
      case Opcode::kSumRows: {
        float* const sums = operation_.tiles[0].Floats(0);
        return Combine(Arithmetic::kAdd, sums, Read(1, row_, spare_), sums, count_);
      }
      case Opcode::kSumColumns:
        *out_ += Sum(Read(1, row_, spare_), count_);
        return;
      case Opcode::kSoftmax:
        return RunSoftmax();
      case Opcode::kRmsNorm:
      case Opcode::kLayerNorm:
        return RunNorm();
      case Opcode::kRopeTable:
        return RunRopeTable();
      case Opcode::kRope:
        return RunRope();
      case Opcode::kSoftmaxStep:
        return RunSoftmaxStep();
      case Opcode::kSoftmaxEnd: {
        const float* statistics = operation_.tiles[1].Floats(row_);
        if (statistics[kSeen] != 0)
          ScaleShift(out_, 1 / statistics[kTotal], kNoShift, out_, count_);
        return;
      }
      default: {
        const int op = static_cast<int>(command_.opcode) - static_cast<int>(Opcode::kAdd);
        Combine(static_cast<Arithmetic>(op), Input(), Read(2, row_, spare_), out_, count_);
      }
    }
  }

 private:
  // A row of a tile as f32: in place if it is f32, and otherwise widened into `room`.
  const float* Read(int tile, int64_t row, float* room, int64_t count = 0) const {
    const MatrixView& view = operation_.tiles[tile];
    if (view.dtype == DType::kF32) return view.Floats(row);
    // A narrow tile is most likely a view of memory.
    if (row > 0) Prefetch(view.Row(row + kRowsAhead), std::min(2 * count_, kShortRow));
    Widen(view.dtype, view.Row(row), room, count > 0 ? count : count_);
    return room;
  }

  const float* Input() const { return Read(1, row_, out_); }
  int64_t WidthOf(int tile) const {
    return operation_.kernel.rings[command_.tiles[tile].ring].columns;
  }

  // Combines `x` with a row of a tile, if the tile is present. Returns where the result is.
  const float* Apply(Arithmetic op, const float* x, int tile, int64_t row) const {
    if (operation_.tiles[tile].data == nullptr) return x;
    Combine(op, x, Read(tile, row, spare_), out_, count_);
    return out_;
  }

  void RunActivate() const {
    Activate(command_.activation, Apply(Arithmetic::kAdd, Input(), 2, 0), out_, count_);
    Apply(Arithmetic::kMul, out_, 3, row_);
    Apply(Arithmetic::kAdd, out_, 4, row_);
  }

  void RunUnary() const {
    const float* x = Input();
    const auto map = [&](auto f) { std::transform(x, x + count_, out_, f); };
    switch (command_.function) {
      case UnaryFunction::kSin:
        return map([](float value) { return std::sin(value); });
      case UnaryFunction::kCos:
        return map([](float value) { return std::cos(value); });
      case UnaryFunction::kExp:
        return map([](float value) { return std::exp(value); });
      case UnaryFunction::kLog:
        return map([](float value) { return std::log(value); });
      case UnaryFunction::kSqrt:
        return map([](float value) { return std::sqrt(value); });
    }
  }

  void RunSumGroups() const {
    const float* x = Input();
    for (int64_t i = 0; i < count_; i += command_.group) {
      std::fill_n(out_ + i, command_.group,
                  Sum(x + i, command_.group) * command_.scale + command_.shift);
    }
  }

  void RunSoftmax() const {
    const float* x = Input();
    const float total = ExpAndSum(x, 1, Maximum(x, count_), out_, count_);
    ScaleShift(out_, 1 / total, kNoShift, out_, count_);
  }

  void RunNorm() const {
    const float* x = Input();
    if (command_.opcode == Opcode::kLayerNorm) {
      ScaleShift(x, 1, -Sum(x, count_) / count_, out_, count_);
      x = out_;
    }
    const float scale = 1 / std::sqrt(SumOfSquares(x, count_) / count_ + command_.shift);
    ScaleShift(x, scale, kNoShift, out_, count_);
    Apply(Arithmetic::kMul, out_, 2, 0);
    Apply(Arithmetic::kAdd, out_, 3, 0);
  }

  void RunRopeTable() const {
    const int64_t half = count_ / 2;
    const double position = ReadIndex(operation_.tiles[1].Row(row_), 0);
    const float* frequencies = Read(2, 0, spare_, half);
    for (int64_t i = 0; i < half; ++i) {
      const double angle = static_cast<float>(position * frequencies[i]);
      out_[i] = command_.scale * std::cos(angle);
      out_[half + i] = command_.scale * std::sin(angle);
    }
  }

  void RunRope() const {
    Widen(operation_.tiles[1].dtype, operation_.tiles[1].Row(row_), out_, count_);
    const float* table = Read(2, row_, spare_, WidthOf(2));
    for (int64_t i = 0; i < count_; i += command_.group) Rotate(table, out_ + i, WidthOf(2) / 2);
  }

  void RunSoftmaxStep() const {
    const auto [begin, end] = operation_.SpanOf(row_, count_);
    std::fill(out_, out_ + begin, 0.f);
    std::fill(out_ + end, out_ + count_, 0.f);
    if (begin == end) return;
    float* const scores = out_ + begin;
    const int64_t count = end - begin;
    if (command_.softcap > 0) {
      ScaleShift(scores, command_.scale / command_.softcap, kNoShift, scores, count);
      Activate(Activation::kTanh, scores, scores, count);
    }
    // A positive scale keeps the order of the scores, so it can wait for the exponentials' pass.
    float scale = command_.softcap > 0 ? command_.softcap : command_.scale;
    const bool biased = operation_.tiles[3].data != nullptr;
    if (biased || scale <= 0) ScaleShift(scores, std::exchange(scale, 1), kNoShift, scores, count);
    if (biased) Combine(Arithmetic::kAdd, scores, Read(3, row_, spare_) + begin, scores, count);

    float* const statistics = operation_.tiles[1].Floats(row_);
    const float before = statistics[kSeen] != 0 ? statistics[kMaximum] : -kInfinity;
    const float maximum = std::max(before, Maximum(scores, count) * scale);
    if (statistics[kSeen] != 0 && maximum != before) {
      const float shrink = std::exp(before - maximum);
      float* const sums = operation_.tiles[2].Floats(row_);
      ScaleShift(sums, shrink, kNoShift, sums, operation_.arguments.depth);
      statistics[kTotal] *= shrink;
    }
    // Scores of minus infinity weigh nothing, as long as a later one is finite.
    statistics[kTotal] +=
        ExpAndSum(scores, scale, maximum == -kInfinity ? 0 : maximum, scores, count);
    statistics[kMaximum] = maximum;
    statistics[kSeen] = 1;
  }

  const Operation& operation_;
  const Command& command_;
  const int64_t row_;
  const int64_t count_;
  float* const out_;
  float* const spare_;
};

}  // namespace

void RunVector(const Operation& operation, int64_t begin, int64_t end) {
  thread_local std::vector<float> spare;
  if (std::ssize(spare) < operation.arguments.columns) spare.resize(operation.arguments.columns);
  for (int64_t row = begin; row < end; ++row) RowOperation(operation, row, spare.data()).Run();
}

}  // namespace npukit::sim
