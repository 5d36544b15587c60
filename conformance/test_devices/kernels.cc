#include "conformance/test_devices/kernels.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "conformance/judge/op_problem.h"
#include "conformance/test_devices/dot.h"
#include "conformance/test_devices/image_kernels.h"
#include "sdk/base/status.h"

extern "C" const NpukitDeviceApi* ExampleDeviceApi();

namespace npukit::conformance {
namespace {

float InnerRound(const Step& step, float x) {
  return step.arithmetic.inner_rounding ? Narrow(x, step.first_type) : x;
}

absl::Status Delegate(Step& step, Op op, const std::vector<Tensor>& in, Attributes attributes) {
  OpProblem problem{.op = op, .attributes = std::move(attributes)};
  for (const Tensor& value : in) problem.operands.push_back({value, Op::kWeight});
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap results, Solve({ExampleDeviceApi()}, problem));
  step.out = results.at(kFirstResult);
  return absl::OkStatus();
}

const float* Data(const Tensor& tensor) { return tensor.values<float>().data(); }

void Multiply(Step& step, const Tensor& b, bool transposed) {
  step.out = Tensor::Uninitialized({DType::kF32, step.node.type.shape});
  const int64_t n = step.out.dim(-1);
  const int64_t k = step.in[0].dim(-1);
  const std::span<float> y = step.out.mutable_values<float>();
  const int64_t per_matrix = std::ssize(y) / (b.elements() / (n * k));
  const float* a_data = Data(step.in[0]);
  const float* b_data = Data(b);
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    const float* column = b_data + i / per_matrix * n * k + i % n * (transposed ? k : 1);
    y[i] = Dot(step, a_data + i / n * k, column, transposed ? 1 : n, k);
  }
}

// One row of the weight at a time, since the whole may be huge.
void MultiplyQuantized(Step& step) {
  const int64_t bits = step.node.Int("bits");
  const auto codes = step.in[1].values<uint8_t>();
  const auto scales = step.in[4].values<float>();
  const auto zeros = step.in[5].values<uint8_t>();
  const int64_t n = step.in[1].dim(0);
  const int64_t k = step.in[0].dim(-1);
  const int64_t groups = std::ssize(scales) / n;
  step.out = Tensor::Uninitialized({DType::kF32, step.node.type.shape});
  const std::span<float> y = step.out.mutable_values<float>();
  std::vector<float> weight(k);
  for (int64_t row = 0; row < n; ++row) {
    for (int64_t group = row * groups, i = 0; i < k; ++group) {
      const int zero = zeros.empty() ? 1 << (bits - 1) : zeros[group];
      for (const int64_t end = i + k / groups; i < end; ++i) {
        const int64_t bit = (row * k + i) * bits;
        const int code = codes[bit / 8] >> bit % 8 & ((1 << bits) - 1);
        weight[i] = InnerRound(step, (code - zero) * scales[group]);
      }
    }
    for (int64_t i = row; i < std::ssize(y); i += n)
      y[i] = Dot(step, Data(step.in[0]) + i / n * k, weight.data(), 1, k);
  }
}

void Unary(Step& step) {
  const std::string& function = step.node.String("function");
  step.out = step.in[0];
  for (float& x : step.out.mutable_values<float>()) {
    x = function == "sin"   ? std::sin(x)
        : function == "cos" ? std::cos(x)
        : function == "exp" ? std::exp2(x * std::numbers::log2e_v<float>)
        : function == "log" ? std::log(x)
                            : std::sqrt(x);
  }
}

void WriteTokens(Step& step) {
  step.out = step.in[0];
  const Shape& pool = step.out.shape();
  const float* source = Data(step.in[1]);
  for (const int64_t slot : step.in[2].values<int32_t>()) {
    for (int64_t head = 0; head < pool[1]; ++head, source += pool[3]) {
      if (slot < 0 || slot >= pool[0] * pool[2]) continue;
      const int64_t row = (slot / pool[2] * pool[1] + head) * pool[2] + slot % pool[2];
      std::copy_n(source, pool[3], &step.out.mutable_values<float>()[row * pool[3]]);
    }
  }
}

