// Replays the cases of tools/goldens/whisper_cases.py.
#ifndef NPUKIT_CONFORMANCE_SPEECH_GOLDENS_H_
#define NPUKIT_CONFORMANCE_SPEECH_GOLDENS_H_

#include "models/speech/transcriber.h"
#include "sdk/base/json.h"

namespace npukit::speech {

// The simulator at fp32, with token timestamps if the case has them.
PipelineOptions OptionsFor(const Json& golden);

// Expects transformers' tokens, text, language and times, both streamed and returned.
void ExpectGolden(Transcriber& transcriber, const Json& golden);

}  // namespace npukit::speech

#endif  // NPUKIT_CONFORMANCE_SPEECH_GOLDENS_H_
