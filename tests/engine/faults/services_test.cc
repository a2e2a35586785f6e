// Loops, datagrams, messages, files and jobs while the kernel misbehaves.

#include <eddy/core/pool.h>
#include <eddy/fs/copy.h>
#include <eddy/net/datagram_socket.h>
#include <eddy/process/channel.h>

#include <unistd.h>

#include <atomic>
#include <thread>

#include "kernel.h"
#include "support/scratch.h"
#include "support/sockets.h"

namespace eddy::test {
namespace {

using Harm = FaultyKernel::Harm;

Harm harm_for(unsigned seed) { return seed % 2 ? Harm::lasting : Harm::passing; }

class FaultyLoops : public LoopTest {};
EDDY_ON_EVERY_BACKEND(FaultyLoops);

TEST_P(FaultyLoops, AreMadeWholeOrNotAtAll) {
  for_each_seed(150, [&](unsigned seed) {
    const FaultyKernel kernel(seed, Harm::lasting);
    const Result<std::unique_ptr<Loop>> made = Loop::create(GetParam());
    if (!made) return;
    bool ran = false;
    (*made)->post([&] { ran = true; });
    (*made)->run();
    EXPECT_TRUE(ran);
  });
  expect_injected({"eventfd EMFILE"});
}

TEST_P(FaultyLoops, WakeForEachPost) {
  for_each_seed(4, [&](unsigned seed) {
    const std::unique_ptr<Loop> loop = must(Loop::create(GetParam()));
    const KeepAlive alive(*loop);
    for (unsigned round = 0; round < 10; ++round) {
      int calls = 0;
      const std::jthread poster([&] { loop->post([&] { ++calls; }); });
      const FaultyKernel kernel(seed * 10 + round, Harm::passing);
      while (calls == 0) loop->run_once();
      EXPECT_EQ(calls, 1);
    }
  });
}

TEST_P(FaultyLoops, DeliverEachDatagramThatTheySayWasSent) {
  for_each_seed(20, [&](unsigned seed) {
    const std::unique_ptr<Loop> loop = must(Loop::create(GetParam()));
    const auto sender = must(DatagramSocket::open(*loop, Family::ipv4));
    const auto receiver = must(DatagramSocket::open(*loop, Family::ipv4));
    must(receiver->bind(Address::loopback(Family::ipv4)));
    const Address address = must(receiver->local_address());
    const FaultyKernel kernel(seed, harm_for(seed));
    Dice dice(seed);

    std::vector<std::string> sent;
    std::vector<std::string> received;
    const auto receive = [&](const Result<Datagram>& datagram) {
      EXPECT_TRUE(datagram || harm_for(seed) == Harm::lasting);
      if (datagram) received.emplace_back(datagram->data);
      if (dice.one_in(6)) receiver->stop_receiving();
    };
    constexpr int count = 80;  // They all fit in the receiver's buffer.
    int outcomes = 0;
    for (int number = 0; number < count; ++number) {
      sender->send(std::to_string(number), address, [&, number](Result<void> result) {
        EXPECT_EQ(number, outcomes++);
        EXPECT_TRUE(result || harm_for(seed) == Harm::lasting) << result.error().message();
        if (result) sent.push_back(std::to_string(number));
      });
      if (dice.one_in(10)) loop->run_once(false);
    }
    while (outcomes < count || received.size() < sent.size()) {
      if (receiver->active() || receiver->start_receiving(receive)) loop->run_once(false);
    }
    EXPECT_EQ(received, sent);
    EXPECT_EQ(sender->queued_bytes(), 0U);
  });
  expect_injected(
      {"sendmmsg EINTR", "sendmmsg EAGAIN", "sendmmsg short", "recvmmsg EAGAIN", "recvmmsg short"});
}

TEST_P(FaultyLoops, SendEachDatagramToThePeerThatItWasQueuedFor) {
  for_each_seed(20, [&](unsigned seed) {
    const std::unique_ptr<Loop> loop = must(Loop::create(GetParam()));
    const auto sender = must(DatagramSocket::open(*loop, Family::ipv4));
    std::unique_ptr<DatagramSocket> peers[2];
    std::string received[2];
    for (int side : {0, 1}) {
      peers[side] = must(DatagramSocket::open(*loop, Family::ipv4));
      must(peers[side]->bind(Address::loopback(Family::ipv4)));
      must(peers[side]->start_receiving(
          [&all = received[side]](const Result<Datagram>& datagram) { all += datagram->data; }));
    }
    const FaultyKernel kernel(seed, Harm::passing);
    for (int number = 0; number < 10; ++number) {
      must(sender->connect(must(peers[number % 2]->local_address())));
      sender->send(std::to_string(number));
    }
    while (received[0].size() + received[1].size() < 10) loop->run_once(false);
    EXPECT_EQ(received[0] + " " + received[1], "02468 13579");
  });
  expect_injected({"sendmmsg EAGAIN"});
}

TEST_P(FaultyLoops, CarryMessagesAndTheirDescriptorsInOrder) {
  struct Inbox final : process::Channel::Handler {
    void on_message(std::string_view message) override {
      if (message.size() % 3 == 0) descriptors += bool(channel->take_descriptor());
      messages.emplace_back(message);
    }
    void on_closed(Result<void> outcome) override { closes += outcome ? 1 : 100; }
    void on_sent(Result<void> outcome) override { EXPECT_TRUE(outcome) << outcome.error().message(); }

    std::unique_ptr<process::Channel> channel;
    std::vector<std::string> messages;
    int descriptors = 0;
    int closes = 0;
  };
  for_each_seed(10, [&](unsigned seed) {
    const std::unique_ptr<Loop> loop = must(Loop::create(GetParam()));
    FdPair pair = make_socket_pair();
    Inbox from;
    Inbox to;
    from.channel = must(process::Channel::open(*loop, std::move(pair.first), from));
    to.channel = must(process::Channel::open(*loop, std::move(pair.second), to));
    const FaultyKernel kernel(seed, Harm::passing);
    Dice dice(seed);

    std::vector<std::string> messages;
    int descriptors = 0;
    for (unsigned number = 0; number < 60; ++number) {
      const std::string& message = messages.emplace_back(patterned_bytes(dice.below(3000), number));
      descriptors += message.size() % 3 == 0;
      const Result<void> sent = from.channel->send(message, message.size() % 3 == 0 ? STDERR_FILENO : -1);
      ASSERT_TRUE(sent) << sent.error().message();
      if (dice.one_in(5)) loop->run_once(false);
    }
    while (from.channel->stream().queued_bytes() > 0) loop->run_once();
    from.channel.reset();
    while (to.closes == 0) loop->run_once();
    EXPECT_TRUE(to.messages == messages);
    EXPECT_EQ(to.descriptors, descriptors);
    EXPECT_EQ(to.closes, 1);
  });
  expect_injected({"send ENOBUFS", "sendmsg EAGAIN", "sendmsg short", "recvmsg EINTR", "recvmsg short"});
}

TEST_P(FaultyLoops, CompleteEachJobOnceWhetherOrNotItIsCancelled) {
  for_each_seed(20, [&](unsigned seed) {
    const std::unique_ptr<Loop> loop = must(Loop::create(GetParam()));
    const FaultyKernel kernel(seed, Harm::passing);
    Dice dice(seed);
    struct Record {
      JobTicket ticket;
      std::atomic<int> runs = 0;
      int completions = 0;
      bool succeeded = false;
      bool withdrawn = false;
    } records[40];

    std::optional<Pool> pool(PoolOptions{});
    for (Record& record : records) {
      record.ticket = pool->submit(
          *loop, static_cast<Lane>(dice.below(3)), [&record] { return Result<int>(++record.runs); },
          [&record](Result<int> result) { ++record.completions, record.succeeded = bool(result); });
      Record& other = records[dice.below(&record - records + 1)];
      if (dice.one_in(3)) other.withdrawn |= other.ticket.cancel();
      if (dice.one_in(8)) loop->run_once(false);
    }
    if (dice.one_in(3)) pool.reset();
    loop->run();
    for (const Record& record : records) {
      EXPECT_EQ(record.completions, 1);
      EXPECT_EQ(record.runs, record.succeeded ? 1 : 0);
      EXPECT_FALSE(record.withdrawn && record.succeeded);
    }
  });
  expect_injected({"pthread_create EAGAIN"});
}

TEST(FaultyFiles, AreWholeOrSayWhyNot) {
  const fs::Scratch scratch;
  const std::string data = patterned_bytes(70'000);
  const std::string original = scratch.put("original", data);
  const std::string path = scratch / "file";
  for_each_seed(200, [&](unsigned seed) {
    auto faulty = [&, step = 0](auto operation) mutable {
      const FaultyKernel kernel(4 * seed + step++, harm_for(seed));
      auto result = operation();
      EXPECT_TRUE(result || harm_for(seed) == Harm::lasting) << outcome_of(result);
      return result;
    };

    const auto read = faulty([&] { return fs::read_file(original); });
    EXPECT_TRUE(!read || read->view() == data);

    const auto written = faulty([&] { return fs::write_file(path, data); });
    EXPECT_TRUE(!written || scratch.get("file") == data);
    ::unlink(path.c_str());

    // A write that fails half way says how far it got.
    const Fd file = fs::must(fs::open(path, O_WRONLY | O_CREAT));
    const std::string_view whole = data;
    const std::string_view parts[] = {whole.substr(0, data.size() / 3), "", whole.substr(data.size() / 3)};
    const auto count = faulty([&] { return fs::write_vectored(file.get(), parts, 0); });
    EXPECT_TRUE(scratch.get("file") == data.substr(0, count ? *count : 0));
    EXPECT_TRUE(harm_for(seed) == Harm::lasting || *count == data.size());

    fs::must(fs::unlink(path));
    const auto copied = faulty([&] { return fs::copy_file(original, path); });
    EXPECT_TRUE(copied ? scratch.get("file") == data : !fs::stat(path));
    ::unlink(path.c_str());
  });
  expect_injected({"open EINTR", "read short", "write short", "write ENOSPC", "pwritev short",
                   "pwritev ENOSPC", "copy_file_range EXDEV"});
}

}  // namespace
}  // namespace eddy::test
