// The entry point of libnpukit_sim.so.
#include "simulator/backend.h"

const NpukitDeviceApi* npukit_get_device_api() { return npukit::sim::SimulatorApi(); }
