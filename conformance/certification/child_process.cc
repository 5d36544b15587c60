#include "conformance/certification/child_process.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

// The reply is one byte of status code, then the result or the message.
[[noreturn]] void BeChild(absl::FunctionRef<absl::StatusOr<std::string>()> body, int channel) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Outside the terminal's foreground group, printing could otherwise stop the process.
  std::signal(SIGTTOU, SIG_IGN);
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const absl::StatusOr<std::string> result = body();
  const std::string reply = absl::StrCat(std::string(1, static_cast<char>(result.status().code())),
                                         result.ok() ? *result : result.status().message());
  std::fflush(nullptr);
  _exit(write(channel, reply.data(), reply.size()) == std::ssize(reply) ? 0 : 1);
}

// Leaves the child unreaped, so that its id cannot yet pass to another process.
void AwaitEnd(pid_t child) {
  siginfo_t info = {};
  while (waitid(P_PID, child, &info, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
  }
}

}  // namespace

absl::StatusOr<std::string> RunInChild(absl::FunctionRef<absl::StatusOr<std::string>()> body,
                                       absl::Duration limit) {
  const int channel = memfd_create("npukit-reply", MFD_CLOEXEC);
  if (channel < 0) return absl::ErrnoToStatus(errno, "cannot make a channel to a child process");
  const absl::Cleanup closer = [channel] { close(channel); };
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) return absl::ErrnoToStatus(errno, "cannot start a child process");
  if (child == 0) BeChild(body, channel);
  setpgid(child, child);

  const std::future<void> end = std::async(std::launch::async, AwaitEnd, child);
  // A longer wait would overflow the clock's count of nanoseconds.
  const absl::Duration wait = std::min(limit, absl::Hours(1'000'000));
  const bool ended = end.wait_for(absl::ToChronoNanoseconds(wait)) == std::future_status::ready;
  kill(-child, SIGKILL);
  kill(child, SIGKILL);
  end.wait();
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (!ended) {
    return absl::AbortedError(
        absl::StrCat("the device was stopped at the time limit of ", absl::FormatDuration(limit)));
  }
  if (WIFSIGNALED(status)) {
    return absl::AbortedError(absl::StrCat("the device crashed with signal ", WTERMSIG(status),
                                           " (", strsignal(WTERMSIG(status)), ")"));
  }
  std::string reply(lseek(channel, 0, SEEK_END), '\0');
  if (WEXITSTATUS(status) != 0 || reply.empty() ||
      pread(channel, reply.data(), reply.size(), 0) != std::ssize(reply)) {
    return absl::AbortedError(
        absl::StrCat("the device ended its process with exit status ", WEXITSTATUS(status)));
  }
  if (reply[0] != 0) return absl::Status(static_cast<absl::StatusCode>(reply[0]), reply.substr(1));
  return reply.substr(1);
}

}  // namespace npukit::conformance
