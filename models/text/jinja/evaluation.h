#ifndef NPUKIT_MODELS_TEXT_JINJA_EVALUATION_H_
#define NPUKIT_MODELS_TEXT_JINJA_EVALUATION_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "models/text/jinja/value.h"

namespace npukit::jinja {

inline constexpr int64_t kMaxSteps = 10'000'000;
inline constexpr int64_t kBytesPerStep = 64;
// Examining a byte counts against the budget as much as copying this many.
inline constexpr int64_t kScanCost = 4;

inline constexpr int64_t kMaxValueBytes = int64_t{16} << 20;  // Of any value, and of the output.
inline constexpr int kMaxValueDepth = 256;

// The budget and the first error of one rendering. After an error, operations return stand-ins and
// the interpreter unwinds, so only loops need to check ok().
class Evaluation {
 public:
  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }
  void set_line(int line) { line_ = line; }

  template <typename... Parts>
  Value Fail(const Parts&... parts) {
    return Record(absl::StrCat(parts...));
  }

  // Records the error that `action` cannot take `value` as an operand.
  Value Refuse(std::string_view action, const Value& value);

  // These return ok().
  bool Spend(int64_t steps);
  bool SpendBytes(int64_t bytes) { return Spend(bytes / kBytesPerStep); }
  bool Fits(double bytes);

  // Charges the budget for a value that was just built, and checks its size and its depth.
  Value Admit(Value value);

 private:
  Value Record(std::string_view message);

  absl::Status status_;
  int64_t steps_ = 0;
  int line_ = 1;
};

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_EVALUATION_H_
