// Devices that differ as much as the specification lets them.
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
};

}  // namespace

std::span<const Variant> LegalVariants() { return kLegal; }

}  // namespace npukit::conformance
