#include <eddy/dns/connector.h>

#include <sys/socket.h>

#include "support/peers.h"
#include "support/sockets.h"

namespace eddy::dns {
namespace {

using namespace std::chrono_literals;
using test::must;

class Connecting : public test::LoopTest {
 protected:
  Connector::Done record() {
    return [this](Result<std::unique_ptr<Socket>> socket) {
      outcome = socket ? must((*socket)->peer_address()).to_string() : socket.error().symbol();
      connector = nullptr;
    };
  }

  std::string try_addresses(const std::vector<Address>& addresses, const ConnectorOptions& options) {
    connector = std::make_unique<Connector>(loop(), addresses, record(), options);
    return wait();
  }

  std::string wait() {
    EXPECT_EQ(outcome, "") << "It called back at once.";
    run_until([&] { return !outcome.empty(); });
    return std::exchange(outcome, "");
  }

  // The kernel ignores whoever dials a listener whose backlog is full.
  Address unanswered() {
    ::listen(full.fd.get(), 0);
    bool connected = false;
    filler = must(Socket::connect(loop(), full.address, [&](Result<void>) { connected = true; }));
    run_until([&] { return connected; });
    return full.address;
  }

  Pool pool;
  test::Port open;
  test::Port full;
  test::Port closed;
  const Address refused = (::shutdown(closed.fd.get(), SHUT_RD), closed.address);
  std::unique_ptr<Socket> filler;
  std::unique_ptr<Connector> connector;
  std::string outcome;
};
EDDY_ON_EVERY_BACKEND(Connecting);

TEST_P(Connecting, MovesOnAtOnceFromAnAddressThatFails) {
  const Address other_family = Address::loopback(Family::ipv6, refused.port());
  EXPECT_EQ(try_addresses({other_family, refused, open.address}, {.attempt_delay = 1h}),
            open.address.to_string());
  EXPECT_EQ(try_addresses({refused, refused}, {.attempt_delay = 1h}), "ECONNREFUSED");
  EXPECT_EQ(try_addresses({}, {}), "EDESTADDRREQ");
}

TEST_P(Connecting, OvertakesAnAddressThatIsSilentOrTimesOut) {
  const Address silent = unanswered();
  EXPECT_EQ(try_addresses({silent, open.address}, {.attempt_delay = 1ms}), open.address.to_string());
  EXPECT_EQ(try_addresses({silent, refused}, {.timeout = 20ms, .attempt_delay = 1ms}), "ETIMEDOUT");
}

TEST_P(Connecting, TakesTheLongestTimeoutForNone) {
  EXPECT_EQ(try_addresses({unanswered(), open.address}, {.timeout = Duration::max(), .attempt_delay = 1ms}),
            open.address.to_string());
}

TEST_P(Connecting, TriesTheOtherFamilySecond) {
  const Address silent = unanswered();
  const auto local = must(Listener::listen(
      loop(), must(Address::local(std::string(1, '\0') + "eddy-" + open.address.to_string())), [](auto) {}));
  EXPECT_EQ(try_addresses({refused, silent, local->address()}, {.attempt_delay = 1h}),
            local->address().to_string());
}

TEST_P(Connecting, LooksANameUpAndCanBeDroppedMeanwhile) {
  connector = std::make_unique<Connector>(loop(), pool, "localhost", open.address.port(), record());
  EXPECT_EQ(wait(), open.address.to_string());
  connector = std::make_unique<Connector>(loop(), pool, "", 80, record());
  EXPECT_EQ(wait(), "EINVAL");
  connector = std::make_unique<Connector>(loop(), pool, "localhost", open.address.port(), record());
  connector = nullptr;
  loop().run();
  EXPECT_EQ(outcome, "");
}

}  // namespace
}  // namespace eddy::dns
