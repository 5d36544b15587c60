// Writes timed text. Public API.
#ifndef NPUKIT_MODELS_SPEECH_SUBTITLES_H_
#define NPUKIT_MODELS_SPEECH_SUBTITLES_H_

#include <string>

#include "models/speech/transcript.h"

namespace npukit {

// A SubRip file with a one-line cue for each segment that has text. Cues do not overlap, and one
// that starts within the audio ends within it.
std::string FormatSrt(const Transcript& transcript);

// "[00:00:01,500 --> 00:00:04,000] The text", without a newline.
std::string FormatSegment(const TranscriptSegment& segment);

}  // namespace npukit

#endif  // NPUKIT_MODELS_SPEECH_SUBTITLES_H_
