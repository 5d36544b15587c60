#include "models/blocks/relative_bias.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"

namespace npukit {

int32_t RelativeBucket(int64_t offset, const RelativeBias& bias,
                       const RelativeBiasOptions& options) {
  const int64_t buckets = bias.table.rows / (options.bidirectional ? 2 : 1);
  const int64_t side = options.bidirectional && offset > 0 ? buckets : 0;
  const int64_t distance = options.bidirectional ? std::abs(offset) : std::max<int64_t>(-offset, 0);
  const int64_t exact = buckets / 2;
  if (distance < exact) return static_cast<int32_t>(side + distance);
  // In fp32, as in training: the rounding decides the distances that fall on a bucket's edge.
  const auto range = static_cast<float>(
      std::log(static_cast<double>(bias.max_distance) / static_cast<double>(exact)));
  const float share = std::log(static_cast<float>(distance) / static_cast<float>(exact)) / range;
  const auto step = static_cast<int64_t>(share * static_cast<float>(buckets - exact));
  return static_cast<int32_t>(side + std::min(exact + step, buckets - 1));
}

ValueId BuildRelativeBias(Network& net, ValueId positions, const RelativeBias& bias,
                          const RelativeBiasOptions& options) {
  const int64_t length = options.length;
  const TensorType type{DType::kI32, {length, length}};
  const ValueId buckets =
      net.Computed(absl::StrCat(bias.table.name, ".buckets"),
                   {type, [=] {
                      std::vector<int32_t> by_offset;
                      for (int64_t offset = 1 - length; offset < length; ++offset)
                        by_offset.push_back(RelativeBucket(offset, bias, options));
                      Tensor table = Tensor::Uninitialized(type);
                      for (int64_t query = 0; query < length; ++query) {
                        std::copy_n(by_offset.begin() + length - 1 - query, length,
                                    table.Row(query).mutable_values<int32_t>().begin());
                      }
                      return table;
                    }});
  const ValueId values = net.Add(Op::kGather, {net.Rows(bias.table, options.heads),
                                               net.Add(Op::kGather, {buckets, positions})});
  return net.Transpose(values, {0, 3, 1, 2});
}

}  // namespace npukit
