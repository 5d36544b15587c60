#include <array>
#include <csetjmp>
#include <cstdio>
#include <utility>
#include <vector>

#include "jpeglib.h"
// After jpeglib.h, whose version number decides the values of the error codes.
#include "jerror.h"
#include "models/image/codecs.h"
#include "models/image/orientation.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

// Encoders write about ten. Each is a pass over the whole image, however few bytes it has.
constexpr int kMaxScans = 100;
constexpr int kMetadataMarker = JPEG_APP0 + 1;
constexpr std::string_view kXmpPrefix = "http://ns.adobe.com/xap/1.0/";

// The inks are stored inverted, as Adobe's programs write them and Pillow assumes.
void CmykToRgb(const uint8_t* inks, int64_t count, uint8_t* rgb) {
  for (int64_t i = 0; i < count; ++i, inks += 4) {
    for (int c = 0; c < Image::kChannels; ++c) *rgb++ = (inks[c] * inks[3] + 127) / 255;
  }
}

// libjpeg reports an error by a long jump, so whatever has a destructor is a member.
class JpegReader {
 public:
  JpegReader() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = Fail;
    errors_.emit_message = Warn;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  absl::StatusOr<StoredImage> Read(std::string_view bytes) {
    if (setjmp(failure_) == 0) Decode(bytes);
    NPUKIT_RETURN_IF_ERROR(status_);
    return std::move(result_);
  }

 private:
  static JpegReader& Self(j_common_ptr jpeg) {
    return *static_cast<JpegReader*>(jpeg->client_data);
  }

  static void Fail(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message;
    jpeg->err->format_message(jpeg, message.data());
    const bool truncated = jpeg->err->msg_code == JWRN_JPEG_EOF;
    Self(jpeg).status_ =
        InvalidArgument("the JPEG image is ", truncated ? "truncated" : "corrupt or unsupported",
                        ": ", message.data());
    std::longjmp(Self(jpeg).failure_, 1);
  }

  // After these libjpeg makes pixels up. Its other warnings are about harmless quirks.
  static void Warn(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC) {
      Fail(jpeg);
    }
  }

  static void LimitScans(j_common_ptr jpeg) {
    JpegReader& self = Self(jpeg);
    if (self.jpeg_.input_scan_number <= kMaxScans) return;
    self.status_ =
        InvalidArgument("the JPEG image has more than the limit of ", kMaxScans, " scans");
    std::longjmp(self.failure_, 1);
  }

  void ReadMetadata() {
    for (jpeg_saved_marker_ptr each = jpeg_.marker_list; each != nullptr; each = each->next) {
      const std::string_view data(reinterpret_cast<const char*>(each->data), each->data_length);
      if (data.starts_with(kExifPrefix) && result_.exif.empty()) result_.exif = data;
      if (data.starts_with(kXmpPrefix)) result_.xmp = data;
    }
  }

  void Decode(std::string_view bytes) {
    jpeg_create_decompress(&jpeg_);
    jpeg_.progress = &progress_;
    jpeg_mem_src(&jpeg_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    jpeg_save_markers(&jpeg_, kMetadataMarker, 0xFFFF);
    jpeg_read_header(&jpeg_, TRUE);
    const ImageSize size{.height = jpeg_.image_height, .width = jpeg_.image_width};
    status_ = ValidateImageSize(size);
    if (!status_.ok()) return;
    ReadMetadata();

    const bool cmyk = jpeg_.num_components == 4;
    jpeg_.out_color_space = cmyk ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(&jpeg_);
    result_.image = Image::Black(size);
    inks_.resize(size.width * 4);
    for (int64_t y = 0; y < size.height; ++y) {
      uint8_t* row = cmyk ? inks_.data() : result_.image.at(y, 0);
      jpeg_read_scanlines(&jpeg_, &row, 1);
      if (cmyk) CmykToRgb(row, size.width, result_.image.at(y, 0));
    }
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{.progress_monitor = LimitScans};
  std::jmp_buf failure_;
  absl::Status status_;
  std::vector<uint8_t> inks_;
  StoredImage result_;
};

}  // namespace

absl::StatusOr<StoredImage> DecodeJpeg(std::string_view bytes) { return JpegReader().Read(bytes); }

}  // namespace npukit
