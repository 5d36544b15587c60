#include "models/blocks/convolution.h"

#include <cmath>
#include <utility>

#include "sdk/base/status.h"

namespace npukit {
namespace {

// PyTorch's default, which no config changes.
constexpr double kEpsilon = 1e-5;

Tensor ScaleTaps(const Tensor& direction, const Tensor& lengths) {
  std::vector<float> values = direction.ToFloats();
  const std::vector<float> wanted = lengths.ToFloats();
  std::vector<double> squares(wanted.size());
  for (size_t i = 0; i < values.size(); ++i)
    squares[i % wanted.size()] += double{values[i]} * values[i];
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t tap = i % wanted.size();
    values[i] = static_cast<float>(double{values[i]} * wanted[tap] / std::sqrt(squares[tap]));
  }
  return Tensor::FromFloats(direction.shape(), values);
}

// PyTorch has had two spellings for the two factors.
absl::StatusOr<Weight> JoinWeightNorm(const Checkpoint& checkpoint, const std::string& module,
                                      const Shape& shape) {
  const bool is_legacy = checkpoint.Has(module + ".weight_g");
  const std::string stem = module + (is_legacy ? ".weight_" : ".parametrizations.weight.original");
  const double length = std::sqrt(static_cast<double>(shape[0]) / shape[2]);
  NPUKIT_ASSIGN_OR_RETURN(const Weight lengths,
                          checkpoint.Get(stem + (is_legacy ? "g" : "0"),
                                         {DType::kF32, {1, 1, shape[2]}}, {length, length / 4}));
  NPUKIT_ASSIGN_OR_RETURN(Weight direction,
                          checkpoint.Get(stem + (is_legacy ? "v" : "1"), {DType::kF32, shape}, {}));
  if (!direction.load) return direction;
  return Weight{direction.type, [=]() -> absl::StatusOr<Tensor> {
                  NPUKIT_ASSIGN_OR_RETURN(const Tensor v, direction.load());
                  NPUKIT_ASSIGN_OR_RETURN(const Tensor g, lengths.load());
                  return ScaleTaps(v, g);
                }};
}

// As it is stored: [outputs, channels of a group, taps...].
ValueId Kernel(Network& net, const Convolution& convolution, int64_t channels) {
  Shape shape = {convolution.outputs, channels / convolution.groups};
  shape.insert(shape.end(), convolution.taps.begin(), convolution.taps.end());
  net.Fail(WithContext(ValidateShape(shape), convolution.name));
  if (!net.ok()) return kNoValue;
  const std::string name = convolution.name + ".weight";
  const Checkpoint& checkpoint = net.sources().checkpoint;
  if (!convolution.weight_norm || checkpoint.Has(name))
    return net.Stored(name, shape, MatrixInit(NumElements(shape) / shape[0]));
  const absl::StatusOr<Weight> joined = JoinWeightNorm(checkpoint, convolution.name, shape);
  net.Fail(joined.status());
  return joined.ok() ? net.Computed(name, *joined) : kNoValue;
}

}  // namespace

ValueId Convolve(Network& net, ValueId x, const Convolution& convolution) {
  const TensorType type = net.type(x);
  ValueId kernel = Kernel(net, convolution, type.dim(-1));
  std::vector<int64_t> stride = convolution.stride;
  std::vector<int64_t> padding = convolution.padding;
  padding.resize(2 * convolution.taps.size());
  const bool is_signal = convolution.taps.size() == 1;
  if (is_signal) {
    x = net.Reshape(x, {type.dim(0), 1, type.dim(1), type.dim(2)});
    kernel =
        net.Reshape(kernel, {convolution.outputs, net.type(kernel).dim(1), 1, convolution.taps[0]});
    stride.insert(stride.begin(), 1);
    padding.insert(padding.begin(), {0, 0});
  }
  const ValueId bias =
      convolution.bias ? net.Stored(convolution.name + ".bias", {convolution.outputs}, kBiasInit)
                       : kNoValue;
  const ValueId y =
      net.Add(Op::kConv, {x, net.Transpose(kernel, {0, 2, 3, 1}), bias},
              {{"stride", stride}, {"padding", padding}, {"groups", convolution.groups}});
  return is_signal ? net.Reshape(y, {type.dim(0), net.type(y).dim(2), convolution.outputs}) : y;
}

ValueId BatchNorm(Network& net, ValueId x, const std::string& module) {
  const auto vector = [&](const char* name, Init init) {
    return net.Stored(module + name, {net.type(x).dim(-1)}, init);
  };
  return net.Add(Op::kBatchNorm,
                 {x, vector(".weight", kGainInit), vector(".bias", kBiasInit),
                  vector(".running_mean", kBiasInit), vector(".running_var", {1, 0.2})},
                 {{"epsilon", kEpsilon}});
}

ValueId NormalizeOverTime(Network& net, ValueId x, ValueId weights, const std::string& module) {
  const Shape channels = {net.type(x).dim(-1)};
  const auto mean = [&](ValueId of) { return net.Pin(net.Add(Op::kMatmul, {weights, of})); };
  const ValueId centred = net.Add(Op::kSub, {x, mean(x)});
  const ValueId squares = net.Add(Op::kMul, {centred, centred});
  if (net.sources().narrow_range) net.Pin(squares);
  const ValueId deviation = net.Pin(net.Add(
      Op::kUnary, {net.Pin(net.Affine(mean(squares), 1, kEpsilon))}, {{"function", "sqrt"}}));
  const ValueId scale =
      net.Pin(net.Add(Op::kDiv, {net.Stored(module + ".weight", channels, kGainInit), deviation}));
  const ValueId scaled = net.Add(Op::kMul, {centred, scale});
  return net.Sum(scaled, net.Stored(module + ".bias", channels, kBiasInit));
}

}  // namespace npukit
