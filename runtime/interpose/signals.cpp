// The process has one handler of SIGSEGV, this library's. What the program installs is only remembered, is
// reported back to it as if it were in force, and gets the faults that are not about tracked memory. No
// thread may block the signal either, since a fault would then end the process.
#include "interpose/signals.hpp"

#include "interpose/block_map.hpp"

#include <pthread.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

namespace kernelc::interpose {

using signal_action = struct sigaction;
using plain_handler = void (*)(int);

namespace {

// The bits of x86's page fault code.
constexpr greg_t fault_was_write = 2;
constexpr greg_t fault_was_fetch = 16;

/// Each change fills the next one, so that a fault on another thread never reads half of one.
constinit std::array<signal_action, 16> program_actions{};
constinit std::atomic<unsigned> action_changes = 0;
constinit std::atomic<const signal_action*> program_action = nullptr;

int library_sigaction(int number, const signal_action* action, signal_action* previous) noexcept {
  return next<library_sigaction>("sigaction")(number, action, previous);
}

const signal_action* remember(const signal_action& action) {
  signal_action& kept = program_actions[action_changes++ % program_actions.size()];
  kept = action;
  return program_action.exchange(&kept);
}

/// Does what the kernel would have done with the program's action.
void pass_to_program(siginfo_t* info, ucontext_t* context) {
  const signal_action action = *program_action.load();
  const bool was_sent = info->si_code <= 0;
  const signal_action usual{};
  if (action.sa_handler == SIG_IGN && was_sent)
    return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // The instruction faults again, so a core dump shows it.
    library_sigaction(SIGSEGV, &usual, nullptr);
    if (was_sent || info->si_code == SI_KERNEL)
      raise(SIGSEGV);
    return;
  }
  if ((static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0)
    remember(usual);
  sigset_t mask;
  sigorset(&mask, &context->uc_sigmask, &action.sa_mask);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0)
    action.sa_sigaction(SIGSEGV, info, context);
  else
    action.sa_handler(SIGSEGV);
}

bool serve(const siginfo_t& info, const ucontext_t& context) {
  const greg_t code = context.uc_mcontext.gregs[REG_ERR];
  if (info.si_code <= 0 || (code & fault_was_fetch) != 0)
    return false;
  const address location = address_of(info.si_addr);
  large_block* block = block_map::find_large(location);
  return block != nullptr && block->tracking.load() != nullptr &&
         runtime->serve_fault(*block, location,
                              (code & fault_was_write) != 0 ? host_access::write : host_access::read);
}

void on_fault(int, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const bool is_served = serve(*info, *static_cast<ucontext_t*>(context));
  errno = saved_errno;
  if (!is_served)
    pass_to_program(info, static_cast<ucontext_t*>(context));
}

/// A copy of a mask that leaves SIGSEGV unblocked.
class open_mask {
public:
  explicit open_mask(const sigset_t* mask) : is_null_(mask == nullptr) {
    if (mask != nullptr) {
      mask_ = *mask;
      sigdelset(&mask_, SIGSEGV);
    }
  }
  const sigset_t* get() const { return is_null_ ? nullptr : &mask_; }

private:
  sigset_t mask_{};
  bool is_null_;
};

void note_handler(int number, plain_handler handler) {
  constexpr int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGSYS};
  if (handler != SIG_DFL && handler != SIG_IGN && number > 0 && number < NSIG &&
      std::ranges::count(faults, number) == 0)
    handled_signals |= std::uint64_t{1} << (number - 1);
}

plain_handler set_plain_handler(plain_handler handler, unsigned flags) {
  signal_action action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  install_fault_handler();
  return remember(action)->sa_handler;
}

} // namespace

void install_fault_handler() noexcept {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    signal_action ours{};
    ours.sa_sigaction = on_fault;
    ours.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | SA_RESTART;
    // Other handlers must not run in the midst of a fetch, but the process can still be ended.
    sigfillset(&ours.sa_mask);
    for (const int number :
         {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGINT, SIGTERM, SIGQUIT, SIGHUP})
      sigdelset(&ours.sa_mask, number);
    signal_action inherited{};
    library_sigaction(SIGSEGV, nullptr, &inherited);
    remember(inherited);
    library_sigaction(SIGSEGV, &ours, nullptr);

    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
  });
}

KERNELC_REPLACE(int, sigaction, int number, const signal_action* action, signal_action* previous) {
  if (number != SIGSEGV) {
    if (action == nullptr)
      return library_sigaction(number, nullptr, previous);
    note_handler(number, action->sa_handler);
    signal_action opened = *action;
    sigdelset(&opened.sa_mask, SIGSEGV);
    return library_sigaction(number, &opened, previous);
  }
  install_fault_handler();
  const signal_action* before = action != nullptr ? remember(*action) : program_action.load();
  if (previous != nullptr)
    *previous = *before;
  return 0;
}

#define KERNELC_SIGNAL(name, flags)                                                                          \
  KERNELC_REPLACE(plain_handler, name, int number, plain_handler handler) {                                  \
    note_handler(number, handler);                                                                           \
    return number == SIGSEGV && handler != SIG_ERR ? set_plain_handler(handler, flags)                       \
                                                   : KERNELC_NEXT(name)(number, handler);                    \
  }

KERNELC_SIGNAL(signal, SA_RESTART)
KERNELC_SIGNAL(bsd_signal, SA_RESTART)
KERNELC_SIGNAL(sysv_signal, SA_RESETHAND | SA_NODEFER)
KERNELC_SIGNAL(__sysv_signal, SA_RESETHAND | SA_NODEFER) // What `signal` means in strict ISO C.

KERNELC_REPLACE(int, pthread_sigmask, int how, const sigset_t* mask, sigset_t* previous) {
  return KERNELC_NEXT(pthread_sigmask)(how, how == SIG_UNBLOCK ? mask : open_mask(mask).get(), previous);
}
KERNELC_REPLACE(int, sigprocmask, int how, const sigset_t* mask, sigset_t* previous) {
  return KERNELC_NEXT(sigprocmask)(how, how == SIG_UNBLOCK ? mask : open_mask(mask).get(), previous);
}
KERNELC_REPLACE(int, pthread_attr_setsigmask_np, pthread_attr_t* attributes, const sigset_t* mask) {
  return KERNELC_NEXT(pthread_attr_setsigmask_np)(attributes, open_mask(mask).get());
}
KERNELC_REPLACE(int, sigsuspend, const sigset_t* mask) {
  return KERNELC_NEXT(sigsuspend)(open_mask(mask).get());
}

} // namespace kernelc::interpose