// The sum of a column and a row. The example device would hold a huge one three times over.
bool AddsColumnToRow(Step& step) {
  const Shape& shape = step.node.type.shape;
  if (shape.size() != 2 || step.in[0].shape() != Shape{shape[0], 1} ||
      step.in[1].shape() != Shape{shape[1]})
    return false;
  step.out = Tensor::Uninitialized({DType::kF32, shape});
  float* y = step.out.mutable_values<float>().data();
  const auto row = step.in[1].values<float>();
  for (const float a : step.in[0].values<float>()) {
    for (const float b : row) *y++ = a + b;
  }
  return true;
}

// What follows the sums of a product.
absl::Status Finish(Step& step) {
  const auto add = [&](const Tensor& term) {
    return term.elements() == 0 ? absl::OkStatus() : Delegate(step, Op::kAdd, {step.out, term}, {});
  };
  NPUKIT_RETURN_IF_ERROR(add(step.in[2]));
  if (const std::string& activation = step.node.String("activation"); activation != "none") {
    NPUKIT_RETURN_IF_ERROR(
        Delegate(step, Op::kActivation, {step.out}, {{"activation", activation}}));
  }
  return add(step.in[3]);
}

// Stays inside its operands whatever a fault has done to the spans or the table.
class Attention {
 public:
  explicit Attention(const Step& step)
      : step_(step),
        q_(step.in[0]),
        k_(step.in[1]),
        bias_(step.in[4]),
        paged_(step.node.op == Op::kPagedAttention),
        scale_(step.node.Float("scale")),
        softcap_(step.node.Float("softcap")) {}

  Tensor Run() const {
    Tensor y = Tensor::Zeros(q_.type());
    const auto spans = step_.in[3].values<int32_t>();
    const int32_t limit = paged_ ? std::numeric_limits<int32_t>::max() : k_.dim(1);
    for (int64_t token = 0; token < q_.dim(0) * q_.dim(1); ++token) {
      const int64_t start = spans.empty() ? 0 : std::max(0, spans[2 * token]);
      const int64_t end = spans.empty() ? limit : std::min(limit, spans[2 * token + 1]);
      for (int64_t head = 0; head < q_.dim(2); ++head) {
        const int64_t first = (token * q_.dim(2) + head) * q_.dim(3);
        Attend(token, head, start, end, Data(q_) + first,
               y.mutable_values<float>().subspan(first, q_.dim(3)));
      }
    }
    return y;
  }

 private:
  int64_t KeyOffset(int64_t row, int64_t head, int64_t key) const {
    const int64_t groups = k_.dim(paged_ ? 1 : 2);
    const int64_t group = head / (q_.dim(2) / groups);
    if (!paged_) return ((row * k_.dim(1) + key) * groups + group) * k_.dim(3);
    const int64_t width = step_.in[5].dim(1);
    const int64_t entry = step_.arithmetic.clamps_ring ? std::min(key / k_.dim(2), width - 1)
                                                       : key / k_.dim(2) % width;
    const int64_t block = std::clamp<int64_t>(table_[row * width + entry], 0, k_.dim(0) - 1);
    return ((block * groups + group) * k_.dim(2) + key % k_.dim(2)) * k_.dim(3);
  }

