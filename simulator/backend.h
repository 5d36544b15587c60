#ifndef NPUKIT_SIMULATOR_BACKEND_H_
#define NPUKIT_SIMULATOR_BACKEND_H_

#include "sdk/device/npukit_device.h"

namespace npukit::sim {

// The simulator behind the device ABI.
const NpukitDeviceApi* SimulatorApi();

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_BACKEND_H_
