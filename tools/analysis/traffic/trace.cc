#include "tools/analysis/traffic/trace.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <random>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "sdk/base/file.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "tools/analysis/csv_table.h"

namespace npukit::traffic {

namespace {

// Past this, a double no longer tells microseconds apart.
constexpr double kMaxSeconds = 4e9;

struct Columns {
  std::string_view time;
  std::string_view prompt;
  std::string_view output;
  double seconds_per_unit;
};

constexpr auto kFormats = std::to_array<Columns>({
    {"TIMESTAMP", "ContextTokens", "GeneratedTokens", 1},
    {"arrived_at", "num_prefill_tokens", "num_decode_tokens", 1},
    {"timestamp", "input_length", "output_length", 1e-3},
    {"arrival_time", "input_toks", "output_toks", 1},
});

// The row's own spelling of a name, which may differ in case.
std::string KeyIn(const Settings& row, std::string_view name) {
  for (const std::string& key : row.json().keys()) {
    if (absl::EqualsIgnoreCase(key, name)) return key;
  }
  return std::string(name);
}

class TraceReader {
 public:
  absl::Status Add(const Settings& row) {
    if (std::ssize(trace_) == kMaxRequests)
      return InvalidArgument("a trace may have at most ", kMaxRequests, " requests");
    if (columns_ == nullptr) {
      const auto found = std::ranges::find_if(
          kFormats, [&](const Columns& each) { return row.Has(KeyIn(row, each.prompt)); });
      if (found == kFormats.end()) {
        row.Reject("ContextTokens",
                   "a trace needs Azure's TIMESTAMP, ContextTokens and GeneratedTokens, Vidur's "
                   "arrived_at, num_prefill_tokens and num_decode_tokens, or Mooncake's timestamp, "
                   "input_length and output_length");
        return row.status();
      }
      columns_ = &*found;
      time_ = KeyIn(row, found->time);
      prompt_ = KeyIn(row, found->prompt);
      output_ = KeyIn(row, found->output);
    }
    // Even a request that got no text had one token chosen, which ended it.
    trace_.push_back({Seconds(row), Count(row, prompt_, 1),
                      std::max<int64_t>(Count(row, output_, 0), 1), row.Ints("hash_ids")});
    return row.status();
  }

  Trace Finish() && {
    std::ranges::stable_sort(trace_, {}, &Arrival::seconds);
    const double first = trace_.empty() ? 0 : trace_[0].seconds;
    for (Arrival& arrival : trace_) arrival.seconds -= first;
    return std::move(trace_);
  }

 private:
  // Data frames write a whole number as 12.0.
  static int64_t Count(const Settings& row, std::string_view key, int64_t least) {
    const double count = row.Float(key);
    if (count >= least && count <= Settings::kMaxSize && count == std::floor(count))
      return static_cast<int64_t>(count);
    row.Reject(key,
               absl::StrCat("it must be a whole number from ", least, " to ", Settings::kMaxSize));
    return least;
  }

  double Seconds(const Settings& row) {
    const Json& given = row.json()[time_];
    const double seconds = given.is_string() ? SinceFirstDate(given.as_string())
                                             : row.Float(time_) * columns_->seconds_per_unit;
    if (std::abs(seconds) <= kMaxSeconds) return seconds;
    row.Reject(time_,
               "it must be a time such as 2023-11-16 18:15:46.68, or a number below 4e9 seconds");
    return 0;
  }

  // NaN if the text is no date.
  double SinceFirstDate(const std::string& text) {
    absl::Time time;
    for (const char* format : {"%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M:%E*S%Ez",
                               "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d%ET%H:%M:%E*S%Ez"}) {
      if (!absl::ParseTime(format, text, &time, nullptr)) continue;
      first_date_ = first_date_.value_or(time);
      return absl::ToDoubleSeconds(time - *first_date_);
    }
    return NAN;
  }

  const Columns* columns_ = nullptr;
  std::string time_;
  std::string prompt_;
  std::string output_;
  std::optional<absl::Time> first_date_;
  Trace trace_;
};

absl::Status CheckRate(double rate) {
  if (rate >= 1e-6) return absl::OkStatus();
  return InvalidArgument("--rate is ", rate, "; it must be at least 1e-6 requests a second");
}

}  // namespace

absl::StatusOr<Trace> ParseTrace(std::string_view text, const std::string& source) {
  TraceReader reader;
  if (absl::StripLeadingAsciiWhitespace(text).starts_with('{')) {
    int64_t number = 0;
    for (const std::string_view line :
         absl::StrSplit(text, absl::StrContains(text, '\n') ? '\n' : '\r')) {
      const std::string place = absl::StrCat(source, ", line ", ++number);
      if (absl::StripAsciiWhitespace(line).empty()) continue;
      NPUKIT_ASSIGN_OR_RETURN(Json row, WithContext(Json::Parse(line), place));
      NPUKIT_RETURN_IF_ERROR(reader.Add(Settings(std::move(row), place)));
    }
  } else {
    NPUKIT_RETURN_IF_ERROR(
        ForEachCsvRow(text, source, [&](const Settings& row) { return reader.Add(row); }));
  }
  Trace trace = std::move(reader).Finish();
  if (trace.empty()) return InvalidArgument(source, " has no requests");
  return trace;
}

absl::StatusOr<Trace> LoadTrace(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxTraceBytes));
  return ParseTrace(text, path);
}

absl::StatusOr<Trace> DrawTrace(double rate, int64_t count, const Arrival& shape, uint64_t seed) {
  NPUKIT_RETURN_IF_ERROR(CheckRate(rate));
  if (count < 1 || count > kMaxRequests)
    return InvalidArgument("--count is ", count, "; it must be from 1 to ", kMaxRequests);
  Trace trace(count, shape);
  // The standard library's distributions differ from one host to another.
  std::mt19937_64 random(seed);
  for (int64_t i = 1; i < count; ++i)
    trace[i].seconds =
        trace[i - 1].seconds - std::log1p(-static_cast<double>(random() >> 11) * 0x1p-53) / rate;
  if (trace.back().seconds > kMaxSeconds)
    return InvalidArgument("at this --rate, --count requests would take over 4e9 seconds");
  return trace;
}

absl::Status SetRate(double rate, Trace& trace) {
  NPUKIT_RETURN_IF_ERROR(CheckRate(rate));
  if (trace.back().seconds == 0)
    return InvalidArgument("--rate cannot stretch a trace whose requests all arrive at once");
  const double factor = (trace.size() - 1) / rate / trace.back().seconds;
  for (Arrival& arrival : trace) arrival.seconds *= factor;
  return absl::OkStatus();
}

}  // namespace npukit::traffic
