#include <eddy/core/timer.h>

#include <algorithm>

#include "core/deadline.h"
#include "core/loop_state.h"

namespace eddy {

using detail::saturating_add;

Timer::Timer(Loop& loop, Callback callback) : Handle(loop), callback_(std::move(callback)) {}

Timer::~Timer() { stop(); }

void Timer::start_at(TimePoint deadline) {
  period_ = {};
  loop().state().timers.set(*this, deadline);
  set_active(true);
}

void Timer::start(Duration delay, Duration period) {
  start_at(saturating_add(loop().now(), delay));
  period_ = period;
}

void Timer::stop() noexcept {
  if (active()) loop().state().timers.remove(*this);
  set_active(false);
}

void Timer::fire(TimePoint now) {
  if (period_ > Duration::zero()) {
    // Keep to the beat, but do not make up for beats that were missed.
    const TimePoint next = saturating_add(deadline_, period_);
    loop().state().timers.set(*this, next > now ? next : saturating_add(now, period_));
  } else {
    stop();
  }
  invoke(callback_);
}

namespace detail {

// Four children to a node halve the depth, and siblings share cache lines.
constexpr std::size_t arity = 4;

void TimerHeap::set(Timer& timer, TimePoint deadline) {
  deadline = std::max(deadline, floor_);
  const bool later = deadline >= timer.deadline_;
  timer.deadline_ = deadline;
  timer.sequence_ = next_sequence_++;
  const Entry entry{deadline, timer.sequence_, &timer};
  if (!timer.active()) {
    entries_.push_back(entry);
    settle(entries_.size() - 1, entry);
  } else if (!later && entry < entries_[timer.heap_index_]) {
    settle(timer.heap_index_, entry);
  }
}

void TimerHeap::remove(const Timer& timer) noexcept {
  const Entry last = entries_.back();
  entries_.pop_back();
  if (last.timer != &timer) settle(timer.heap_index_, last);
}

std::optional<TimePoint> TimerHeap::earliest() const noexcept {
  return entries_.empty() ? std::nullopt : std::optional(entries_.front().deadline);
}

void TimerHeap::fire_due(Loop& loop) {
  const TimePoint now = floor_ = loop.now();
  const std::uint64_t first_new = next_sequence_;
  for (bool woken = false; !entries_.empty(); woken = true) {
    const Entry top = entries_.front();
    Timer& timer = *top.timer;
    if (top.sequence != timer.sequence_ && (woken || top.deadline <= now)) {
      settle(0, {timer.deadline_, timer.sequence_, &timer});
    } else if (top.deadline <= now && top.sequence < first_new) {
      timer.fire(now);
      loop.flush_output_if_due();
    } else {
      break;
    }
  }
  floor_ = TimePoint::min();
}

void TimerHeap::settle(std::size_t index, Entry entry) noexcept {
  while (index > 0 && entry < entries_[(index - 1) / arity]) {
    const std::size_t parent = (index - 1) / arity;
    place(std::exchange(index, parent), entries_[parent]);
  }
  for (std::size_t first; (first = index * arity + 1) < entries_.size();) {
    const Entry* children = &entries_[first];
    const Entry* least = std::min_element(children, children + std::min(arity, entries_.size() - first));
    if (!(*least < entry)) break;
    place(std::exchange(index, least - entries_.data()), *least);
  }
  place(index, entry);
}

void TimerHeap::place(std::size_t index, const Entry& entry) noexcept {
  entries_[index] = entry;
  entry.timer->heap_index_ = static_cast<std::uint32_t>(index);
}

}  // namespace detail
}  // namespace eddy
