#ifndef NPUKIT_SDK_DEVICE_OPTIONAL_FEATURES_H_
#define NPUKIT_SDK_DEVICE_OPTIONAL_FEATURES_H_

#include <string>
#include <vector>

namespace npukit {

// All that a device may declare. A conformance case that needs one applies only if it does.
inline std::vector<std::string> OptionalFeatures() {
  return {"w4a16",         "w8a16",  "lora",  "multi_chip", "convolution", "scalar_math",
          "text_encoders", "vision", "audio", "vae",        "unet",        "controlnet"};
}

}  // namespace npukit

#endif  // NPUKIT_SDK_DEVICE_OPTIONAL_FEATURES_H_
