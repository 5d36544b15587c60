#include "conformance/cases/optional_abi_cases.h"

#include <utility>

#include "absl/time/clock.h"
#include "conformance/cases/expectations.h"
#include "conformance/cases/shift_program.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

namespace {

using Code = absl::StatusCode;

// As much work as every device takes on one axis, so that one which does not wait for it is caught.
constexpr int64_t kElements = 16383;
constexpr absl::Duration kPatience = absl::Seconds(10);

struct Setup {
  static absl::StatusOr<Setup> Open(const Plugin& plugin, const Trial& trial) {
    NPUKIT_ASSIGN_OR_RETURN(Device device, OpenChips(plugin, 1));
    Setup setup{plugin, trial, {std::move(device), trial.precision, kElements}};
    NPUKIT_ASSIGN_OR_RETURN(setup.add_one, setup.program.Compile(1));
    NPUKIT_ASSIGN_OR_RETURN(setup.x, setup.program.BufferOf(0));
    NPUKIT_ASSIGN_OR_RETURN(setup.y, setup.program.BufferOf(100));
    return setup;
  }

  absl::StatusOr<Event> Submit() const { return add_one.Submit({&x, 1}, {&y, 1}); }

  Plugin plugin;
  Trial trial;
  ShiftProgram program;
  Executable add_one;
  Buffer x;
  Buffer y;
};

absl::Status InOrder(Setup& s) {
  constexpr int kExecutions = 100;
  std::vector<Event> events;
  for (int i = 0; i < kExecutions; ++i) {
    NPUKIT_ASSIGN_OR_RETURN(events.emplace_back(), s.Submit());
    std::swap(s.x, s.y);
  }
  NPUKIT_RETURN_IF_ERROR(events.back().Wait());
  for (const Event& event : events)
    NPUKIT_RETURN_IF_ERROR(Expect(event.Done(), "an event is done once a later one is"));
  NPUKIT_RETURN_IF_ERROR(events.front().Wait());
  return ExpectValue(s.x, s.program.Value(kExecutions),
                     "executions run in the order of their submission");
}

absl::Status LaterCalls(Setup& s) {
  NPUKIT_ASSIGN_OR_RETURN(Event event, s.Submit());
  NPUKIT_RETURN_IF_ERROR(
      ExpectValue(s.y, s.program.Value(1), "a read comes after the work that was submitted"));
  NPUKIT_RETURN_IF_ERROR(s.x.Write(0, s.program.Value(10).bytes()));
  NPUKIT_ASSIGN_OR_RETURN(event, s.Submit());
  NPUKIT_RETURN_IF_ERROR(s.x.Write(0, s.program.Value(20).bytes()));
  NPUKIT_RETURN_IF_ERROR(
      ExpectValue(s.y, s.program.Value(11), "a write comes after the work that was submitted"));
  NPUKIT_ASSIGN_OR_RETURN(event, s.Submit());
  NPUKIT_RETURN_IF_ERROR(s.x.CopyFrom(0, s.y, 0, s.y.size()));
  NPUKIT_RETURN_IF_ERROR(
      ExpectValue(s.x, s.program.Value(21), "a copy comes after the work that was submitted"));
  NPUKIT_ASSIGN_OR_RETURN(event, s.Submit());
  NPUKIT_RETURN_IF_ERROR(s.add_one.Execute({&s.y, 1}, {&s.x, 1}));
  return ExpectValue(s.x, s.program.Value(23),
                     "an execution comes after the work that was submitted");
}

absl::Status Polling(Setup& s) {
  NPUKIT_ASSIGN_OR_RETURN(const Event event, s.Submit());
  for (const absl::Time start = absl::Now(); !event.Done(); absl::SleepFor(absl::Milliseconds(1))) {
    NPUKIT_RETURN_IF_ERROR(
        Expect(absl::Now() - start < kPatience,
               absl::StrCat("an event is done within ", absl::FormatDuration(kPatience))));
  }
  NPUKIT_RETURN_IF_ERROR(event.Wait());
  return ExpectValue(s.y, s.program.Value(1), "the work of an event that is done is done");
}

absl::Status Lifetimes(Setup& s) {
  NPUKIT_RETURN_IF_ERROR(s.Submit().status());
  s.add_one = {};
  s.x = {};
  NPUKIT_ASSIGN_OR_RETURN(s.x, s.program.BufferOf(50));
  return ExpectValue(s.y, s.program.Value(1),
                     "work outlives its event, its executable and its input");
}

absl::Status WrongArguments(Setup& s) {
  NPUKIT_RETURN_IF_ERROR(ExpectRefusal(s.add_one.Submit({}, {&s.y, 1}).status(),
                                       Code::kInvalidArgument, "submitting too few parameters"));
  return Polling(s);
}

absl::Status Loss(Setup& s) {
  const Device& device = s.program.device();
  NPUKIT_ASSIGN_OR_RETURN(const std::string serialized, s.add_one.Serialize());
  NPUKIT_RETURN_IF_ERROR(device.Lose());
  Bytes bytes(8);
  const std::pair<absl::Status, const char*> calls[] = {
      {s.add_one.Execute({&s.x, 1}, {&s.y, 1}), "execute"},
      {s.x.Write(0, bytes), "buffer_write"},
      {s.x.Read(0, bytes), "buffer_read"},
      {s.y.CopyFrom(0, s.x, 0, 8), "buffer_copy"},
      {device.CreateBuffer({.size = 8}).status(), "buffer_create"},
      {s.program.Compile(2).status(), "compile"},
      {device.Load(serialized).status(), "load"}};
  for (const auto& [status, call] : calls)
    NPUKIT_RETURN_IF_ERROR(
        ExpectRefusal(status, Code::kAborted, absl::StrCat(call, " on a lost device")));

  // The lost device is closed before it is opened again.
  s = {s.plugin, s.trial, {Device(), s.trial.precision}};
  NPUKIT_ASSIGN_OR_RETURN(const Setup again, Setup::Open(s.plugin, s.trial));
  NPUKIT_ASSIGN_OR_RETURN(const Executable loaded, again.program.device().Load(serialized));
  return again.program.Check(loaded, 1);
}

absl::Status MemoryFollowsBuffers(Setup& s) {
  constexpr int64_t kSize = 3 << 20;
  const Device& device = s.program.device();
  NPUKIT_ASSIGN_OR_RETURN(const int64_t before, device.MemoryInUse());
  NPUKIT_ASSIGN_OR_RETURN(Buffer buffer, Upload(device, Bytes(kSize, std::byte{1})));
  NPUKIT_ASSIGN_OR_RETURN(const int64_t during, device.MemoryInUse());
  buffer = {};
  NPUKIT_ASSIGN_OR_RETURN(const int64_t after, device.MemoryInUse());
  return Expect(
      during >= before + kSize && during <= device.info().memory_bytes && after <= during - kSize,
      absl::StrCat("the memory in use counts a buffer of ", kSize,
                   " bytes while it lives, but it was ", before, ", then ", during, ", then ",
                   after));
}

struct Check {
  const char* feature;
  const char* name;
  absl::Status (*run)(Setup& setup);
};

constexpr Check kChecks[] = {
    {"events", "in_order", InOrder},
    {"events", "later_calls", LaterCalls},
    {"events", "polling", Polling},
    {"events", "lifetimes", Lifetimes},
    {"events", "wrong_arguments", WrongArguments},
    {"device_loss", "recovery", Loss},
    {"memory_in_use", "follows_buffers", MemoryFollowsBuffers},
};

}  // namespace

std::vector<Case> OptionalAbiCases() {
  std::vector<Case> cases;
  for (const Check& check : kChecks) {
    cases.push_back(
        {.name = absl::StrCat("abi/", check.feature, "/", check.name),
         .feature = check.feature,
         .run = [&check](const Plugin& plugin, const Trial& trial) -> absl::StatusOr<TensorMap> {
           NPUKIT_ASSIGN_OR_RETURN(Setup setup, Setup::Open(plugin, trial));
           NPUKIT_RETURN_IF_ERROR(check.run(setup));
           return TensorMap();
         }});
  }
  return cases;
}

}  // namespace npukit::conformance
