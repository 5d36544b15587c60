// Devices that differ as much as the specification lets them.
#include "conformance/test_devices/deferred.h"
#include "conformance/test_devices/variant.h"

namespace npukit::conformance {

namespace {

constexpr Variant kLegal[] = {
    {.name = "forward_sums"},
    {.name = "backward_sums", .arithmetic = {.order = SumOrder::kBackward}},
    {.name = "pairwise_sums", .arithmetic = {.order = SumOrder::kPairwise}},
    {.name = "split_k", .arithmetic = {.order = SumOrder::kSplitK}},
    {.name = "truncating_sums", .arithmetic = {.order = SumOrder::kTruncating}},
    {.name = "online_softmax", .arithmetic = {.key_tile = 4}},
    {.name = "fused", .arithmetic = {.order = SumOrder::kSplitK, .fused = true}},
    {.name = "inner_rounding", .arithmetic = {.key_tile = 16, .inner_rounding = true}},
    {.name = "deferred_and_limited",
     .patch = DeferSubmissions,
     .limits = "buffer_bytes=16777216 tensor_elements=4194304 axis_length=16383 depth=8191 "
               "table_rows=4095 batch=8 heads=8 head_size=64 keys=2047 blocks=255"},
};

}  // namespace

std::span<const Variant> LegalVariants() { return kLegal; }

}  // namespace npukit::conformance
