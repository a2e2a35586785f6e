#include <eddy/http/server.h>

#include <cstdio>
#include <future>
#include <string>

#include "support/sockets.h"

namespace eddy::http {
namespace {

using namespace std::chrono_literals;
using test::must;

std::string request(std::string_view line, std::string_view fields = "", std::string_view body = "") {
  return std::string(line) + " HTTP/1.1\r\nHost: a\r\n" + std::string(fields) + "\r\n" + std::string(body);
}

std::string reply(std::string_view status, std::string_view connection, std::string_view body = "") {
  return "HTTP/1.1 " + std::string(status) + (connection.empty() ? "" : "\r\nConnection: ") +
         std::string(connection) + "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" +
         std::string(body);
}

class HttpServer : public test::LoopTest {
 protected:
  // /echo streams the body back, /later is left to the test, and any other target is answered with itself.
  void handle(const Head& head, const ExchangePtr& exchange) {
    ++handled;
    exchange->on_abort([this](Error error) { aborts.push_back(error.symbol()); });
    if (head.upgrade) {
      must(exchange->upgrade(101, {{"Upgrade", "echo"}}, [this](auto stream, std::string_view leftover) {
        upgraded.attach(std::move(stream));
        upgraded.received = leftover;
        upgraded->resume();
      }));
    } else if (head.target == "/later") {
      later.push_back(exchange);
    } else if (head.target == "/echo") {
      echo(exchange);
    } else {
      must(exchange->respond(200, {}, head.target));
    }
  }

  static void echo(const ExchangePtr& exchange) {
    exchange->read_body(
        [exchange](std::string_view data) {
          must(exchange->write(data));
          if (exchange->writable()) return;
          exchange->pause_body();
          exchange->when_writable([exchange] { exchange->resume_body(); });
        },
        [exchange](Fields trailers) { must(exchange->end(trailers)); });
    must(exchange->begin(200));
  }

  void start(ServerOptions options = {.timeouts = {.idle = 1h, .linger = 1h}}) {
    const auto handler = [this](const Head& head, const ExchangePtr& exchange) { handle(head, exchange); };
    server = must(Server::listen(loop(), Address::loopback(Family::ipv4), handler, options));
  }

  void send(const std::string& wire) {
    if (!server) start();
    if (!client.stream) {
      client.attach(must(Socket::connect(loop(), server->address())));
      client->resume();
    }
    client->write(std::string_view(wire));
  }

  [[nodiscard]] std::string received() const {
    std::string text = client.received;
    for (std::size_t at; (at = text.find("Date: ")) != std::string::npos;) text.erase(at, 37);
    return text;
  }

  std::string until_end() {
    run_until([&] { return client.saw("end"); });
    return received();
  }

  void expect(const std::string& wire) {
    run_until([&] { return received().size() >= wire.size() || client.saw("end"); });
    EXPECT_EQ(received(), wire);
    client.received.clear();
  }

