#include "runtime/host/exceptions.h"

#include <v8-debug.h>
#include <v8-promise.h>

#include <algorithm>

#include "runtime/host/thread.h"
#include "runtime/js/js.h"

namespace eddy::js {
namespace {

Hook<void(Value error, std::string excerpt)> on_uncaught;
Hook<void(bool handled, v8::Local<v8::Promise>, Value reason)> on_rejection;
Hook<Value(v8::Local<v8::Object> global, Value error, v8::Local<v8::Array> sites)> format_stack;

// Non-zero while process.setUncaughtExceptionCaptureCallback has a callback, as it has inside a domain.
Shared<std::uint8_t> capturing(1);

struct Compilations {
  int under_way = 0;
};

/// For --abort-on-uncaught-exception. A worker's errors go to its parent.
bool should_abort(v8::Isolate* isolate) {
  Realm& realm = Realm::of(isolate);
  return !capturing.in(realm)[0] && realm.state<Compilations>().under_way == 0 &&
         realm.thread().role() != Thread::Role::worker;
}

v8::Local<v8::Private> excerpt_mark(Realm& realm) {
  return v8::Private::ForApi(realm.isolate(), realm.name("eddy:stack has excerpt"));
}

/// The excerpt to print before `error`, unless its stack starts with one.
std::string missing_excerpt(Realm& realm, Value error, v8::Local<v8::Message> message) {
  const bool has_one =
      error->IsObject() &&
      error.As<v8::Object>()->HasPrivate(realm.context(), excerpt_mark(realm)).FromMaybe(false);
  return has_one ? "" : source_excerpt(realm, message);
}

/// V8 reports a promise hook that found the stack full, though the program is still running. Its own next
/// call fails too, where it can be caught.
bool is_hook_on_full_stack(Realm& realm, v8::Local<v8::Message> message) {
  return utf8_of(realm, message->Get()).ends_with("Maximum call stack size exceeded") &&
         v8::StackTrace::CurrentStackTrace(realm.isolate(), 1)->GetFrameCount() > 0;
}

void report_uncaught(v8::Local<v8::Message> message, Value error) {
  Realm& realm = Realm::of(v8::Isolate::GetCurrent());
  if (realm.stopping() || realm.isolate()->IsExecutionTerminating()) return;
  if (!on_uncaught.call(realm, v8::Undefined(realm.isolate()), error, missing_excerpt(realm, error, message))
           .IsEmpty())
    return;
  if (is_hook_on_full_stack(realm, message)) return;
  // The reporter itself failed, and an error must never pass in silence.
  if (!realm.stopping())
    realm.thread().exit({Ending::Cause::error, 7, utf8_of(realm, message->Get()) + "\n"});
}

void report_rejection(v8::PromiseRejectMessage message) {
  const bool handled = message.GetEvent() == v8::kPromiseHandlerAddedAfterReject;
  if (!handled && message.GetEvent() != v8::kPromiseRejectWithNoHandler) return;
  Realm& realm = Realm::of(v8::Isolate::GetCurrent());
  if (realm.stopping()) return;
  const Value nothing = v8::Undefined(realm.isolate());
  // V8 allows no exception here, and on a full stack the call throws one.
  const v8::TryCatch caught(realm.isolate());
  const auto promise = message.GetPromise();
  if (!on_rejection.call(realm, nothing, handled, promise, handled ? nothing : message.GetValue()).IsEmpty())
    return;

  // So it is told again from the loop, where there is room.
  realm.loop().defer([&realm, kept = v8::Global<v8::Promise>(realm.isolate(), promise)] {
    const v8::HandleScope handles(realm.isolate());
    const auto rejected = kept.Get(realm.isolate());
    on_rejection(realm, rejected->HasHandler(), rejected, rejected->Result());
  });
}

v8::MaybeLocal<v8::Value> prepare_stack_trace(v8::Local<v8::Context> context, Value error,
                                              v8::Local<v8::Array> sites) {
  Realm& realm = Realm::of(v8::Isolate::GetCurrent());
  return format_stack.call(realm, v8::Undefined(realm.isolate()), context->Global(), error, sites);
}

std::string excerpt_of_creation(Realm& realm, Value error) {
  return missing_excerpt(realm, error, v8::Exception::CreateMessage(realm.isolate(), error));
}

bool has_handler(v8::Local<v8::Promise> promise) { return promise->HasHandler(); }

EDDY_BINDING(exceptions, b) {
  b.function<&has_handler>("hasHandler");
  b.shared("capturing", capturing);
  b.hook("setOnUncaught", on_uncaught);
  b.hook("setOnRejection", on_rejection);
  b.hook("setStackFormatter", format_stack);
  b.function<&excerpt_of_creation>("excerptOfCreation");
}

}  // namespace

void route_exceptions_to_library(v8::Isolate* isolate) {
  isolate->AddMessageListener(&report_uncaught);
  isolate->SetPromiseRejectCallback(&report_rejection);
  isolate->SetPrepareStackTraceCallback(&prepare_stack_trace);
  isolate->SetAbortOnUncaughtExceptionCallback(&should_abort);
}

CompileCatch::CompileCatch(Realm& realm)
    : v8::TryCatch(realm.isolate()), under_way_(realm.state<Compilations>().under_way) {
  ++under_way_;
}

void rethrow_with_excerpt(Realm& realm, v8::TryCatch& caught) {
  if (caught.CanContinue() && caught.Exception()->IsObject() && !caught.Message().IsEmpty()) {
    const auto context = realm.context();
    const auto error = caught.Exception().As<v8::Object>();
    const std::string excerpt = missing_excerpt(realm, error, caught.Message());
    const v8::TryCatch ignored(realm.isolate());
    Value stack;
    if (!excerpt.empty() && error->Get(context, realm.name("stack")).ToLocal(&stack) && stack->IsString()) {
      // Either is empty if it would be too long for a string.
      const auto heading = to_js(realm, excerpt + "\n").As<v8::String>();
      const auto whole =
          heading.IsEmpty() ? heading : v8::String::Concat(realm.isolate(), heading, stack.As<v8::String>());
      if (!whole.IsEmpty()) std::ignore = error->Set(context, realm.name("stack"), whole);
      std::ignore = error->SetPrivate(context, excerpt_mark(realm), v8::True(realm.isolate()));
    }
  }
  caught.ReThrow();
}

std::string source_excerpt(Realm& realm, v8::Local<v8::Message> message) {
  constexpr int widest_columns = 1020;  // Minified code has lines of megabytes, which help nobody.
  const auto context = realm.context();
  v8::Local<v8::String> line;
  const int number = message->GetLineNumber(context).FromMaybe(0);
  if (number == 0 || !message->GetSourceLine(context).ToLocal(&line)) return {};

  const std::string file = utf8_of(realm, message->GetScriptResourceName());
  const std::string place =
      (file.empty() ? "<anonymous_script>" : file) + ":" + std::to_string(number) + "\n";
  if (line->Length() > widest_columns) return place;

  const v8::ScriptOrigin origin = message->GetScriptOrigin();
  const int shift = number - origin.LineOffset() == 1 ? origin.ColumnOffset() : 0;
  const int start = std::clamp(message->GetStartColumn() - shift, 0, line->Length());
  const int end = std::clamp(message->GetEndColumn() - shift, start, line->Length());
  std::u16string marks(static_cast<std::size_t>(start), u' ');
  line->WriteV2(realm.isolate(), 0, start, reinterpret_cast<std::uint16_t*>(marks.data()));
  std::string excerpt = place + utf8_of(realm, line) + "\n";
  for (const char16_t unit : marks) excerpt += unit == u'\t' ? '\t' : ' ';
  return excerpt.append(static_cast<std::size_t>(end - start), '^') + "\n";
}

}  // namespace eddy::js
