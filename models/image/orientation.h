// Cameras store pixels as the sensor saw them, with a number from 1 to 8 that says how to turn
// them.
#ifndef NPUKIT_MODELS_IMAGE_ORIENTATION_H_
#define NPUKIT_MODELS_IMAGE_ORIENTATION_H_

#include <string_view>

#include "models/image/image.h"

namespace npukit {

inline constexpr std::string_view kExifPrefix{"Exif\0\0", 6};

// EXIF outranks XMP. Missing or damaged metadata gives 1, which is upright.
int ReadOrientation(std::string_view exif, std::string_view xmp);

// Leaves the image alone for a number that is not an orientation.
Image TurnUpright(Image image, int orientation);

}  // namespace npukit

#endif  // NPUKIT_MODELS_IMAGE_ORIENTATION_H_