  std::unique_ptr<Server> server;
  test::Peer<> client;
  test::Peer<Stream> upgraded;
  std::vector<ExchangePtr> later;
  std::vector<std::string> aborts;
  int handled = 0;
};
EDDY_ON_EVERY_BACKEND(HttpServer);

TEST_P(HttpServer, KeepsAConnectionUntilARequestSaysClose) {
  send(request("GET /a"));
  expect(reply("200 OK", "", "/a"));
  send("GET /old HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  expect(reply("200 OK", "keep-alive", "/old"));
  send(request("HEAD /b"));
  expect("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n");
  send(request("GET /c", "Connection: close\r\n") + request("GET /ignored"));
  EXPECT_EQ(until_end(), reply("200 OK", "close", "/c"));
  EXPECT_EQ(handled, 4);
}

TEST_P(HttpServer, AnswersPipelinedRequestsInOrderAndThenAFault) {
  send(request("GET /later") + request("GET /b") + request("GET /later") + "nonsense\r\n");
  run_until([&] { return later.size() == 2; });
  must(later[1]->respond(200, {}, "third"));
  must(later[0]->respond(200, {}, "first"));
  EXPECT_EQ(until_end(), reply("200 OK", "", "first") + reply("200 OK", "", "/b") +
                             reply("200 OK", "", "third") + reply("400 Bad Request", "close"));
}

TEST_P(HttpServer, BoundsPipeliningAndAnswersAllAfterAHalfClose) {
  start({.max_pipelined = 2});
  std::string expected;
  for (int i = 0; i < 7; ++i) send(request("GET /later"));
  client->end();
  for (std::size_t i = 0; i < 7; ++i) {
    run_until([&] { return later.size() > i; });
    run_briefly();
    EXPECT_LE(later.size(), i + 2);
    must(later[i]->respond(200, {{"Connection", "keep-alive"}}, std::to_string(i)));
    expected += reply("200 OK", "keep-alive", std::to_string(i));
  }
  EXPECT_EQ(until_end(), expected);
  run_until([&] { return server->connection_count() == 0; });
}

TEST_P(HttpServer, StartsNoRequestWhileOutputIsUnread) {
  send(request("GET /later"));
  client->pause();
  run_until([&] { return later.size() == 1; });
  must(later[0]->respond(200, {}, std::string(32 << 20, 'x')));
  send(request("GET /next"));
  run_briefly();
  EXPECT_EQ(handled, 1);
  client->resume();
  run_until([&] { return client.received.ends_with("/next"); });
}

TEST_P(HttpServer, StreamsChunksAndTrailersBothWaysAfterContinue) {
  send(request("POST /echo", "Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n"));
  expect(
      "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: "
      "chunked\r\n\r\n");
  send("1;x=y\r\na\r\n0\r\nSum: 1\r\n\r\n");
  expect("1\r\na\r\n0\r\nSum: 1\r\n\r\n");
}

TEST_P(HttpServer, CarriesBackpressureFromTheResponseToTheRequest) {
  const std::string body = test::patterned_bytes(1 << 20);
  const int copies = 48;
  send("POST /echo HTTP/1.0\r\nContent-Length: " + std::to_string(body.size() * copies) + "\r\n\r\n");
  client->pause();
  for (int i = 0; i < copies; ++i) client->write(Bytes(body, nullptr));
  for (int i = 0; i < 100; ++i) run_briefly();
  EXPECT_GT(client->queued_bytes(), 0u);
  client->resume();
  run_until([&] { return client.saw("end"); });
  EXPECT_EQ(client.received.size() - client.received.find("\r\n\r\n") - 4, body.size() * copies);
  EXPECT_TRUE(client.received.ends_with(body));
}

TEST_P(HttpServer, KeepsABodyUntilItIsReadOrTheResponseEnds) {
  send(request("PUT /later", "Content-Length: 2\r\n", "hi") +
       request("PUT /b", "Content-Length: 2\r\n", "no") +
       request("PUT /c", "Content-Length: 2\r\nExpect: 100-continue\r\n"));
  run_until([&] { return later.size() == 1; });
  std::string body;
  later[0]->read_body([&](std::string_view data) { body += data; },
                      [&](Fields) { must(later[0]->respond(200, {}, body)); });
  EXPECT_EQ(until_end(),
            reply("200 OK", "", "hi") + reply("200 OK", "", "/b") + reply("200 OK", "close", "/c"));
}

TEST_P(HttpServer, RefusesEachBadRequestWithItsStatus) {
  const std::pair<std::string, const char*> cases[] = {
      {"GET / HTTP/1.1\r\n\r\n", "400 Bad Request"},
      {request("GET /", "Host: b\r\n"), "400 Bad Request"},
      {request("GET /" + std::string(1 << 20, 'a')), "414 URI Too Long"},
      {request("GET /", "A: " + std::string(1 << 20, 'a')), "431 Request Header Fields Too Large"},
      {request("POST /", "Transfer-Encoding: gzip, chunked\r\n"), "501 Not Implemented"},
      {"GET / HTTP/3.0\r\n\r\n", "505 HTTP Version Not Supported"},
  };
  for (const auto& [wire, status] : cases) {
    send(wire);
    EXPECT_EQ(until_end(), reply(status, "close"));
    client.stream = nullptr;
    client.received.clear();
    client.events.clear();
  }
  EXPECT_EQ(handled, 0);
}

TEST_P(HttpServer, SendsNothingOfAResponseThatItRefuses) {
  send(request("GET /later"));
  run_until([&] { return later.size() == 1; });
  EXPECT_FALSE(later[0]->respond(200, {{"A", "b\r\nC: d"}}));
  EXPECT_FALSE(later[0]->respond(200, {{"Content-Length", "1"}}, "ab"));
  EXPECT_FALSE(later[0]->write("early"));
  must(later[0]->respond(200));
  EXPECT_FALSE(later[0]->respond(200));
  expect(reply("200 OK", ""));
}

TEST_P(HttpServer, HandsOverAnUpgradedStreamAfterEarlierResponses) {
  send(request("GET /later") + request("GET /", "Connection: upgrade\r\nUpgrade: echo\r\n", "left"));
  run_until([&] { return handled == 2; });
  EXPECT_FALSE(upgraded.stream);
  send("over");
  must(later[0]->respond(200));
  expect(reply("200 OK", "") + "HTTP/1.1 101 Switching Protocols\r\nUpgrade: echo\r\n\r\n");
  run_until([&] { return upgraded.received == "leftover"; });
  EXPECT_EQ(server->connection_count(), 0u);
}

TEST_P(HttpServer, TimesOutASilentClientAndThenItsLingering) {
  start({.timeouts = {.head = 10ms, .linger = 10ms}});
  send("");
  EXPECT_EQ(until_end(), reply("408 Request Timeout", "close"));
  run_until([&] { return server->connection_count() == 0; });
}

TEST_P(HttpServer, TimesOutAnIdleConnectionButNoResponse) {
  start({.timeouts = {.idle = 1ms}});
  send(request("GET /later"));
  run_until([&] { return later.size() == 1; });
  Timer answer(loop(), [&] { must(later[0]->respond(200)); });
  answer.start(20ms);
  EXPECT_EQ(until_end(), reply("200 OK", ""));
}

TEST_P(HttpServer, TellsTheHandlerOfABodyThatIsCutShort) {
  send(request("PUT /later", "Content-Length: 5\r\n", "abc"));
  run_until([&] { return later.size() == 1; });
  later[0]->read_body([](std::string_view) {}, [](Fields) { ADD_FAILURE(); });
  client->end();
  EXPECT_EQ(until_end(), reply("400 Bad Request", "close"));
  EXPECT_EQ(aborts, std::vector<std::string>{"HPE_INVALID_EOF_STATE"});
}

TEST_P(HttpServer, TellsTheHandlerOfAReset) {
  send(request("GET /later"));
  run_until([&] { return later.size() == 1; });
  must(client->reset_on_close());
  client.stream = nullptr;
  run_until([&] { return !aborts.empty(); });
  EXPECT_TRUE(later[0]->respond(200).error().is(ECONNRESET));
}

TEST_P(HttpServer, AbortingClosesTheConnection) {
  send(request("GET /later"));
  run_until([&] { return later.size() == 1; });
  later[0]->abort();
  EXPECT_EQ(until_end(), "");
  EXPECT_EQ(server->connection_count(), 0u);
}

TEST_P(HttpServer, ClosingAnswersWhatIsInFlight) {
  send(request("GET /later"));
  run_until([&] { return later.size() == 1; });
  std::string closed;
  server->close([&] { closed += "first "; });
  server->close();
  server->close([&] { closed += "second"; });
  must(later[0]->respond(200));
  EXPECT_EQ(until_end(), reply("200 OK", "close"));
  client.stream = nullptr;
  run_until([&] { return !closed.empty(); });
  EXPECT_EQ(closed, "first second");
}

TEST_P(HttpServer, MayBeDestroyedFromABodyCallback) {
  send(request("PUT /later", "Content-Length: 2\r\n", "hi") + request("GET /ignored"));
  run_until([&] { return later.size() == 1; });
  later[0]->read_body([&](std::string_view) { server = nullptr; }, [](Fields) { ADD_FAILURE(); });
  run_until([&] { return !server; });
  EXPECT_EQ(handled, 1);
}

TEST_P(HttpServer, ServesCurl) {
  start();
  const std::string url = " http://" + server->address().to_string();
  auto output = std::async(std::launch::async, [&, poster = loop().poster()] {
    const std::string command = "echo sent | curl -sS --noproxy '*' -T -" + url +
                                "/echo --next --noproxy '*' " + "-sSw ' %{num_connects}'" + url + "/again";
    FILE* curl = popen(command.c_str(), "r");
    std::string text(100, '\0');
    text.resize(std::fread(text.data(), 1, text.size(), curl));
    EXPECT_EQ(pclose(curl), 0);
    poster.post([this] { server = nullptr; });
    return text;
  });
  run_until([&] { return !server; });
  EXPECT_EQ(output.get(), "sent\n/again 0");
}

}  // namespace
}  // namespace eddy::http
