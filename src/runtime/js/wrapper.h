#pragma once

#include "runtime/js/callback.h"

namespace eddy::js {

/// What Binding::type() has said about a class.
struct WrapperType {
  const char* name = nullptr;
  const char* binding = nullptr;
  const WrapperType* base = nullptr;
  Slot blank;  ///< An object of this type that wraps nothing. New ones are its clones.

  [[nodiscard]] std::string type_name() const;
};

template <class T>
inline WrapperType wrapper_type;

/// What a wrapper sends to another thread inside a message. It may be destroyed on any thread.
class Cargo {
 public:
  virtual ~Cargo() = default;

  /// The value that stands for it in the realm that received the message.
  virtual Value unpack(Realm& realm) = 0;
};

/// A C++ object that a JavaScript object owns. A binding makes one by returning a std::unique_ptr to it.
///
/// The collector destroys it along with its object, and so does the end of its realm, whatever it is doing.
/// So a destructor must not call JavaScript or create JavaScript values, nor a pool thread touch a wrapper.
class Wrapper {
 public:
  explicit Wrapper(Realm& realm) : realm_(realm), async_context_(AsyncContext::current(realm)) {}
  Wrapper(const Wrapper&) = delete;
  virtual ~Wrapper();

  [[nodiscard]] Realm& realm() const noexcept { return realm_; }
  [[nodiscard]] v8::Local<v8::Object> object() const { return object_.Get(realm_.isolate()); }

  /// A held wrapper is not collected. Hold one for as long as it can emit.
  void set_held(bool held) noexcept {
    if ((held_index_ != not_held) != held) toggle_held();
  }

  /// The realm's held wrappers, in no particular order.
  [[nodiscard]] static std::span<Wrapper* const> held(Realm& realm);

  /// The context in which hooks run: at first, the one in which this wrapper was made.
  [[nodiscard]] const AsyncContext& async_context() const noexcept { return async_context_; }
  void capture_async_context() { async_context_ = AsyncContext::current(realm_); }

  /// Calls `hook` with this wrapper's object as `this`. The wrapper outlives the call. False if it threw.
  template <class R, class... Args>
  bool emit(const Hook<R(Args...)>& hook, std::type_identity_t<Args>... args) {
    // Opening a CallbackScope runs async hooks, which may free what the arguments point at.
    const v8::HandleScope handles(realm_.isolate());
    const Value self = object();
    std::array<Value, sizeof...(Args)> arguments{to_js(realm_, std::forward<Args>(args))...};
    return call_hook(hook, self, arguments);
  }

  /// Null, unless this kind of wrapper can be part of a message.
  virtual std::unique_ptr<Cargo> pack() { return nullptr; }

  /// Gives `wrapper` to a new JavaScript object.
  static v8::Local<v8::Object> wrap(std::unique_ptr<Wrapper> wrapper, const WrapperType& type);

  /// Null unless `value` wraps a `type`, or something derived from it.
  static Wrapper* unwrap(Realm& realm, Value value, const WrapperType& type) noexcept;
  static Wrapper* unwrap(Realm& realm, Value value) noexcept;

 private:
  friend class Realm;
  template <class T>
  friend class Ref;

  static constexpr std::uint32_t not_held = UINT32_MAX;

  /// For the end of a realm. The first spares those that a Ref points at, and says whether it found others.
  static bool destroy_unreferenced(Realm& realm);
  static void destroy_all(Realm& realm);

  bool call_hook(Slot hook, Value self, std::span<Value> arguments);
  void toggle_held() noexcept;
  void add_references(int count) noexcept;

  Realm& realm_;
  const WrapperType* type_ = nullptr;
  v8::Global<v8::Object> object_;
  AsyncContext async_context_;
  Wrapper* older_ = nullptr;  // The realm lists those that have an object.
  Wrapper** listed_at_ = nullptr;
  int references_ = 0;
  std::uint32_t held_index_ = not_held;
};

/// A pointer that keeps a wrapper and its object alive. Copy and destroy it on the realm's thread only.
template <class T>
class Ref {
 public:
  Ref() noexcept = default;
  explicit Ref(T& target) noexcept : target_(&target) { count(1); }
  Ref(const Ref& other) noexcept : target_(other.target_) { count(1); }
  Ref(Ref&& other) noexcept : target_(std::exchange(other.target_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(target_, other.target_);
    return *this;
  }
  ~Ref() { count(-1); }

  explicit operator bool() const noexcept { return target_ != nullptr; }
  T* get() const noexcept { return target_; }
  T* operator->() const noexcept { return target_; }
  T& operator*() const noexcept { return *target_; }

 private:
  void count(int change) noexcept {
    if (target_ && detail::realm_is_open) static_cast<Wrapper*>(target_)->add_references(change);
  }

  T* target_ = nullptr;
};

template <class T>
concept Wrapped = std::is_base_of_v<Wrapper, T>;

template <Wrapped T>
struct Convert<T*> {
  static std::string type() { return wrapper_type<std::remove_const_t<T>>.type_name(); }
  static bool read(Realm& realm, Value value, T*& out) {
    out = static_cast<T*>(Wrapper::unwrap(realm, value, wrapper_type<std::remove_const_t<T>>));
    return out != nullptr;
  }
  /// Null stands for an exception.
  static Value write(Realm&, T* wrapper) { return wrapper ? Value(wrapper->object()) : Value(); }
};

template <Wrapped T>
struct Convert<Ref<T>> {
  static std::string type() { return Convert<T*>::type(); }
  static bool read(Realm& realm, Value value, Ref<T>& out) {
    T* wrapper = nullptr;
    if (from_js(realm, value, wrapper)) out = Ref<T>(*wrapper);
    return wrapper != nullptr;
  }
  static Value write(Realm&, const Ref<T>& wrapper) { return wrapper->object(); }
};

template <Wrapped T>
struct Convert<std::unique_ptr<T>> {
  static std::string type() { return Convert<T*>::type(); }
  static Value write(Realm&, std::unique_ptr<T> wrapper) {
    return Wrapper::wrap(std::move(wrapper), wrapper_type<T>);
  }
};

}  // namespace eddy::js
