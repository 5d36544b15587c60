// The table that the test devices export, which leads to that of the variant with its patch.
#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "conformance/test_devices/variant.h"

namespace npukit::conformance {
namespace {

// The table of the variant that was opened last. A process uses one variant at a time.
std::atomic<const NpukitDeviceApi*> active = nullptr;

NpukitStatus OpenVariant(const NpukitOpenArgs* args, NpukitDevice** device, NpukitError* error) {
  static std::mutex mutex;
  static auto* const tables = new std::map<std::string, NpukitDeviceApi>;
  std::string name;
  for (size_t i = 0; i < args->num_options; ++i) {
    if (std::string_view(args->option_keys[i]) == "variant") name = args->option_values[i];
  }
  {
    const std::scoped_lock lock(mutex);
    const auto [entry, is_new] = tables->try_emplace(name, SoundApi());
    const Variant variant = is_new ? VariantNamed(name).value_or(Variant()) : Variant();
    if (variant.patch != nullptr) variant.patch(entry->second);
    active = &entry->second;
  }
  return active.load()->open(args, device, error);
}

template <auto kFunction>
void ForwardOne(NpukitDeviceApi& api) {
  api.*kFunction = [](auto... args) { return (active.load()->*kFunction)(args...); };
}

template <auto... kFunctions>
void ForwardToActive(NpukitDeviceApi& api) {
  (ForwardOne<kFunctions>(api), ...);
}

NpukitDeviceApi ExportedApi() {
  using Api = NpukitDeviceApi;
  Api api = SoundApi();
  api.open = OpenVariant;
  ForwardToActive<&Api::close, &Api::describe, &Api::buffer_create, &Api::buffer_destroy,
                  &Api::buffer_write, &Api::buffer_read, &Api::buffer_copy, &Api::compile,
                  &Api::serialize, &Api::load, &Api::executable_destroy, &Api::execute,
                  &Api::submit, &Api::event_done, &Api::event_wait, &Api::event_destroy, &Api::lose,
                  &Api::memory_in_use>(api);
  return api;
}

}  // namespace
}  // namespace npukit::conformance

const NpukitDeviceApi* npukit_get_device_api() {
  static const NpukitDeviceApi api = npukit::conformance::ExportedApi();
  return &api;
}
