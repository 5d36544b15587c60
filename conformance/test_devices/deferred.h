// Makes a test device really asynchronous: submitted work waits in a queue until a call needs it.
// The queue is the process's, which a legal device's may be.
#ifndef NPUKIT_CONFORMANCE_TEST_DEVICES_DEFERRED_H_
#define NPUKIT_CONFORMANCE_TEST_DEVICES_DEFERRED_H_

#include "sdk/device/npukit_device.h"

namespace npukit::conformance {

void DeferSubmissions(NpukitDeviceApi& api);

// Runs the queue in reverse.
void DeferAndReorder(NpukitDeviceApi& api);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_TEST_DEVICES_DEFERRED_H_
