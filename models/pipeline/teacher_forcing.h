#ifndef NPUKIT_MODELS_PIPELINE_TEACHER_FORCING_H_
#define NPUKIT_MODELS_PIPELINE_TEACHER_FORCING_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "sdk/runtime/decoder.h"
#include "sdk/runtime/request.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Feeds each request's prompt to the decoder: the last `decoded` tokens one at a time, in batches,
// and the rest through prefill. Each output gains the axes [request, step], and has the last
// prefilled position, then each decoded one. Hidden states cover every position.
absl::StatusOr<TensorMap> TeacherForce(Decoder& decoder, std::span<const Request> requests,
                                       int64_t decoded);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_TEACHER_FORCING_H_
