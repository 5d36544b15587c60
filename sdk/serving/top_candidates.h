// Picks the highest scores of each row of logits on the device, so that the rest stay there.
#ifndef NPUKIT_SDK_SERVING_TOP_CANDIDATES_H_
#define NPUKIT_SDK_SERVING_TOP_CANDIDATES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "sdk/device/device.h"
#include "sdk/tensor/tensor.h"

namespace npukit::serving {

class TopCandidates {
 public:
  // The most that a caller may ask for.
  static constexpr int64_t kMost = 64;

  // f32 and i32, [rows,count], best first.
  struct Result {
    Tensor scores;
    Tensor ids;
  };

  TopCandidates(Device device, int64_t vocab_size)
      : device_(std::move(device)), vocab_size_(vocab_size) {}

  // `logits` holds f32[rows,vocab]. Gives nothing if the device cannot do it, as one without the
  // feature `top_k` cannot.
  absl::StatusOr<std::optional<Result>> Pick(const Buffer& logits, int64_t rows, int64_t count);

 private:
  struct Picker {
    Executable executable;
    Buffer scores;
    Buffer ids;
  };

  absl::StatusOr<Picker> Compile(int64_t rows, int64_t count) const;

  Device device_;
  int64_t vocab_size_;
  std::map<std::pair<int64_t, int64_t>, absl::StatusOr<Picker>> pickers_;
};

}  // namespace npukit::serving

#endif  // NPUKIT_SDK_SERVING_TOP_CANDIDATES_H_
