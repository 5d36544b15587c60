// A way into long work, to interrupt it or to show its progress.
#ifndef NPUKIT_SDK_RUNTIME_EXECUTION_HOOK_H_
#define NPUKIT_SDK_RUNTIME_EXECUTION_HOOK_H_

#include <functional>
#include <utility>

#include "absl/status/status.h"

namespace npukit {

// While it lives, its function is called before each graph that this thread runs on a loaded model.
// An error ends the work.
class ExecutionHook {
 public:
  explicit ExecutionHook(std::function<absl::Status()> function)
      : function_(std::move(function)), outer_(std::exchange(current_, this)) {}
  ExecutionHook(const ExecutionHook&) = delete;
  ExecutionHook& operator=(const ExecutionHook&) = delete;
  ~ExecutionHook() { current_ = outer_; }

  static absl::Status Call() {
    return current_ == nullptr ? absl::OkStatus() : current_->function_();
  }

 private:
  static inline thread_local const ExecutionHook* current_ = nullptr;

  std::function<absl::Status()> function_;
  const ExecutionHook* outer_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_EXECUTION_HOOK_H_
