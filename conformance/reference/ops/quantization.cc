// The rounding of activations to a format of a few bits.
#include <cmath>

#include "conformance/reference/ops/family.h"

namespace npukit::reference {
namespace {

double Largest(const std::string& element) {
  return element == "int8" ? 127 : element == "e4m3" ? 448 : 6;
}

at::Tensor Nearest(const at::Tensor& x, const std::string& element) {
  if (element == "int8") return x.round().clamp(-128, 127);
  // Below the least normal number, the values are as far apart as they are just above it.
  const bool is_e4m3 = element == "e4m3";
  const at::Tensor bounded = x.clamp(-Largest(element), Largest(element));
  const at::Tensor step =
      bounded.abs().clamp_min(is_e4m3 ? 0x1p-6 : 1).log2().floor().sub(is_e4m3 ? 3 : 1).exp2();
  return bounded.div(step).round().mul(step);
}

}  // namespace

template <>
absl::StatusOr<Results> Evaluate<Op::kFakeQuantize>(const Node& node, Operands in) {
  const std::string& element = node.String("element");
  const std::string& kind = node.String("row_scale");
  const at::Tensor x = Wide(in[0]);
  at::Tensor scale = in[1].defined() ? Wide(in[1]) : x.new_ones({1});
  const at::Tensor top = x.abs().amax(-1, true).div(scale);
  if (kind == "f32") scale = scale.mul(top.div(Largest(element)));
  if (kind == "e4m3") scale = scale.mul(Nearest(top.div(Largest(element)), "e4m3"));
  if (kind == "e8m0")
    scale = scale.mul(top.log2().floor().sub(std::ilogb(Largest(element))).exp2());
  return Nearest(x.div(scale), element).mul(scale).masked_fill(scale.lt(0x1p-126), 0);
}

}  // namespace npukit::reference
