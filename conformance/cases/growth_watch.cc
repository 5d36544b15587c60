#include "conformance/cases/growth_watch.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

namespace {

struct Measure {
  const char* name;
  int64_t allowed;  // In each quarter.
};

constexpr Measure kMeasures[] = {{"bytes of the host's resident memory", 256 << 10},
                                 {"bytes of the host's address space", 256 << 20},
                                 {"open files", 0},
                                 {"bytes of the device's memory", 0}};

}  // namespace

absl::Status GrowthWatch::Note(int64_t round, std::string_view work) {
  if ((round + 1) % (rounds_ / 4) != 0) return absl::OkStatus();
  // Otherwise a leak could fill pages that are free, and already resident, unseen.
  malloc_trim(0);
  int64_t mapped = 0;
  int64_t resident = 0;
  if (!(std::ifstream("/proc/self/statm") >> mapped >> resident))
    return absl::FailedPreconditionError("cannot read /proc/self/statm");
  NPUKIT_ASSIGN_OR_RETURN(const auto files, ListDirectory("/proc/self/fd"));
  const bool reports = std::ranges::count(device_.info().features, "memory_in_use") > 0;
  NPUKIT_ASSIGN_OR_RETURN(const int64_t on_device, reports ? device_.MemoryInUse() : 0);
  readings_.push_back(
      {resident * getpagesize(), mapped * getpagesize(), std::ssize(files), on_device});
  for (size_t i = 0; readings_.size() == 4 && i < std::size(kMeasures); ++i) {
    const auto grew = [&](int quarter) {
      return readings_[quarter][i] - readings_[quarter - 1][i] > kMeasures[i].allowed;
    };
    if (!grew(1) || !grew(2) || !grew(3)) continue;
    return absl::InternalError(absl::StrCat("the device leaks: after each ", rounds_ / 4, " ", work,
                                            " there were ", readings_[0][i], ", ", readings_[1][i],
                                            ", ", readings_[2][i], " and ", readings_[3][i], " ",
                                            kMeasures[i].name));
  }
  return absl::OkStatus();
}

}  // namespace npukit::conformance
