#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <deque>
#include <random>

#include "support/sockets.h"

namespace eddy {
namespace {

using test::must;
using test::patterned_bytes;
using Events = std::vector<std::string>;
using Peer = test::Peer<>;

class Sockets : public test::LoopTest {
 protected:
  Sockets() { connect(client, server); }

  void connect(Peer& from, Peer& to) {
    test::SocketPair pair = test::connect_pair(loop());
    from.attach(std::move(pair.client));
    to.attach(std::move(pair.server));
  }

  /// Makes the kernel's buffers small, so that a megabyte fills them.
  void narrow() {
    for (Peer* peer : {&client, &server}) {
      must((*peer)->set_send_buffer_bytes(64 * 1024));
      must((*peer)->set_receive_buffer_bytes(128 * 1024));
    }
  }

  /// Reads without the loop, until the end of the stream or until there are `size` bytes.
  static std::string read_directly(int fd, std::size_t size) {
    std::string bytes;
    while (bytes.size() < size) {
      pollfd entry{.fd = fd, .events = POLLIN};
      char room[4096];
      if (::poll(&entry, 1, 60'000) != 1) test::fail_now("Nothing arrived.");
      const ssize_t count = ::read(fd, room, sizeof room);
      if (count <= 0) break;
      bytes.append(room, count);
    }
    return bytes;
  }

  Peer client;
  Peer server;
};
EDDY_ON_EVERY_BACKEND(Sockets);

TEST_P(Sockets, KeepWritingAfterThePeerHasEnded) {
  EXPECT_EQ(must(client->local_address()), must(server->peer_address()));
  client->resume();
  server->resume();
  client->write("question");
  client->end();
  run_until([&] { return server.saw("end"); });
  server->write("answer");
  server->end();
  loop().run();
  EXPECT_EQ(server.received, "question");
  EXPECT_EQ(client.received, "answer");
  EXPECT_EQ(client.events, (Events{"finished", "end"}));
  EXPECT_EQ(server.events, (Events{"end", "finished"}));
  EXPECT_EQ(client->bytes_written(), 8U);
  EXPECT_EQ(client->bytes_read(), 6U);
}

TEST_P(Sockets, SendTheirLastBytesAndTheirEndInOnePacket) {
  const auto packets_sent = [&] {
    tcp_info info{};
    socklen_t size = sizeof info;
    EXPECT_EQ(::getsockopt(client->fd(), IPPROTO_TCP, TCP_INFO, &info, &size), 0);
    return info.tcpi_segs_out - info.tcpi_total_retrans;
  };
  const auto earlier = packets_sent();
  client->write("goodbye");
  client->end();
  client->flush();
  // The loop does not turn, as when another callback is slow.
  EXPECT_EQ(read_directly(server->fd(), 100), "goodbye");
  EXPECT_EQ(packets_sent() - earlier, 1U);
  loop().run();
  EXPECT_EQ(client.events, Events{"finished"});
}

TEST_P(Sockets, BatchOutputUntilFlushedAndNeverCallBackFromACall) {
  client->write("one ");
  client->notify_when_flushed();
  EXPECT_EQ(client->queued_bytes(), 4U);
  client->flush();
  EXPECT_EQ(read_directly(server->fd(), 4), "one ");
  client->write("two ");
  client->end();
  loop().flush_output();
  EXPECT_EQ(read_directly(server->fd(), 4), "two ");
  EXPECT_EQ(client.events, Events{});
  loop().run();
  EXPECT_EQ(client.events, (Events{"flushed", "finished"}));
}

TEST_P(Sockets, KeepOutputFromWaitingBehindSlowCallbacks) {
  std::vector<std::size_t> queued;
  for (const int delay_ms : {1, 11, 0, 0}) {
    loop().defer([&, delay_ms] {
      queued.push_back(client->queued_bytes());
      client->write("reply");
      ::poll(nullptr, 0, delay_ms);
    });
  }
  loop().run();
  EXPECT_EQ(queued, std::vector<std::size_t>(4, 0));
}

TEST_P(Sockets, KeepDirectWritesBehindQueuedOnes) {
  char text[] = "second";
  const iovec parts[] = {{text, 3}, {text + 3, 3}};
  client->write("first ");
  EXPECT_EQ(must(client->try_write(parts)), 6U);
  EXPECT_EQ(read_directly(server->fd(), 12), "first second");
  narrow();
  client->write(patterned_bytes(1 << 20));
  EXPECT_EQ(must(client->try_write(parts)), 0U);
}

TEST_P(Sockets, ReportNeitherDataNorTheEndWhilePaused) {
  server->resume();
  run_briefly();
  client->write("late");
  client.stream.reset();
  server->pause();
  EXPECT_FALSE(server->active());
  run_briefly();
  EXPECT_EQ(server.received, "");
  EXPECT_EQ(server.events, Events{});
  server->resume();
  loop().run();
  EXPECT_EQ(server.received, "late");
  EXPECT_EQ(server.events, Events{"end"});
}

TEST_P(Sockets, CarryAPauseToTheWritersWatermarks) {
  narrow();
  const std::string data = patterned_bytes(2 << 20);
  client->set_watermarks({.low_bytes = 1000, .high_bytes = 5000});
  client->write(std::string_view(data).substr(0, 5000));
  EXPECT_TRUE(client->writable());
  client->write(std::string_view(data).substr(5000));
  server.after_event = [&] { server->pause(); };
  server->resume();
  for (int i = 0; i < 20; ++i) run_briefly();
  EXPECT_FALSE(client->writable());
  EXPECT_GT(client->queued_bytes(), data.size() / 2);

  client.after_event = [&] { EXPECT_LE(client->queued_bytes(), 1000U); };
  server.after_event = nullptr;
  server->resume();
  run_until([&] { return server.received.size() == data.size(); });
  EXPECT_TRUE(server.received == data);
  EXPECT_TRUE(client->writable());
  EXPECT_EQ(client.events, Events{"writable"});
}

TEST_P(Sockets, ReportAResetOnceInEachDirection) {
  client->resume();
  run_briefly();
  must(server->reset_on_close());
  server.stream.reset();
  run_until([&] { return !client.events.empty(); });
  for (int i = 0; i < 2; ++i) {
    client->write("nobody listens");
    client->notify_when_flushed();
    loop().run();
  }
  EXPECT_EQ(client.events, (Events{"read ECONNRESET", "write EPIPE"}));
  EXPECT_EQ(client->queued_bytes(), 0U);
}

TEST_P(Sockets, FailAWriteThatWasWaitingForRoom) {
  narrow();
  client->write(patterned_bytes(1 << 20));
  run_briefly();
  server.stream.reset();
  loop().run();
  EXPECT_EQ(client.events, Events{"write ECONNRESET"});
}

TEST_P(Sockets, SleepWhileAPeerThatHasEndedTakesNothing) {
  narrow();
  const std::string data = patterned_bytes(1 << 20);
  client->end();
  server->write(data);
  server->end();
  int turns = 0;
  bool waited = false;
  loop().schedule(std::chrono::milliseconds(30), [&] { waited = true; });
  run_until([&] { return ++turns, waited; });
  EXPECT_LT(turns, 50);
  client->resume();
  run_until([&] { return client.saw("end"); });
  EXPECT_TRUE(client.received == data);
}

TEST_P(Sockets, ReadOnPastUrgentData) {
  server->resume();
  run_briefly();
  ASSERT_EQ(::send(client->fd(), "ab!", 3, MSG_OOB), 3);
  client->write("cd");
  client->end();
  run_until([&] { return server.saw("end"); });
  EXPECT_EQ(server.received, "abcd");
}

TEST_P(Sockets, ConnectWithOutputAlreadyInABatch) {
  const Address loopback = Address::loopback(Family::ipv4);
  const auto listener = must(Listener::listen(loop(), loopback, [&](auto socket) {
    server.attach(must(std::move(socket)));
    server->resume();
  }));
  const auto early = must(Socket::adopt(loop(), must(bind_socket(loopback))));
  client->write("The batch has two sockets.");
  early->write("early");
  bool connected = false;
  must(early->connect(listener->address(), [&](Result<void> result) { connected = bool(result); }));
  run_until([&] { return server.received == "early"; });
  run_briefly();
  EXPECT_TRUE(connected);
}

TEST_P(Sockets, CloseTheConnectionEvenWithAReceiveAndASendWaiting) {
  narrow();
  const std::string data = patterned_bytes(1 << 20);
  client->resume();
  client->write(data);
  run_briefly();
  client.stream.reset();
  loop().flush_output();
  const std::string arrived = read_directly(server->fd(), data.size());
  EXPECT_LT(arrived.size(), data.size());
  EXPECT_TRUE(data.starts_with(arrived));
  EXPECT_FALSE(loop().alive());
}

TEST_P(Sockets, MayBeDestroyedInAnyCallback) {
  for (std::size_t survived = 0; survived < 5; ++survived) {
    Peer doomed;
    Peer other;
    connect(doomed, other);
    std::size_t calls = 0;
    doomed.after_event = [&] {
      if (calls++ == survived) doomed.stream.reset();
    };
    other->write("data");
    other->end();
    doomed->set_watermarks({0, 1});
    doomed->write("data");
    doomed->notify_when_flushed();
    doomed->end();
    doomed->resume();
    loop().run();
    EXPECT_EQ(calls, survived + 1);
  }
}

TEST_P(Sockets, HearNothingOnceDestroyedByANeighbourInTheSameBatch) {
  client->resume();
  server->resume();
  run_briefly();
  client.after_event = [&] { server.stream.reset(); };
  server.after_event = [&] { client.stream.reset(); };
  client->write("x");
  server->write("y");
  loop().run();
  EXPECT_EQ((client.received + server.received).size(), 1U);
}

TEST_P(Sockets, LoseNothingWhenDetachedWhileReading) {
  const std::string data = patterned_bytes(30'000);
  server->resume();
  run_briefly();
  client->write(data);
  client->flush();
  server->pause();
  loop().run_once(false);
  const Socket::Detached detached = Socket::detach(std::move(server.stream));
  client->write("after");
  client.stream.reset();
  run_briefly();
  EXPECT_TRUE(std::string(detached.unread.view()) + read_directly(detached.fd.get(), SIZE_MAX) ==
              data + "after");
  EXPECT_EQ(server.received, "");
}

TEST_P(Sockets, LeaveBytesToAnotherReaderAfterStopReceiving) {
  server->resume();
  run_briefly();
  server->stop_receiving();
  client->write("for the child");
  run_briefly();
  EXPECT_EQ(read_directly(server->fd(), 13), "for the child");
  server->resume();
  client->write("for us");
  run_until([&] { return server.received == "for us"; });
}

TEST_P(Sockets, DoNotKeepTheLoopRunningWhenUnreferenced) {
  server->resume();
  EXPECT_TRUE(loop().alive());
  server->set_referenced(false);
  server->write("still sent");
  loop().run();
  EXPECT_EQ(read_directly(client->fd(), 10), "still sent");
}

TEST_P(Sockets, ServePipesWithoutSigpipe) {
  test::FdPair pipe = test::make_pipe();
  server.attach(must(Socket::adopt(loop(), std::move(pipe.first))));
  client.attach(must(Socket::adopt(loop(), std::move(pipe.second))));
  const std::string data = patterned_bytes(300'000);
  client->write(data);
  server->resume();
  run_until([&] { return server.received.size() == data.size(); });
  EXPECT_TRUE(server.received == data);
  server.stream.reset();
  client->write("x");
  loop().run();
  EXPECT_EQ(client.events.back(), "write EPIPE");
}

TEST_P(Sockets, LeaveADescriptorThatTheyCannotAdopt) {
  Fd datagrams(::socket(AF_INET, SOCK_DGRAM, 0));
  EXPECT_TRUE(Socket::adopt(loop(), std::move(datagrams)).error().is(EINVAL));
  EXPECT_TRUE(datagrams);  // NOLINT(bugprone-use-after-move)
  EXPECT_TRUE(Socket::adopt(loop(), Fd()).error().is(EBADF));
}

TEST_P(Sockets, ServeMoreConnectionsAtOnceThanTheRingHolds) {
  std::deque<Peer> clients(150);
  std::deque<Peer> servers(clients.size());
  std::size_t answers = 0;
  for (std::size_t i = 0; i < clients.size(); ++i) {
    connect(clients[i], servers[i]);
    servers[i].after_event = [&peer = servers[i]] { peer->write(std::exchange(peer.received, "")); };
    clients[i].after_event = [&] { ++answers; };
    clients[i]->resume();
    servers[i]->resume();
  }
  for (std::size_t round = 1; round <= 3; ++round) {
    for (std::size_t i = 0; i < clients.size(); ++i) clients[i]->write(std::string(1, static_cast<char>(i)));
    run_until([&] { return answers == round * clients.size(); });
  }
  for (std::size_t i = 0; i < clients.size(); ++i)
    EXPECT_EQ(clients[i].received, std::string(3, static_cast<char>(i)));

  for (Peer& peer : clients) peer->stop_receiving();
  servers.clear();
  loop().flush_output();
  for (Peer& peer : clients)
    EXPECT_EQ(read_directly(peer->fd(), 1), "") << "Closing must not need another turn.";
}

TEST_P(Sockets, DeliverEveryByteInOrderWhateverIsDoneMeanwhile) {
  for (unsigned seed = 1; seed <= 6; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Peer peers[2];
    connect(peers[0], peers[1]);
    const std::string data[2] = {patterned_bytes(1 << 20, seed), patterned_bytes(1 << 19, ~seed)};
    std::string_view unwritten[2] = {data[0], data[1]};
    bool paused[2] = {true, true};
    const auto set_paused = [&](int side, bool pause) {
      paused[side] = pause;
      pause ? peers[side]->pause() : peers[side]->resume();
    };
    const auto act = [&](int side) {
      Socket& socket = *peers[side].stream;
      const std::string_view piece = unwritten[side].substr(0, random() % (2U << random() % 18));
      const unsigned action = random() % 9;
      if (action < 3) unwritten[side].remove_prefix(piece.size());
      if (action == 0) socket.write(piece);
      if (action == 1) socket.write(Bytes(piece, nullptr));
      if (action == 2) socket.commit(piece.copy(socket.prepare(piece.size() + 9).data(), piece.size()));
      if (action == 3) socket.flush();
      if (action == 4) socket.stop_receiving();
      if (action >= 4) set_paused(side, action <= 5);
    };
    for (int side : {0, 1}) {
      must(peers[side]->set_send_buffer_bytes(32 * 1024));
      peers[side].after_event = [&, side, size = std::size_t{0}]() mutable {
        if (std::exchange(size, peers[side].received.size()) == peers[side].received.size()) return;
        EXPECT_FALSE(paused[side]);
        if (!unwritten[0].empty() || !unwritten[1].empty()) act(static_cast<int>(random() % 2));
      };
    }
    while (!unwritten[0].empty() || !unwritten[1].empty()) {
      act(static_cast<int>(random() % 2));
      if (random() % 3 == 0) loop().run_once(false);
    }
    for (int side : {0, 1}) {
      set_paused(side, false);
      peers[side]->end();
    }
    run_until([&] { return peers[0].saw("end") && peers[1].saw("end"); });
    EXPECT_TRUE(peers[1].received == data[0]);
    EXPECT_TRUE(peers[0].received == data[1]);
  }
}

}  // namespace
}  // namespace eddy
