#include "models/audio/audio.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>

#include "absl/strings/str_cat.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sndfile.h"

namespace npukit {
namespace {

constexpr std::string_view kFolder = "models/audio/testdata";
constexpr int kRate = 16000;
constexpr int kWav = SF_FORMAT_WAV | SF_FORMAT_PCM_16;
constexpr int kFloatWav = SF_FORMAT_WAV | SF_FORMAT_FLOAT;

double Tone(double hertz, int64_t index, int rate) {
  return std::sin(2 * std::numbers::pi * hertz * index / rate);
}

// The file has no extension, so its contents must give the format.
std::string Save(int format, int rate, int channels, const std::vector<float>& interleaved) {
  std::string path = JoinPath(MakeScratchDirectory(), "sound");
  SF_INFO info{.samplerate = rate, .channels = channels, .format = format};
  SNDFILE* file = sf_open(path.c_str(), SFM_WRITE, &info);
  EXPECT_NE(file, nullptr) << sf_strerror(nullptr);
  sf_write_float(file, interleaved.data(), std::ssize(interleaved));
  sf_close(file);
  return path;
}

std::string SaveBytes(std::string_view name, std::string_view bytes) {
  std::string path = JoinPath(MakeScratchDirectory(), name);
  EXPECT_OK(WriteFile(path, bytes));
  return path;
}

TEST(LoadAudioTest, MixesAndResamplesEveryFormat) {
  struct Case {
    int format;
    int rate;
    int channels;
    double tolerance;
  };
  // Lossless formats may be off by their quantization, and lossy ones by a tenth of the tone.
  for (const auto& [format, rate, channels, tolerance] : std::vector<Case>{
           {kWav, kRate, 1, 1e-4},
           {kWav, 8000, 2, 1e-4},
           {kFloatWav, 96000, 6, 1e-5},
           {SF_FORMAT_WAV | SF_FORMAT_PCM_U8, 11025, 1, 2e-2},
           {SF_FORMAT_FLAC | SF_FORMAT_PCM_24, 44100, 2, 1e-5},
           {SF_FORMAT_OGG | SF_FORMAT_VORBIS, 22050, 2, 3e-2},
           {SF_FORMAT_OGG | SF_FORMAT_OPUS, 48000, 1, 3e-2},
           {SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, 44100, 2, 3e-2},
       }) {
    SCOPED_TRACE(testing::Message() << std::hex << format << std::dec << " at " << rate);
    // The channels' gains average 0.3. The high tone must be filtered out, or it would alias.
    std::vector<float> interleaved;
    for (int i = 0; i < rate; ++i) {
      for (int c = 1; c <= channels; ++c) {
        interleaved.push_back(0.6 * c / (channels + 1) * Tone(440, i, rate) +
                              (rate > 22000 ? 0.2 * Tone(10000, i, rate) : 0));
      }
    }
    ASSERT_OK_AND_ASSIGN(const auto samples,
                         LoadAudio(Save(format, rate, channels, interleaved), kRate));
    ASSERT_EQ(samples.size(), kRate);
    double worst = 0;
    for (int i = kRate / 10; i < kRate - kRate / 10; ++i) {
      worst = std::max(worst, std::abs(samples[i] - 0.3 * Tone(440, i, kRate)));
    }
    EXPECT_LT(worst, tolerance);
  }
}

TEST(LoadAudioTest, NamesWhatIsWrong) {
  EXPECT_ERROR(LoadAudio("absent.wav", kRate), "cannot read absent.wav");
  EXPECT_ERROR(LoadAudio(SaveBytes("a.wav", ""), kRate), "a.wav: the audio file is empty");
  EXPECT_ERROR(LoadAudio(SaveBytes("a.wav", std::string(99, 'x')), kRate), "not WAV, FLAC, OGG");
  EXPECT_ERROR(LoadAudio(Save(kWav, 44100, 1, {}), kRate), "no samples");
  EXPECT_ERROR(LoadAudio(Save(kWav, 5, 1, {0}), kRate), "sample rate is 5 Hz");
  EXPECT_ERROR(LoadAudio(Save(kWav, kRate, 1, {0}), 0), "requested sample rate is 0 Hz");
  EXPECT_ERROR(LoadAudio(Save(kFloatWav, kRate, 1, {0, NAN}), kRate), "sample 1 is nan");

  for (const char* name : {"short.flac", "long.ogg"}) {
    ASSERT_OK_AND_ASSIGN(std::string file, ReadFile(JoinPath(kFolder, name), 1 << 20));
    file.replace(file.size() / 2, 100, 100, 'x');
    EXPECT_ERROR(LoadAudio(SaveBytes(name, file), kRate), "corrupt");
  }
  ASSERT_OK_AND_ASSIGN(std::string flac, ReadFile(JoinPath(kFolder, "short.flac"), 1 << 20));
  EXPECT_ERROR(LoadAudio(SaveBytes("a", flac.substr(0, flac.size() / 2)), kRate), "truncated");
  // Bytes 22 to 25 of a FLAC file are the low 32 bits of its length in samples.
  flac[22] = 0x7F;
  EXPECT_ERROR(LoadAudio(SaveBytes("a", flac), kRate), "limit of 4 hours");
}

TEST(LoadAudioTest, ReadsFilesThatWereWrittenToAPipe) {
  // A writer that cannot seek leaves the length unknown.
  ASSERT_OK_AND_ASSIGN(std::string wav, ReadFile(Save(kWav, kRate, 1, {0.5, 0, 0}), 100));
  wav.replace(4, 4, 4, '\xFF').replace(wav.find("data") + 4, 4, 4, '\xFF');
  ASSERT_OK_AND_ASSIGN(const auto samples, LoadAudio(SaveBytes("a", wav), kRate));
  EXPECT_THAT(samples, testing::ElementsAre(0.5, 0, 0));

  const std::string path = JoinPath(kFolder, "short.flac");
  ASSERT_OK_AND_ASSIGN(std::string flac, ReadFile(path, 1 << 20));
  flac.replace(22, 4, 4, '\0');
  ASSERT_OK_AND_ASSIGN(const auto speech, LoadAudio(SaveBytes("a", flac), kRate));
  EXPECT_TRUE(speech == *LoadAudio(path, kRate));
}

constexpr int kMp3 = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III;

// A file that holds half a second of hiss, which takes many bits, and then a tone.
std::string Recording(int format, int rate, int channels, int seconds, double hertz) {
  std::minstd_rand random;
  std::vector<float> interleaved;
  for (int i = 0; i < seconds * rate; ++i) {
    const double hiss = static_cast<double>(random() % 1000) / 2000 - 0.25;
    interleaved.insert(interleaved.end(), channels,
                       i < rate / 2 ? hiss : 0.3 * Tone(hertz, i, rate));
  }
  return ReadFile(Save(format, rate, channels, interleaved), 1 << 24).value();
}

// The amplitude of a tone in the half second from `start` on.
double Amplitude(const std::vector<float>& samples, double start, double hertz) {
  std::complex<double> sum;
  for (int i = 0; i < kRate / 2; ++i) {
    sum += std::polar(1.0, 2 * std::numbers::pi * hertz * i / kRate) *
           double{samples.at(static_cast<size_t>(start * kRate) + i)};
  }
  return std::abs(sum) * 4 / kRate;
}

TEST(LoadAudioTest, HearsEveryOneOfJoinedFiles) {
  const std::string tag = std::string("ID3\3\0\0\0\0\x20\0", 10) + std::string(4096, '\xFF');
  for (const int format : {kMp3, kWav, SF_FORMAT_FLAC | SF_FORMAT_PCM_16,
                           SF_FORMAT_OGG | SF_FORMAT_VORBIS, SF_FORMAT_OGG | SF_FORMAT_OPUS}) {
    SCOPED_TRACE(testing::Message() << std::hex << format);
    const std::string first = Recording(format, kRate, 1, 2, 440);
    const std::string file =
        absl::StrCat(first, first, format == kMp3 ? tag : "", Recording(format, 48000, 2, 3, 1000));
    ASSERT_OK_AND_ASSIGN(const auto samples, LoadAudio(SaveBytes("a", file), kRate));
    // Each later MP3 keeps its encoder's padding, of up to four frames.
    EXPECT_NEAR(static_cast<double>(samples.size()) / kRate, 7, format == kMp3 ? 0.25 : 0);
    EXPECT_NEAR(Amplitude(samples, 3, 440), 0.3, 0.03);
    EXPECT_NEAR(Amplitude(samples, 6.4, 1000), 0.3, 0.03);
  }
}

TEST(LoadAudioTest, HearsAnMp3WithoutALengthTagToItsEnd) {
  const std::string tagged = Recording(kMp3, 44100, 1, 8, 440);
  const size_t tag = tagged.find("Xing");
  ASSERT_NE(tag, std::string::npos);
  const std::string bare = tagged.substr(tagged.find("\xFF\xFB", tag + 160));
  // The last starts and ends within a frame.
  for (const std::string& file : {bare, bare.substr(50, bare.size() - 60)}) {
    ASSERT_OK_AND_ASSIGN(const auto samples, LoadAudio(SaveBytes("a.mp3", file), kRate));
    EXPECT_NEAR(static_cast<double>(samples.size()) / kRate, 8, 0.1);
    EXPECT_NEAR(Amplitude(samples, 7.3, 440), 0.3, 0.03);
  }
  std::minstd_rand random;
  std::string noise(1 << 20, 'x');
  std::generate(noise.begin() + 4, noise.end(), [&] { return static_cast<char>(random() >> 8); });
  EXPECT_ERROR(LoadAudio(SaveBytes("a.mp3", noise), kRate), "not WAV, FLAC, OGG or MP3");
}

TEST(LoadAudioTest, ReadsAWavWhoseSizesAreZero) {
  ASSERT_OK_AND_ASSIGN(std::string wav, ReadFile(Save(kFloatWav, kRate, 1, {0.5, 0, 1}), 200));
  wav.replace(4, 4, 4, '\0').replace(wav.find("data") + 4, 4, 4, '\0');
  ASSERT_OK_AND_ASSIGN(const auto samples, LoadAudio(SaveBytes("a", wav), kRate));
  EXPECT_THAT(samples, testing::ElementsAre(0.5, 0, 1));
}

}  // namespace
}  // namespace npukit
