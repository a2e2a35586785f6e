// Reports a blocked loop on standard error, with the JavaScript that is blocking it.
#include <eddy/core/watchdog.h>
#include <eddy/fs/file.h>

#include <unistd.h>
#include <v8-debug.h>

#include "runtime/host/thread.h"
#include "runtime/js/js.h"

namespace eddy::js {
namespace {

constexpr int max_frames = 12;

// V8 can be interrupted only between statements, so the stack behind execSync comes when that returns.
constexpr std::chrono::seconds longest_wait_for_stack{10};

std::string text_or(Realm& realm, v8::Local<v8::String> text, const char* otherwise) {
  return text.IsEmpty() || text->Length() == 0 ? otherwise : utf8_of(realm, text);
}

std::string running_stack(Realm& realm) {
  const v8::HandleScope handles(realm.isolate());
  const auto stack = v8::StackTrace::CurrentStackTrace(realm.isolate(), max_frames);
  std::string text;
  for (int depth = 0; depth < stack->GetFrameCount(); ++depth) {
    const auto frame = stack->GetFrame(realm.isolate(), depth);
    text += (depth == 0 ? "at " : " < ") + text_or(realm, frame->GetFunctionName(), "<anonymous>") + " (" +
            text_or(realm, frame->GetScriptNameOrSourceURL(), "<unknown>") + ":" +
            std::to_string(frame->GetLineNumber()) + ":" + std::to_string(frame->GetColumn()) + ")";
  }
  std::erase_if(text, [](unsigned char letter) { return letter < ' '; });
  return text;
}

/// One blockage, printed once by whichever thread gets to it first.
class Report {
 public:
  Report(std::string subject, Duration so_far)
      : subject_(std::move(subject)), began_(Clock::now() - so_far) {}

  void print(const std::string& stack) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(printed_, true)) return;
    const auto ms = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - began_).count();
    std::ignore =
        fs::write_all(STDERR_FILENO, "eddy: " + subject_ + " has been blocked for " + std::to_string(ms) +
                                         " ms " + (stack.empty() ? "in native code" : stack) + "\n");
    done_.notify_one();
  }

  void wait_for_stack() {
    std::unique_lock lock(mutex_);
    done_.wait_for(lock, longest_wait_for_stack, [&] { return printed_; });
  }

 private:
  std::string subject_;
  TimePoint began_;
  std::mutex mutex_;
  std::condition_variable done_;
  bool printed_ = false;
};

void report(Thread& thread, Duration so_far) {
  std::string subject = "the event loop";
  if (thread.role() != Thread::Role::main)
    subject = (thread.role() == Thread::Role::loop ? "event loop " : "the event loop of worker ") +
              std::to_string(thread.index());
  const auto report = std::make_shared<Report>(std::move(subject), so_far);
  // A thread that is ending drops the task, which must end our wait too.
  std::shared_ptr<Report> printer(report.get(), [report](Report*) { report->print({}); });
  thread.interrupt([printer = std::move(printer)](Realm& realm) { printer->print(running_stack(realm)); });
  report->wait_for_stack();
  report->print({});
}

struct Watch {
  std::unique_ptr<Watchdog> watchdog;
};

/// Zero stops watching. A process that may start no more threads goes on unwatched.
void watch_loop(Realm& realm, std::uint32_t limit_ms) {
  auto watchdog = Watchdog::start(realm.loop(), std::chrono::milliseconds(limit_ms),
                                  [&thread = realm.thread()](Duration so_far) { report(thread, so_far); });
  realm.state<Watch>().watchdog = watchdog ? std::move(*watchdog) : nullptr;
}

EDDY_BINDING(watchdog, b) { b.function<&watch_loop>("watchLoop"); }

}  // namespace
}  // namespace eddy::js
