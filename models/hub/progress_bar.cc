#include "models/hub/progress_bar.h"

#include <unistd.h>

#include <string>

#include "absl/strings/str_format.h"

namespace npukit {
namespace {

constexpr int kBarColumns = 24;
constexpr int64_t kLargeFileBytes = 50'000'000;

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1'000'000) return absl::StrFormat("%.1f kB", bytes / 1e3);
  if (bytes < 1'000'000'000) return absl::StrFormat("%.1f MB", bytes / 1e6);
  return absl::StrFormat("%.2f GB", bytes / 1e9);
}

class ProgressBar {
 public:
  explicit ProgressBar(std::FILE* stream) : stream_(stream), terminal_(isatty(fileno(stream))) {}

  void operator()(std::string_view file, int64_t done, int64_t total) {
    const bool finished = done >= total;
    const int percent = finished ? 100 : static_cast<int>(100.0 * done / total);
    const int step = terminal_ ? percent : percent / 25;
    if (!finished && step == step_ && file == file_) return;
    file_ = file;
    step_ = step;
    if (terminal_) {
      absl::FPrintF(stream_, "\r%-34.34s [%-*s] %3d%% of %s%s", file, kBarColumns,
                    std::string(percent * kBarColumns / 100, '='), percent, FormatBytes(total),
                    finished ? "\n" : "");
    } else if (finished) {
      absl::FPrintF(stream_, "downloaded %s (%s)\n", file, FormatBytes(total));
    } else if (total >= kLargeFileBytes) {
      absl::FPrintF(stream_, "downloading %s: %d%% of %s\n", file, percent, FormatBytes(total));
    }
    std::fflush(stream_);
  }

 private:
  std::FILE* stream_;
  bool terminal_;
  std::string file_;
  int step_ = -1;
};

}  // namespace

HubProgress MakeProgressBar(std::FILE* stream) { return ProgressBar(stream); }

}  // namespace npukit
