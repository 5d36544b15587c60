// The largest sizes that a device declares it can run. docs/declarations.md defines them.
#ifndef NPUKIT_SDK_DEVICE_SIZE_LIMITS_H_
#define NPUKIT_SDK_DEVICE_SIZE_LIMITS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/ir/graph.h"

namespace npukit {

// By the key of their limit, such as "head_size".
using Sizes = std::map<std::string, int64_t, std::less<>>;

// The largest of each size that the graph reaches. "buffer_bytes" is not among them.
Sizes SizesOf(const Graph& graph);

class Limits {
 public:
  // From words such as "head_size=256 batch=64". Refuses an unknown key, and a limit below Least().
  static absl::StatusOr<Limits> Parse(std::string_view text);

  // The lowest that a device may declare, as text. The suite's models fit within them.
  static std::string Least();

  bool empty() const { return limits_.empty(); }
  const Sizes& values() const { return limits_; }

  // The keys whose limits `sizes` passes.
  std::vector<std::string> Passed(const Sizes& sizes) const;

  // The refusal that a device gives for such sizes.
  absl::Status Check(const Sizes& sizes) const;

 private:
  Sizes limits_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_DEVICE_SIZE_LIMITS_H_
