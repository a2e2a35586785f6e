// A worker thread as its parent sees it, and the little that a worker needs to know of itself.

#include <sys/resource.h>

#include "runtime/bindings/isolate.h"
#include "runtime/host/thread.h"
#include "runtime/host/variables.h"
#include "runtime/messaging/port.h"

namespace eddy::js {
namespace {

using Strings = std::vector<std::string>;

struct Settings {
  std::optional<Strings> exec_argv;
  std::optional<Strings> variables;  ///< Otherwise a copy of the parent's, or its very own.
  bool shares_variables = false;
  bool closes_files = true;
  Thread::Limits limits;
};

}  // namespace

EDDY_FIELDS(Thread::Limits, field("maxYoungGenerationSizeMb", &T::young_heap),
            field("maxOldGenerationSizeMb", &T::old_heap), field("codeRangeSizeMb", &T::code),
            field("stackSizeMb", &T::stack));

EDDY_FIELDS(Settings, field("execArgv", &T::exec_argv), field("variables", &T::variables),
            field("sharesVariables", &T::shares_variables), field("closesFiles", &T::closes_files),
            field("limits", &T::limits));

namespace {

Hook<void(Ending::Cause, int status, std::string last_words)> on_ended;
Hook<void(std::uint32_t question, Figures)> on_answer;

Figures cpu_usage(Realm&) {
  rusage used{};
  getrusage(RUSAGE_THREAD, &used);
  const auto microseconds = [](timeval time) {
    return static_cast<double>(time.tv_sec * 1'000'000 + time.tv_usec);
  };
  return {{"user", microseconds(used.ru_utime)}, {"system", microseconds(used.ru_stime)}};
}

/// It is held from start() to the end hook, or else until its realm's mail is refused. So the worker may post
/// callbacks that point at it.
class WorkerHandle final : public Wrapper {
 public:
  WorkerHandle(Realm& realm, Thread::Plan plan) : Wrapper(realm), plan_(std::move(plan)) {}

  ~WorkerHandle() override {
    if (!thread_) return;
    thread_->stop();
    thread_->wait_until_ended();
  }

  unsigned thread_id() const { return plan_.index; }
  Thread::Limits limits() const { return *plan_.limits; }

  /// Gives `link` to the new thread. The end hook follows, even if no thread can be started.
  Result<void> start(PortHandle& link) {
    if (!plan_.lineage || !link.is_open()) return Error::system(EINVAL, "start worker");
    plan_.link = link.pack();
    const auto ended = [this, parent = realm().loop().poster()](Ending ending) {
      parent.post([this, ending = std::move(ending)] { finish(ending); });
    };
    set_held(true);
    alive_.emplace(realm().loop());
    Result<std::shared_ptr<Thread>> started = Thread::start(realm().process(), std::move(plan_), ended);
    if (started) {
      thread_ = *std::move(started);
    } else {
      ended({Ending::Cause::failed_to_start, 1, started.error().message()});
    }
    return {};
  }

  void stop() {
    if (thread_) thread_->stop();
  }

  void set_referenced(bool referenced) {
    alive_.reset();
    if (referenced && thread_) alive_.emplace(realm().loop());
  }

  /// The worker answers even while it is busy. False if it is not running.
  template <Figures (*measure)(Realm&)>
  bool ask(std::uint32_t question) {
    return thread_ && thread_->interrupt([this, question, parent = realm().loop().poster()](Realm& worker) {
      parent.post([this, question, figures = measure(worker)] { emit(on_answer, question, figures); });
    });
  }

  /// The milliseconds for which its loop has run, and how many of them it was idle.
  std::optional<std::pair<double, double>> loop_times() const {
    const auto activity = thread_ ? thread_->activity() : std::nullopt;
    if (!activity) return std::nullopt;
    return std::pair(Milliseconds(activity->elapsed).count(), Milliseconds(activity->idle).count());
  }

 private:
  void finish(const Ending& ending) {
    const Ref self(*this);
    thread_.reset();
    alive_.reset();
    set_held(false);
    emit(on_ended, ending.cause, ending.status, ending.last_words);
  }

  Thread::Plan plan_;
  std::shared_ptr<Thread> thread_;
  std::optional<KeepAlive> alive_;
};

std::optional<std::unique_ptr<WorkerHandle>> create(Realm& realm, const Settings& settings) {
  const Thread::Plan& parent = realm.thread().plan();
  Thread::Plan plan{.role = Thread::Role::worker,
                    .options = parent.options,
                    .variables = parent.variables,
                    .lineage = parent.lineage,
                    .limits = settings.limits.resolved(),
                    .closes_files = settings.closes_files};
  if (!settings.shares_variables) {
    plan.variables = std::make_shared<Variables>(
        settings.variables ? *settings.variables : parent.variables->entries(), Variables::Reach::none);
  }
  if (settings.exec_argv || settings.variables) {
    auto options = parent.options.for_worker(settings.exec_argv.value_or(parent.options.own_arguments),
                                             plan.variables->get("NODE_OPTIONS").value_or(""),
                                             parent.variables->get("NODE_OPTIONS").value_or(""));
    if (!options) {
      realm.throw_error(ErrorKind::error, "ERR_WORKER_INVALID_EXEC_ARGV",
                        "Initiated Worker with " + options.error());
      return std::nullopt;
    }
    plan.options = *std::move(options);
  }
  plan.index = parent.lineage->next_thread_id();
  return std::make_unique<WorkerHandle>(realm, std::move(plan));
}

unsigned own_id(Realm& realm) {
  return realm.thread().role() == Thread::Role::worker ? realm.thread().index() : 0;
}
Value take_link(Realm& realm) { return realm.thread().take_link()->unpack(realm); }

EDDY_BINDING(worker, b) {
  b.function<&create>("createWorker");
  b.type<WorkerHandle>("WorkerHandle")
      .method<&WorkerHandle::thread_id>("threadId")
      .method<&WorkerHandle::limits>("limits")
      .method<&WorkerHandle::start>("start")
      .method<&WorkerHandle::stop>("stop")
      .method<&WorkerHandle::set_referenced>("setReferenced")
      .method<&WorkerHandle::ask<cpu_usage>>("askForCpuUsage")
      .method<&WorkerHandle::ask<heap_statistics>>("askForHeapStatistics")
      .method<&WorkerHandle::loop_times>("loopTimes");
  b.hook("setOnEnded", on_ended);
  b.hook("setOnAnswer", on_answer);
  b.constant("OUT_OF_MEMORY", Ending::Cause::out_of_memory);
  b.constant("FAILED_TO_START", Ending::Cause::failed_to_start);
  b.function<&own_id>("ownThreadId");
  b.function<&take_link>("takeLink");
}

}  // namespace
}  // namespace eddy::js
