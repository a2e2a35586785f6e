// Bodies, streams, WebSockets, blocking handlers and stopping.

#include <eddy/async/combinators.h>
#include <eddy/async/sync.h>
#include <eddy/flow/topic.h>
#include <eddy/web/blocking.h>
#include <eddy/web/events.h>
#include <eddy/web/websocket.h>

#include <atomic>
#include <semaphore>

#include "site.h"
#include "support/sockets.h"
#include "talker.h"

namespace eddy::test {
namespace {

using web::Reply;
using web::Request;
using web::Response;

class Serving : public CoroutineTest {};
EDDY_ON_EVERY_BACKEND(Serving);

const Error broken = Error::system(EIO, "source");

Flux<Bytes> blocks(int count, int& made) {
  static const Bytes block = Bytes::copy(patterned_bytes(64 * 1024));
  return Flux<int>::range(0, count).map([&made](int) { return ++made, block; });
}

Mono<std::size_t> size_of(const Flux<Bytes>& body) {
  return body.reduce(std::size_t{0}, [](std::size_t size, const Bytes& part) { return size + part.size(); });
}

/// Waits until `count` has stopped growing.
Task<void> stall(const int& count) {
  for (int before = -1; std::exchange(before, count) != count;) must(co_await sleep(5ms));
}

EDDY_CO_TEST(Serving, BodiesHaveALimitHoweverTheyComeAndAreRead) {
  Site site;
  site.app.post("/whole", [](Request&, std::string_view body) { return web::text(body); });
  site.app.post("/echo", [](Request& request) { return web::stream(request.body()); });
  site.app.post("/twice", [](Request& request) -> Task<Reply> {
    EDDY_CO_TRY(co_await request.text(100));
    co_return web::stream(request.body(100));
  });
  site.start({.max_body_bytes = 5});
  EXPECT_EQ(co_await site.ask("POST /whole"), "200 ");
  EXPECT_EQ(co_await site.ask("POST /whole", "", "12345"), "200 12345");
  EXPECT_EQ(co_await site.ask("POST /echo", "", "12345"), "200 12345");
  EXPECT_EQ(co_await site.ask("POST /twice", "", "123456"), "200 123456");
  EXPECT_TRUE((co_await site.ask("POST /echo", "", "123456")).starts_with("413"));

  // Each of these is refused and closed before its body has ended.
  const std::string head = "POST /whole HTTP/1.1\r\nHost: a\r\n";
  EXPECT_TRUE((co_await site.converse(head + "Content-Length: 6\r\nExpect: 100-continue\r\n\r\n"))
                  .starts_with("HTTP/1.1 413"));
  EXPECT_TRUE((co_await site.converse(head + "Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n3\r\ndef\r\n"))
                  .starts_with("HTTP/1.1 413"));
  EXPECT_TRUE((co_await site.converse("PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 999\r\n\r\n"))
                  .starts_with("HTTP/1.1 404"));
  EXPECT_EQ(site.log, Lines());
}

EDDY_CO_TEST(Serving, DemandCrossesTheServerInBothDirections) {
  int made = 0;
  Site site;
  site.app.post("/", [](Request& request) { return web::stream(request.body(UINT64_MAX)); });
  site.start();
  web::ClientRequest request = site.request("POST /");
  request.upload = blocks(1500, made);
  const web::StreamedResponse response = must(co_await site.client.open(request));
  co_await stall(made);
  EXPECT_LT(made, 1500);
  EXPECT_EQ(must(co_await size_of(response.body())), 1500U * 64 * 1024);
}

EDDY_CO_TEST(Serving, AClientThatStopsReadingIsCutOffButASilentSourceIsNot) {
  int made = 0;
  Site site;
  site.app.get("/endless", [&](Request&) { return web::stream(blocks(1'000'000, made)); });
  site.app.get("/rare", [](Request&) {
    return web::stream(interval(30ms).take(2).map([](std::int64_t n) { return std::to_string(n); }));
  });
  site.start({.send_timeout = 10ms});
  EXPECT_EQ(co_await site.ask("GET /rare"), "200 01");

  // Nor is a response that waits behind it.
  Connection pipeline =
      co_await site.dial("GET /rare HTTP/1.1\r\nHost: a\r\n\r\nGET /endless HTTP/1.1\r\nHost: a\r\n\r\n");
  for (std::string heard; heard.find("1\r\n1\r\n0\r\n\r\n") == std::string::npos;) {
    const Bytes part = must(co_await pipeline.read());
    if (part.empty()) fail_now("The first response was cut off.");
    heard += part.view();
  }
  co_await until([&] { return !site.log.empty(); });
  site.log.clear();

  const web::ClientRequest request = site.request("GET /endless");
  const web::StreamedResponse response = must(co_await site.client.open(request));
  co_await until([&] { return !site.log.empty(); });
  EXPECT_EQ(site.log[0], "GET /endless: The response was cut off: send: Connection timed out");
  EXPECT_FALSE(co_await size_of(response.body()));
}

EDDY_CO_TEST(Serving, AClientThatStopsReadingALargeBodyIsCutOffThoughItWasLent) {
  const std::string large(32 << 20, 'x');
  Site site;
  site.app.get("/", [&](Request&) { return web::text(large); });
  site.start({.send_timeout = 10ms});
  const Connection connection = co_await site.dial("GET / HTTP/1.1\r\nHost: a\r\n\r\n");
  co_await until([&] { return !site.log.empty(); });
  EXPECT_EQ(site.log, Lines{"GET /: The response was cut off: send: Connection timed out"});
}

EDDY_CO_TEST(Serving, AHalfReadBodyDoesNotHoldUpTheNextRequest) {
  Site site;
  site.app.post("/", [](Request& request) {
    return request.body().first().map([](Bytes) { return web::text("ok"); });
  });
  site.start();
  const std::string request = "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n";
  const std::string body = "\r\n1\r\na\r\n1\r\nb\r\n0\r\n\r\n";
  const std::string answer =
      co_await site.converse(request + body + request + "Connection: close\r\n" + body);
  EXPECT_NE(answer.find("okHTTP/1.1 200"), std::string::npos) << answer;
}

EDDY_CO_TEST(Serving, AStreamThatFailsGivesItsStatusOrIsCutOff) {
  const std::string large = patterned_bytes(1'000'000);
  Site site;
  using Texts = Flux<std::string>;
  site.app.get("/early", [](Request&) { return web::stream(Texts::error(broken)); });
  site.app.get("/late",
               [](Request&) { return web::stream(Texts::concat({Texts::just("a"), Texts::error(broken)})); });
  site.app.get("/short", [](Request&) { return web::stream(Flux<Bytes>::empty(), "a/b", 1); });
  site.app.get("/large", [&](Request&) { return web::text(std::string(large)); });
  site.start();
  EXPECT_EQ(co_await site.ask("GET /early"), "500 Internal Server Error");
  EXPECT_EQ(co_await site.ask("HEAD /early"), "200 ");
  EXPECT_FALSE(co_await site.client.get(site.origin + "/late"));
  EXPECT_FALSE(co_await site.client.get(site.origin + "/short"));
  EXPECT_EQ(site.log.size(), 3U);
  EXPECT_TRUE(co_await site.ask("GET /large") == "200 " + large);

  web::ClientRequest modest = site.request("GET /large");
  modest.max_response_bytes = 999;
  EXPECT_EQ(summary(co_await site.client.send(modest)), "EMSGSIZE");
  web::ClientRequest failing = site.request("POST /");
  failing.upload = Flux<Bytes>::error(broken);
  EXPECT_EQ(summary(co_await site.client.send(failing)), "EIO");
}

EDDY_CO_TEST(Serving, AClientThatGoesCancelsItsHandlerAndItsStream) {
  int waiting = 0;
  int made = 0;
  const auto token = std::make_shared<int>();
  Site site;
  site.app.get("/hang", [&](Request&) { return hang(waiting); });
  site.app.get("/flood",
               [&](Request&) { return web::stream(blocks(1 << 30, made).tap([token](const Bytes&) {})); });
  site.start();
  {
    const Connection connection = co_await site.dial("GET /hang HTTP/1.1\r\nHost: a\r\n\r\n");
    co_await until([&] { return waiting == 1; });
    must(connection.find<Socket>()->reset_on_close());
  }
  co_await until([&] { return waiting == 0; });
  must(co_await site.client.open(site.request("GET /flood")));
  co_await until([&] { return token.use_count() == 1; });
  EXPECT_EQ(site.log, Lines());
}

EDDY_CO_TEST(Serving, EventsKeepTheirTextInPlaceAndSilenceIsFilled) {
  Site site;
  using Events = Flux<web::ServerEvent>;
  site.app.get(
      "/", [](Request&) { return web::events(Events::from({{"a\r\nid: 1\rc\n"}, {"", "tick", "7", 2s}})); });
  site.app.get("/bad", [](Request&) { return web::events(Events::just({"a", "b\nc"})); });
  site.app.get("/quiet", [](Request&) { return web::events(Events::never(), 1ms); });
  site.start();
  EXPECT_EQ(co_await site.ask("GET /"),
            "200 data: a\ndata: id: 1\ndata: c\ndata: \n\nevent: tick\nid: 7\nretry: 2000\ndata: \n\n");
  EXPECT_EQ(co_await site.ask("GET /bad"), "500 Internal Server Error");
  const web::StreamedResponse quiet = must(co_await site.client.open(site.request("GET /quiet")));
  EXPECT_EQ(quiet.header("content-type"), "text/event-stream");
  EXPECT_TRUE(must(co_await quiet.body().first()).view().starts_with(":\n\n"));
}

EDDY_CO_TEST(Serving, AWebSocketOpensAfterMiddlewareThatWaitsAndHearsEverything) {
  Lines heard;
  Site site;
  site.app.use([](Request& request, web::Next next) -> Task<Reply> {
    EDDY_CO_TRY(co_await sleep(1ms));
    if (!request.query("key")) co_return request.reject(401);
    co_return co_await next();
  });
  site.app.get("/:name", web::websocket([&](Request& request, web::WebSocket& socket) -> Task<void> {
                 must(co_await socket.send(std::string(request.param("name"))));
                 while (const Result<web::Message> message = co_await socket.receive()) {
                   must(co_await sleep(200us));
                   if (message->data == "throw") throw std::runtime_error("asked to");
                   heard.push_back(message->data);
                 }
                 heard.push_back(std::to_string(socket.closure()->code));
               }));
  site.start();
  const Address address = site.server->address();
  EXPECT_EQ(co_await Talker().open(address, "/a"), 401U);
  EXPECT_TRUE((co_await site.ask("GET /a?key")).starts_with("400"));

  Talker polite;
  EXPECT_EQ(co_await polite.open(address, "/ada?key"), 101U);
  EXPECT_EQ(co_await polite.hear(), "ada");
  for (const char* word : {"one", "two", "three"}) polite.say(word);
  polite.close();
  co_await until([&] { return heard.size() == 4; });
  EXPECT_EQ(heard, (Lines{"one", "two", "three", "1000"}));

  Talker rude;
  EXPECT_EQ(co_await rude.open(address, "/bob?key"), 101U);
  rude.say("throw");
  EXPECT_EQ(co_await rude.hear(), "bob");
  EXPECT_EQ(co_await rude.hear(), "closed 1011");
  EXPECT_EQ(site.log, Lines{"GET /bob: asked to"});
}

EDDY_CO_TEST(Serving, BlockingHandlersLeaveTheLoopFreeAndAFullQueueGives503) {
  std::counting_semaphore<> gate(0);
  const web::Workers workers({.threads = 2, .queue = 1});
  Site site;
  site.app.post("/", web::blocking(workers, [&](Request& request, std::string_view body) {
                  gate.acquire();
                  return web::text(std::string(body) + request.peer().host());
                }));
  site.app.get("/", saying("free"));
  site.app.get("/throws",
               web::blocking(workers, [](Request&) -> Response { throw std::runtime_error("no"); }));
  site.start();

  Lines answers;
  Scope clients;
  for (int n = 0; n < 5; ++n) {
    clients.spawn([&]() -> Task<void> {
      const std::string answer = co_await site.ask("POST /", "", "from ");
      answers.push_back(answer);
    });
  }
  co_await until([&] { return answers.size() == 2; });
  EXPECT_EQ(co_await site.ask("GET /"), "200 free");
  gate.release(3);
  co_await clients.join();
  const std::string full = "503 Service Unavailable";
  const std::string done = "200 from 127.0.0.1";
  EXPECT_EQ(answers, (Lines{full, full, done, done, done}));
  EXPECT_EQ(co_await site.ask("GET /throws"), "500 Internal Server Error");
  EXPECT_EQ(site.log, Lines{"GET /throws: no"});
}

EDDY_CO_TEST(Serving, StoppingFinishesRequestsAndEndsStreamsAndSockets) {
  Event entered;
  Event released;
  Site site;
  site.app.get("/slow", [&](Request&) -> Task<Reply> {
    entered.set();
    EDDY_CO_TRY(co_await released.wait());
    co_return web::text("finished");
  });
  site.app.get("/events", [](Request&) { return web::events(Flux<web::ServerEvent>::never()); });
  site.app.get("/socket", web::websocket([](Request&, web::WebSocket& socket) -> Task<void> {
                 must(co_await socket.messages().drain());
               }));
  site.start({.stop_timeout = 1h});
  const web::StreamedResponse events = must(co_await site.client.open(site.request("GET /events")));
  Talker talker;
  EXPECT_EQ(co_await talker.open(site.server->address(), "/socket"), 101U);

  const auto meanwhile = [&]() -> Task<void> {
    must(co_await entered.wait());
    Scope stopping;
    stopping.spawn(site.server->stop());
    EXPECT_EQ(co_await talker.hear(), "closed 1001");
    EXPECT_EQ(must(co_await size_of(events.body())), 0U);
    EXPECT_EQ(co_await site.ask("GET /"), "ECONNREFUSED");
    EXPECT_FALSE(stopping.empty());
    released.set();
    co_await stopping.join();
  };
  const auto [response, nothing] = co_await when_all(site.fetch("GET /slow"), meanwhile());
  EXPECT_EQ(response.text(), "finished");
  EXPECT_EQ(response.header("connection"), "close");
}

EDDY_CO_TEST(Serving, WhatOutlastsTheStopOrTheServerIsCutOff) {
  for (const bool graceful : {true, false}) {
    int waiting = 0;
    Site site;
    site.app.get("/", [&](Request&) { return hang(waiting); });
    site.start({.stop_timeout = 1ms});
    Connection connection = co_await site.dial("GET / HTTP/1.1\r\nHost: a\r\n\r\n");
    co_await until([&] { return waiting == 1; });
    if (graceful) co_await site.server->stop();
    EXPECT_EQ(waiting, graceful ? 0 : 1);
    site.server.reset();
    EXPECT_TRUE(must(co_await connection.read()).empty());
  }
}

}  // namespace
}  // namespace eddy::test
