// Convolutions and their norms. An image is [rows,height,width,channels], and a signal
// [rows,steps,channels].
#ifndef NPUKIT_MODELS_BLOCKS_CONVOLUTION_H_
#define NPUKIT_MODELS_BLOCKS_CONVOLUTION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "models/blocks/network.h"

namespace npukit {

// PyTorch's Conv1d or Conv2d. Each list has an entry for each axis between the rows and the
// channels, and `padding` has two: before and after.
struct Convolution {
  std::string name;
  int64_t outputs = 0;
  std::vector<int64_t> taps;
  std::vector<int64_t> stride;
  std::vector<int64_t> padding;
  int64_t groups = 1;
  bool bias = false;

  // For a signal: the kernel is stored as a direction and, for each tap, a length.
  bool weight_norm = false;
};

ValueId Convolve(Network& net, ValueId x, const Convolution& convolution);

// With its running statistics.
ValueId BatchNorm(Network& net, ValueId x, const std::string& module);

// A group norm of a signal with a group for each channel. `weights` [rows,1,steps] sum to 1 in each
// row, and are 0 on padding, which the `group_norm` op could not leave out.
ValueId NormalizeOverTime(Network& net, ValueId x, ValueId weights, const std::string& module);

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_CONVOLUTION_H_