  void Attend(int64_t token, int64_t head, int64_t start, int64_t end, const float* query,
              std::span<float> y) const {
    const Arithmetic& arithmetic = step_.arithmetic;
    const int64_t row = token / q_.dim(1);
    const int64_t depth = std::ssize(y);
    const int64_t tile = arithmetic.key_tile > 0 ? arithmetic.key_tile : end - start;
    float top = -std::numeric_limits<float>::infinity();
    float sum = 0;
    for (int64_t first = start; first < end; first += tile) {
      std::vector<float> weights;
      std::vector<float> values;
      for (int64_t key = first; key < std::min(end, first + tile); ++key) {
        const int64_t offset = KeyOffset(row, head, key);
        float score = scale_ * Dot(step_, query, keys_ + offset, 1, depth);
        if (softcap_ > 0) score = softcap_ * std::tanh(score / softcap_);
        if (bias_.rank() == 4 && key < bias_.dim(3)) {
          const int64_t line =
              (row % bias_.dim(0) * q_.dim(2) + head) * q_.dim(1) + token % q_.dim(1);
          score += Data(bias_)[line * bias_.dim(3) + key];
        }
        weights.push_back(score);
        values.insert(values.end(), values_ + offset, values_ + offset + depth);
      }
      const float new_top = std::max(top, std::ranges::max(weights));
      const float decay = arithmetic.skips_rescaling ? 1 : std::exp(top - new_top);
      top = new_top;
      sum *= decay;
      for (float& weight : weights) {
        weight = std::exp(weight - top);
        sum += weight;
        weight = InnerRound(step_, weight);
      }
      for (int64_t d = 0; d < depth; ++d) {
        y[d] = y[d] * decay + Dot(step_, weights.data(), &values[d], depth, std::ssize(weights));
      }
    }
    if (end <= start && !arithmetic.divides_by_empty_sum) return;
    for (float& value : y) value /= sum;
    if (arithmetic.multiplies_by_mask) {
      const int64_t last_of_block = (end - 1) / k_.dim(2) * k_.dim(2) + k_.dim(2) - 1;
      y[0] += 0 * values_[KeyOffset(row, head, last_of_block)];
    }
  }

  const Step& step_;
  const Tensor& q_;
  const Tensor& k_;
  const Tensor& bias_;
  bool paged_;
  float scale_;
  float softcap_;
  const float* keys_ = Data(k_);
  const float* values_ = Data(step_.in[2]);
  const int32_t* table_ = paged_ ? step_.in[5].values<int32_t>().data() : nullptr;
};

}  // namespace

absl::Status RunKernel(Step& step) {
  if (step.node.op == Op::kAdd && AddsColumnToRow(step)) return absl::OkStatus();
  switch (step.node.op) {
    case Op::kKvWrite:
      WriteTokens(step);
      return absl::OkStatus();
    case Op::kLinear:
      Multiply(step, step.in[1], true);
      return Finish(step);
    case Op::kQuantizedLinear:
      MultiplyQuantized(step);
      return Finish(step);
    case Op::kConv:
      Convolve(step);
      return Finish(step);
    case Op::kPool:
      PoolPixels(step);
      return absl::OkStatus();
    case Op::kUpsample:
      Upsample(step);
      return absl::OkStatus();
    case Op::kGroupNorm:
      GroupNorm(step);
      return absl::OkStatus();
    case Op::kBatchNorm:
      BatchNorm(step);
      return absl::OkStatus();
    case Op::kUnary:
      Unary(step);
      return absl::OkStatus();
    case Op::kCast:
      step.out = step.in[0].As(DType::kF32);
      return absl::OkStatus();
    case Op::kMatmul:
      Multiply(step, step.in[1], step.node.Int("transpose_b") != 0);
      return absl::OkStatus();
    case Op::kAttention:
    case Op::kPagedAttention:
      step.out = Attention(step).Run();
      return absl::OkStatus();
    case Op::kAllReduce:
      step.out = step.in[0];
      for (const Tensor& term : std::span(step.in).subspan(1)) {
        NPUKIT_RETURN_IF_ERROR(Delegate(step, Op::kAdd, {step.out, term}, {}));
      }
      return absl::OkStatus();
    case Op::kAllGather:
      return Delegate(step, Op::kConcat, step.in, {{"axis", step.in[0].rank() - 1}});
    default:
      return Delegate(step, step.node.op, step.in, step.node.attributes);
  }
}

}  // namespace npukit::conformance
