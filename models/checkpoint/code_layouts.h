// Turns the ways in which checkpoints pack integer codes into that of QuantizedType. The shapes are
// the caller's to check.
#ifndef NPUKIT_MODELS_CHECKPOINT_CODE_LAYOUTS_H_
#define NPUKIT_MODELS_CHECKPOINT_CODE_LAYOUTS_H_

#include <cstdint>

#include "sdk/tensor/tensor.h"

namespace npukit {

// The same bytes as another type.
Tensor Reinterpret(const Tensor& x, TensorType type);

// Signed bytes as u8 codes of `bits` bits, one in each byte, with zero in the middle.
Tensor OffsetSigned(const Tensor& values, int bits);

// How the fields of an i32 word follow each other, from its low bits up.
enum class FieldOrder : uint8_t {
  kPlain,
  kAwq,  // The even ones, and then the odd ones.
};

// From i32[R,W] to u8[R,count]: the first `count` fields of each row, one in each byte. `offset` is
// added to each, and the sum wraps.
Tensor UnpackFields(const Tensor& words, int bits, int64_t count,
                    FieldOrder order = FieldOrder::kPlain, int offset = 0);

// From u8[N,K], with a code in each byte, to u8[N,K*bits/8].
Tensor PackCodes(const Tensor& codes, int bits);

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_CODE_LAYOUTS_H_
