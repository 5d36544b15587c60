#include "models/speech/subtitles.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace npukit {
namespace {

int64_t Milliseconds(double seconds) { return std::llround(seconds * 1000); }

std::string Clock(int64_t milliseconds) {
  const int64_t seconds = milliseconds / 1000;
  return absl::StrFormat("%02d:%02d:%02d,%03d", seconds / 3600, seconds / 60 % 60, seconds % 60,
                         milliseconds % 1000);
}

std::string OneLine(std::string text) {
  std::ranges::replace_if(text, [](char c) { return absl::ascii_iscntrl(c); }, ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

// SubRip has no escapes. An invisible word joiner keeps text from reading as a tag or a time line.
std::string WithoutMarkup(const std::string& text) {
  return absl::StrReplaceAll(
      text, {{"<", "<\u2060"}, {"{", "{\u2060"}, {"\\", "\\\u2060"}, {"-->", "--\u2060>"}});
}

}  // namespace

std::string FormatSrt(const Transcript& transcript) {
  const int64_t duration = Milliseconds(transcript.audio_seconds);
  std::string srt;
  int cues = 0;
  int64_t end = 0;
  for (const TranscriptSegment& segment : transcript.segments) {
    const std::string text = OneLine(segment.text);
    if (text.empty()) continue;
    const int64_t start = std::max(Milliseconds(segment.start_seconds), end);
    end = std::max(Milliseconds(segment.end_seconds), start + 1);
    if (start < duration) end = std::min(end, duration);
    absl::StrAppendFormat(&srt, "%d\n%s --> %s\n%s\n\n", ++cues, Clock(start), Clock(end),
                          WithoutMarkup(text));
  }
  return srt;
}

std::string FormatSegment(const TranscriptSegment& segment) {
  return absl::StrFormat("[%s --> %s] %s", Clock(Milliseconds(segment.start_seconds)),
                         Clock(Milliseconds(segment.end_seconds)), OneLine(segment.text));
}

}  // namespace npukit
