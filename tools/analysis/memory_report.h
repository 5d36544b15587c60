// What a workload needs of memory, from the types in a package.
#ifndef NPUKIT_TOOLS_ANALYSIS_MEMORY_REPORT_H_
#define NPUKIT_TOOLS_ANALYSIS_MEMORY_REPORT_H_

#include <cstdint>
#include <string>

#include "sdk/base/json.h"
#include "sdk/package/package.h"

namespace npukit {

struct MemoryReport {
  // For `package.options.batch_size` sequences of `tokens` each.
  static MemoryReport Of(const Package& package, int64_t tokens, int64_t capacity_bytes);

  // docs/timing.md explains the fields.
  Json ToJson() const;
  std::string ToText() const;

  int64_t chips = 1;
  int64_t capacity_bytes = 0;

  // On the fullest chip. Its states are the cache that the whole batch needs, whether or not it
  // fits.
  Footprint needed;

  // The rest is summed over the chips. A token reads a row of a table, and only its own experts.
  int64_t weight_bytes = 0;
  double weight_bytes_per_token = 0;

  // Of the layers that keep every token, and of those that keep a window of them.
  int64_t cache_bytes_per_token = 0;
  int64_t window_bytes_per_token = 0;

  // Of recurrences and of cross-attention.
  int64_t state_bytes_per_sequence = 0;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_MEMORY_REPORT_H_
