// The end of a realm, as its addons see it: cleanup hooks, and the work that it waits for.

#include "runtime/napi/addons.h"

#include <ranges>

#include "core/loop_state.h"
#include "runtime/napi/shutdown.h"

using namespace eddy::js;
using namespace eddy::js::napi;

struct napi_async_cleanup_hook_handle__ {
  Addons& addons;
  eddy::Poster loop;
  napi_async_cleanup_hook hook;
  void* argument;
  bool started = false;

  static void start(void* handle) {
    auto& self = *static_cast<napi_async_cleanup_hook_handle>(handle);
    self.started = true;
    self.addons.begin_work();
    self.hook(&self, self.argument);
  }
};

void eddy::js::end_addons(Realm& realm) { realm.state<Addons>().shut_down(); }

napi_env Addons::create_env(std::int32_t version, std::string file_url) {
  return envs_.emplace_back(std::make_shared<napi_env__>(realm_, version, std::move(file_url))).get();
}

bool Addons::add_hook(napi_cleanup_hook hook, void* argument) {
  const auto [place, is_new] = hook_places_.try_emplace({hook, argument});
  if (is_new) place->second = hooks_.emplace(hooks_.end(), hook, argument);
  return is_new;
}

void Addons::remove_hook(napi_cleanup_hook hook, void* argument) {
  if (const auto place = hook_places_.extract({hook, argument})) hooks_.erase(place.mapped());
}

void Addons::wait_for_work() {
  eddy::Loop& loop = realm_.loop();
  const eddy::KeepAlive waiting(loop);
  while (unfinished_ > 0) {
    loop.state().stopping = false;  // A loop that has been stopped does not wait for events.
    loop.run_once();
  }
}

void Addons::shut_down() {
  if (envs_.empty()) return;
  realm_.stop();
  const auto settle = [this] {
    for (wait_for_work(); !hooks_.empty(); wait_for_work()) {
      while (!hooks_.empty()) {
        const auto [hook, argument] = hooks_.back();
        remove_hook(hook, argument);
        const CallbackScope scope(realm_);
        hook(argument);
      }
    }
  };
  for (const auto& env : envs_ | std::views::reverse) {
    settle();
    env->close();
  }
  settle();
}

napi_status napi_add_env_cleanup_hook(napi_env env, napi_cleanup_hook hook, void* argument) {
  return plain(env, given(hook),
               [&] { return addons_of(env).add_hook(hook, argument) ? napi_ok : napi_invalid_arg; });
}

napi_status napi_remove_env_cleanup_hook(napi_env env, napi_cleanup_hook hook, void* argument) {
  return plain(env, given(hook), [&] {
    if (!env->closed) addons_of(env).remove_hook(hook, argument);
    return napi_ok;
  });
}

napi_status napi_add_async_cleanup_hook(napi_env env, napi_async_cleanup_hook hook, void* argument,
                                        napi_async_cleanup_hook_handle* result) {
  return plain(env, given(hook), [&] {
    const auto handle =
        new napi_async_cleanup_hook_handle__{addons_of(env), env->realm.loop().poster(), hook, argument};
    handle->addons.add_hook(&napi_async_cleanup_hook_handle__::start, handle);
    return give(result, handle);
  });
}

napi_status napi_remove_async_cleanup_hook(napi_async_cleanup_hook_handle handle) {
  if (!handle) return napi_invalid_arg;
  if (handle->started) {
    handle->loop.post([&addons = handle->addons] { addons.end_work(); });
  } else {
    handle->addons.remove_hook(&napi_async_cleanup_hook_handle__::start, handle);
  }
  delete handle;
  return napi_ok;
}
